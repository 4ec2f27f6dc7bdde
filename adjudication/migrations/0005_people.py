from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("adjudication", "0004_recount"),
    ]

    operations = [
        migrations.AlterField(
            model_name="vote",
            name="excluded_because",
            field=models.CharField(
                blank=True,
                choices=[
                    ("seed", "a seed"),
                    ("calibration", "calibration"),
                    ("practice", "practice"),
                    ("model", "a model's vote"),
                    ("corrected", "corrected later"),
                    ("too_fast", "too fast"),
                    ("annotator_paused", "its annotator was paused"),
                    ("round_rejected", "its round was rejected"),
                    ("surplus", "more than the protocol wants"),
                    ("withdrawn", "its annotator withdrew consent"),
                ],
                max_length=16,
            ),
        ),
    ]
