from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from pairmark import ids
from pairmark.fields import JSONField
from studies.models import Batch, Member, Pair, Prompt, Query, Study

STAGED = 0
"""The version of an imported rubric that takes the place of another once its batch is published."""


class RubricQuerySet(models.QuerySet["Rubric"]):
    def of(self, study: Study) -> RubricQuerySet:
        return self.filter(study=study, version__gt=STAGED).exclude(batch__published=False)


class Rubric(models.Model):
    """One version of a rubric. Its content never changes; an edit is a new version."""

    class Status(models.TextChoices):
        READY = "ready", _("in use")
        UNAPPROVED = "unapproved", _("awaiting approval")
        SENT_BACK = "sent_back", _("sent back")
        WITHDRAWN = "withdrawn", _("withdrawn")

    class Origin(models.TextChoices):
        GENERATED = "generated", _("generated")
        IMPORTED = "imported", _("imported")
        EDITED = "edited", _("edited")
        FALLBACK = "fallback", _("general rubric")

    study = models.ForeignKey(Study, models.CASCADE, related_name="rubrics")
    public_id = models.CharField(max_length=24, default=ids.public_id, unique=True)
    query = models.ForeignKey(Query, models.CASCADE, related_name="rubrics")
    pair = models.ForeignKey(Pair, models.CASCADE, null=True, related_name="rubrics", help_text="Empty if shared.")
    batch = models.ForeignKey(Batch, models.CASCADE, null=True, related_name="rubrics", help_text="If imported.")
    arm = models.CharField(max_length=10)
    kind = models.CharField(max_length=10)
    version = models.IntegerField()
    current = models.BooleanField(default=True)
    status = models.CharField(max_length=10, choices=Status)
    complaint = models.TextField(blank=True, help_text="Why it was sent back, or is held for approval.")
    origin = models.CharField(max_length=10, choices=Origin)
    author = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+", db_index=False)
    model = models.CharField(max_length=200, blank=True)
    prompt = models.ForeignKey(Prompt, models.RESTRICT, null=True, related_name="+", db_index=False)
    tokens_in = models.IntegerField(default=0)
    tokens_out = models.IntegerField(default=0)
    cues_given = models.IntegerField(default=0)
    cues_held = models.IntegerField(default=0)
    cues_repaired = models.IntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    content = JSONField()

    objects = RubricQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["pair", "arm"], condition=Q(current=True), name="pair_rubric_once"),
            models.UniqueConstraint(
                fields=["query", "arm"], condition=Q(current=True, pair=None), name="query_rubric_once"
            ),
        ]
