import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0006_respell_indexes"),
        ("studies", "0014_page_indexes"),
    ]

    operations = [
        migrations.CreateModel(
            name="Subtotal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("label", "Label"),
                            ("seed", "Seed"),
                            ("calibration", "Calibration"),
                            ("practice", "Practice"),
                            ("imported", "Imported"),
                            ("model", "Model"),
                            ("gold", "Gold"),
                            ("ruling", "Ruling"),
                        ],
                        max_length=12,
                    ),
                ),
                (
                    "first_vote",
                    models.BigIntegerField(help_text="Unique, so that two jobs cannot both count a vote.", unique=True),
                ),
                ("last_vote", models.BigIntegerField()),
                ("began", models.DateTimeField()),
                ("ended", models.DateTimeField()),
                ("done", models.IntegerField()),
                ("fast", models.IntegerField()),
                ("active", models.FloatField(help_text="In seconds, like `elapsed`.")),
                ("elapsed", models.FloatField()),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="subtotals", to="studies.member"
                    ),
                ),
            ],
        ),
    ]
