from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0011_people"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="report",
            index=models.Index(
                condition=models.Q(("origin__isnull", True)), fields=["query", "pooled"], name="report_imported"
            ),
        ),
    ]
