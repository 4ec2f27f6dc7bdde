from django.db import migrations, models


def mark_missing_verdicts(apps, schema_editor):
    verdicts = apps.get_model("judging", "Verdict").objects
    lacking = [pk for pk, choices in verdicts.values_list("pk", "choices").iterator() if not all(choices)]
    for at in range(0, len(lacking), 500):
        verdicts.filter(pk__in=lacking[at : at + 500]).update(whole=False)


class Migration(migrations.Migration):
    dependencies = [
        ("judging", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="verdict",
            name="whole",
            field=models.BooleanField(default=True, help_text="It gave a verdict in both orders."),
        ),
        migrations.RunPython(mark_missing_verdicts, migrations.RunPython.noop),
    ]
