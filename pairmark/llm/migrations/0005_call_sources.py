from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("llm", "0004_open_accounts"),
    ]

    operations = [
        migrations.AddField(
            model_name="call",
            name="sources",
            field=models.JSONField(help_text="Those that came beside the text.", null=True),
        ),
    ]
