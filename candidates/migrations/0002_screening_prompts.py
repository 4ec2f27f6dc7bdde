from django.db import migrations, models


def assume_present_prompts(apps, schema_editor):
    screenings = {"screen_query": ("QueryScreening", "query"), "screen_report": ("ReportScreening", "report__query")}
    for prompt in apps.get_model("studies", "Prompt").objects.filter(kind__in=screenings, chosen=True):
        model, query = screenings[prompt.kind]
        made = apps.get_model("candidates", model).objects.filter(**{f"{query}__study": prompt.study_id})
        made.update(prompt=prompt.digest)


class Migration(migrations.Migration):
    dependencies = [
        ("rubrics", "0004_hand_over_prompts"),
        ("candidates", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="queryscreening",
            name="prompt",
            field=models.CharField(
                blank=True, help_text="The digest of the study's own, if it had one.", max_length=32
            ),
        ),
        migrations.AddField(
            model_name="reportscreening",
            name="prompt",
            field=models.CharField(
                blank=True, help_text="The digest of the study's own, if it had one.", max_length=32
            ),
        ),
        migrations.RunPython(assume_present_prompts, migrations.RunPython.noop),
    ]
