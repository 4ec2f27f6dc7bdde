from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0013_respell_indexes"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="tally",
            name="tally_counts",
        ),
        migrations.AddIndex(
            model_name="tally",
            index=models.Index(
                fields=["study", "review", "state", "ready", "main", "batch", "pair"], name="tally_counts"
            ),
        ),
        migrations.AddIndex(
            model_name="tally",
            index=models.Index(
                condition=models.Q(("reviewed", True)), fields=["study", "reviewed"], name="tally_reviewed"
            ),
        ),
        migrations.AddIndex(
            model_name="tally",
            index=models.Index(
                condition=models.Q(("pilot_votes__gt", 0)), fields=["study", "state"], name="tally_in_pilot"
            ),
        ),
    ]
