from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("adjudication", "0005_people"),
        ("rubrics", "0004_hand_over_prompts"),
        ("studies", "0012_imported_reports_index"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="vote",
            name="vote_by_member",
        ),
        migrations.AddIndex(
            model_name="vote",
            index=models.Index(
                fields=["member", "purpose", "id", "original", "too_fast", "seconds", "active_seconds", "cast_at"],
                name="vote_by_member",
            ),
        ),
    ]
