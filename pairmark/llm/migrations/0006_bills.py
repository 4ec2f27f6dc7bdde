from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("llm", "0005_call_sources"),
    ]

    operations = [
        migrations.AddField(
            model_name="account",
            name="billed",
            field=models.JSONField(
                help_text="A `Bill` for those of the tokens that had a price at the time.", null=True
            ),
        ),
        migrations.AddField(
            model_name="call",
            name="billed",
            field=models.JSONField(
                help_text="A `Bill` for those of the tokens that had a price at the time.", null=True
            ),
        ),
    ]
