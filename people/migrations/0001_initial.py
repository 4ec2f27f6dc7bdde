import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import people.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("studies", "0011_people"),
    ]

    operations = [
        migrations.CreateModel(
            name="Entry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("version", models.IntegerField()),
                ("consent", models.TextField(blank=True)),
                ("questions", models.JSONField(default=list)),
                ("checks", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entries",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Consent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("given_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("withdrawn_at", models.DateTimeField(null=True)),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="consents", to="studies.member"
                    ),
                ),
                (
                    "entry",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="people.entry"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="OpenLink",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("secret", models.CharField(default=people.models.link_secret, max_length=24, unique=True)),
                ("is_on", models.BooleanField(default=False)),
                ("places", models.IntegerField(default=20)),
                ("pairs_each", models.IntegerField(default=5)),
                ("done_code", models.CharField(max_length=64)),
                ("screened_out_code", models.CharField(max_length=64)),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="open_link", to="studies.study"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Participant",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "answers",
                    models.JSONField(default=dict, help_text="By the question's words. Empty for “prefer not to say”."),
                ),
                ("failed_checks", models.IntegerField(default=0)),
                ("passed_check", models.BooleanField(default=False)),
                ("from_prolific", models.BooleanField(default=False)),
                (
                    "submission_hash",
                    models.CharField(blank=True, help_text="Of the vendor's secret for their place.", max_length=32),
                ),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[("done", "finished"), ("screened_out", "screened out")],
                        help_text="Whose code they were given.",
                        max_length=12,
                    ),
                ),
                (
                    "member",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="participant", to="studies.member"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Rates",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "unit",
                    models.CharField(
                        choices=[("piece", "By the pair"), ("hour", "By the hour of active time")],
                        default="piece",
                        max_length=5,
                    ),
                ),
                ("currency", models.CharField(blank=True, max_length=8)),
                ("amounts", models.JSONField(default=dict, help_text="Decimal numbers, as text.")),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="rates", to="studies.study"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Told",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("batch", models.BigIntegerField(default=0)),
                ("guidelines", models.IntegerField(default=0)),
                ("note", models.BigIntegerField(default=0)),
                ("rulings", models.IntegerField(default=0)),
                (
                    "member",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="studies.member"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=models.UniqueConstraint(fields=("study", "version"), name="entry_version_once"),
        ),
    ]
