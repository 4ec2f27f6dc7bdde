"""For the reason that `studies.0013_respell_indexes` gives."""

from django.db import migrations, models
from django.db.models import Q


class Migration(migrations.Migration):
    dependencies = [("annotation", "0005_earlier_efforts")]

    operations = [
        migrations.RemoveIndex("assignment", "assignment_leases"),
        migrations.AddIndex(
            "assignment", models.Index(fields=["expires_at"], condition=Q(holds_slot=True), name="assignment_leases")
        ),
        migrations.RemoveConstraint("assignment", "one_adjudicator_at_a_time"),
        migrations.AddConstraint(
            "assignment",
            models.UniqueConstraint(
                fields=["tally"], condition=Q(lane="ruling", holds_slot=True), name="one_adjudicator_at_a_time"
            ),
        ),
    ]
