from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0006_ledger_ahead"),
        ("llm", "0002_ledger"),
    ]

    operations = [
        migrations.CreateModel(
            name="Account",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("tokens_in", models.BigIntegerField(default=0)),
                ("tokens_out", models.BigIntegerField(default=0)),
                ("cache_read", models.BigIntegerField(default=0)),
                ("cache_written", models.BigIntegerField(default=0)),
                ("scope", models.CharField(max_length=40)),
                ("model", models.CharField(max_length=200)),
                (
                    "cap",
                    models.FloatField(help_text="An admin's, in place of the model's cap for each study.", null=True),
                ),
                ("cap_in_money", models.BooleanField(default=False)),
            ],
        ),
        migrations.AddField(
            model_name="call",
            name="cache_read",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="call",
            name="cache_written",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="call",
            name="job",
            field=models.CharField(
                blank=True, help_text="Its public id, since the ledger outlives jobs.", max_length=24
            ),
        ),
        migrations.AddField(
            model_name="call",
            name="request_hash",
            field=models.CharField(blank=True, help_text="By which its job finds it after a restart.", max_length=32),
        ),
        migrations.AddField(
            model_name="call",
            name="state",
            field=models.CharField(default="whole", help_text="SENT, LOST, or the reply's `Ending`.", max_length=10),
        ),
        migrations.AlterField(
            model_name="call",
            name="tokens_in",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AlterField(
            model_name="call",
            name="tokens_out",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(fields=["request_hash"], name="call_requests"),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(condition=models.Q(("state", "sent")), fields=["model"], name="calls_in_flight"),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(condition=models.Q(("state", "lost")), fields=["run"], name="calls_lost"),
        ),
        migrations.AddConstraint(
            model_name="account",
            constraint=models.UniqueConstraint(fields=("model", "scope"), name="account_once"),
        ),
    ]
