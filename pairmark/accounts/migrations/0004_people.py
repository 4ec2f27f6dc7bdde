from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0003_ways_back"),
    ]

    operations = [
        migrations.AddField(
            model_name="user",
            name="digest_at",
            field=models.DateTimeField(help_text="When they were last sent one.", null=True),
        ),
        migrations.AddField(
            model_name="user",
            name="is_recruit",
            field=models.BooleanField(
                default=False,
                help_text="They came by an open link. Their address is made up, and they have no account page.",
            ),
        ),
        migrations.AddField(
            model_name="user",
            name="language",
            field=models.CharField(default="en", help_text="For mail.", max_length=10),
        ),
        migrations.AddField(
            model_name="user",
            name="wants_digest",
            field=models.BooleanField(default=True),
        ),
    ]
