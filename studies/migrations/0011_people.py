import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0004_people"),
        ("studies", "0010_report_extras"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="member",
            name="invited_once",
        ),
        migrations.AddField(
            model_name="member",
            name="entered",
            field=models.IntegerField(
                default=0, help_text="The entry version that they last passed. -1 if they must again."
            ),
        ),
        migrations.AddField(
            model_name="member",
            name="full_name",
            field=models.CharField(blank=True, help_text="As an owner gave it.", max_length=100),
        ),
        migrations.AddField(
            model_name="member",
            name="vendor_id",
            field=models.CharField(blank=True, help_text="Of a recruit, who came by the open link.", max_length=64),
        ),
        migrations.AddField(
            model_name="member",
            name="vouched_by",
            field=models.ForeignKey(
                help_text="Whose link their account accepted.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="member",
            name="withdrew",
            field=models.BooleanField(default=False, help_text="Their consent, and with it their votes."),
        ),
        migrations.AddField(
            model_name="study",
            name="entry_version",
            field=models.IntegerField(default=0, help_text="Of the consent that its workers must have given, if any."),
        ),
        migrations.AlterField(
            model_name="member",
            name="role",
            field=models.CharField(
                choices=[
                    ("annotator", "annotator"),
                    ("adjudicator", "adjudicator"),
                    ("owner", "owner"),
                    ("viewer", "viewer"),
                    ("imported", "imported rater"),
                    ("model", "model"),
                ],
                max_length=12,
            ),
        ),
        migrations.AddIndex(
            model_name="member",
            index=models.Index(fields=["vendor_id"], name="member_by_vendor_id"),
        ),
        migrations.AddConstraint(
            model_name="member",
            constraint=models.UniqueConstraint(
                condition=models.Q(("role__in", ["annotator", "adjudicator", "viewer", "owner"])),
                fields=("study", "name"),
                name="invited_once",
            ),
        ),
    ]
