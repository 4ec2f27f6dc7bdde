from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0006_ledger_ahead"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="billed",
            field=models.JSONField(
                default=dict, help_text="Likewise a `Bill`, for those that had a price at the time."
            ),
        ),
    ]
