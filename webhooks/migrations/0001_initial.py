import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import pairmark.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("studies", "0011_people"),
    ]

    operations = [
        migrations.CreateModel(
            name="Hook",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("public_id", models.CharField(default=pairmark.ids.public_id, max_length=24, unique=True)),
                ("host", models.CharField(max_length=300)),
                ("sealed_url", models.TextField()),
                (
                    "form",
                    models.CharField(
                        choices=[
                            ("standard", "For a program: signed JSON"),
                            ("chat", "For a chat such as Slack: one line of text"),
                        ],
                        max_length=10,
                    ),
                ),
                ("events", models.JSONField(default=list, help_text="Empty for all.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "study",
                    models.ForeignKey(
                        help_text="Null for every study.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("public_id", models.CharField(default=pairmark.ids.public_id, max_length=24, unique=True)),
                ("type", models.CharField(max_length=40)),
                ("detail", models.TextField(blank=True)),
                (
                    "body",
                    models.TextField(
                        blank=True, help_text="Written at the first attempt, and the same at every later one."
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[("waiting", "waiting"), ("delivered", "delivered"), ("failed", "failed")],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("attempts", models.IntegerField(default=0)),
                ("outcome", models.CharField(blank=True, max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("due_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now, null=True)),
                (
                    "match_up",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="studies.matchup"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="studies.study"
                    ),
                ),
                (
                    "hook",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="deliveries", to="webhooks.hook"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Watch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("finished_batches", models.JSONField(default=list)),
                ("needs", models.JSONField(default=list)),
                ("mark", models.JSONField(default=list, help_text="Changes whenever something happens in the study.")),
                ("rests_until", models.DateTimeField(null=True)),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="watch", to="studies.study"
                    ),
                ),
            ],
        ),
    ]
