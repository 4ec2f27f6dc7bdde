"""For the reason that `studies.0013_respell_indexes` gives."""

from django.db import migrations, models
from django.db.models import Q


class Migration(migrations.Migration):
    dependencies = [("rubrics", "0004_hand_over_prompts")]

    operations = [
        operation
        for rule in (
            models.UniqueConstraint(fields=["pair", "arm"], condition=Q(current=True), name="pair_rubric_once"),
            models.UniqueConstraint(
                fields=["query", "arm"], condition=Q(current=True, pair=None), name="query_rubric_once"
            ),
        )
        for operation in (migrations.RemoveConstraint("rubric", rule.name), migrations.AddConstraint("rubric", rule))
    ]
