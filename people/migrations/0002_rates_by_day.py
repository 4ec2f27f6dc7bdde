import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("people", "0001_initial"),
        ("studies", "0013_respell_indexes"),
    ]

    operations = [
        migrations.AddField(
            model_name="rates",
            name="since",
            field=models.DateField(
                default=django.utils.timezone.localdate, help_text="A study's first rates also cover what came before."
            ),
        ),
        migrations.AlterField(
            model_name="rates",
            name="study",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="rates", to="studies.study"
            ),
        ),
        migrations.AddConstraint(
            model_name="rates",
            constraint=models.UniqueConstraint(fields=("study", "since"), name="rates_once_a_day"),
        ),
    ]
