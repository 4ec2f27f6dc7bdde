from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0005_channels"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="job",
            name="reserved",
        ),
        migrations.AddField(
            model_name="job",
            name="opening",
            field=models.CharField(
                blank=True,
                help_text="Names what its prompts begin with. Jobs that share it take turns, so that it is cached in between.",
                max_length=40,
            ),
        ),
        migrations.AddField(
            model_name="job",
            name="setback",
            field=models.TextField(blank=True, help_text="Why its call is being tried again."),
        ),
        migrations.AddField(
            model_name="run",
            name="budget_in_tokens",
            field=models.BooleanField(default=False, help_text="The model had no prices when it was set."),
        ),
        migrations.AddField(
            model_name="run",
            name="served_as",
            field=models.TextField(blank=True, help_text="Its server's name for the model, which outlives a renaming."),
        ),
        migrations.AlterField(
            model_name="run",
            name="tokens",
            field=models.JSONField(
                default=dict, help_text="A `Usage` for each model: the total of its calls in the ledger."
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["opening"], name="job_opening"),
        ),
    ]
