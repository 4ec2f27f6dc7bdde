import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0003_keep_admissions"),
        ("studies", "0011_people"),
    ]

    operations = [
        migrations.AddField(
            model_name="note",
            name="author",
            field=models.ForeignKey(
                help_text="Of a reply.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="studies.member",
            ),
        ),
        migrations.AlterField(
            model_name="note",
            name="kind",
            field=models.CharField(
                choices=[
                    ("note", "note"),
                    ("dispute", "disputed answer"),
                    ("skip", "skip"),
                    ("reply", "from the owner"),
                ],
                max_length=8,
            ),
        ),
        migrations.AlterField(
            model_name="note",
            name="read",
            field=models.BooleanField(default=False, help_text="By the other side."),
        ),
        migrations.AlterField(
            model_name="standingchange",
            name="kind",
            field=models.CharField(
                choices=[
                    ("calibrate", "calibration began"),
                    ("refer", "calibration ran out of pairs"),
                    ("carry", "calibration carried over from an earlier study"),
                    ("admit", "admitted or reinstated"),
                    ("pause", "paused by an owner"),
                    ("hold", "paused by an owner, with their votes kept"),
                    ("vouch", "votes that were set aside count again"),
                ],
                max_length=10,
            ),
        ),
        migrations.CreateModel(
            name="Effort",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "task",
                    models.CharField(
                        choices=[
                            ("calibration", "Calibration"),
                            ("votes", "Votes"),
                            ("rulings", "Rulings"),
                            ("gold", "Gold labelling"),
                        ],
                        max_length=12,
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("decision", "Decision"), ("skip", "Skip"), ("correction", "Correction")],
                        max_length=10,
                    ),
                ),
                ("seconds", models.FloatField(default=0)),
                ("active_seconds", models.FloatField(null=True)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="efforts", to="studies.member"
                    ),
                ),
            ],
        ),
    ]
