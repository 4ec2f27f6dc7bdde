import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


def date_from_the_start(apps, schema_editor):
    for rates in apps.get_model("people", "Rates").objects.select_related("study"):
        rates.since = rates.study.created_at.date()
        rates.save(update_fields=["since"])


class Migration(migrations.Migration):
    dependencies = [
        ("people", "0001_initial"),
        ("studies", "0014_page_indexes"),
    ]

    operations = [
        migrations.AddField(
            model_name="rates",
            name="since",
            field=models.DateField(
                default=django.utils.timezone.localdate, help_text="A study's first rates also cover what came before."
            ),
        ),
        migrations.AddField(
            model_name="rates",
            name="time_zone",
            field=models.CharField(default="UTC", help_text="In which that day begins.", max_length=64),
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
        migrations.RunPython(date_from_the_start, migrations.RunPython.noop),
    ]
