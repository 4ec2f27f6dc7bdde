from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0007_bills"),
        ("judging", "0003_trained_models"),
        ("studies", "0014_page_indexes"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="verdict",
            index=models.Index(
                condition=models.Q(("whole", False)), fields=["run", "whole"], name="verdict_unanswered"
            ),
        ),
    ]
