from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from pairmark import ids
from pairmark.fields import JSONField
from rubrics.models import Rubric
from studies.models import Batch, Member, Study, Tally
from studies.sides import AS_IMPORTED, Sides


class Purpose(models.TextChoices):
    LABEL = "label"
    SEED = "seed"
    CALIBRATION = "calibration"
    PRACTICE = "practice"
    IMPORTED = "imported"
    MODEL = "model"
    GOLD = "gold"
    RULING = "ruling"


KNOWN_ANSWER = (Purpose.SEED, Purpose.CALIBRATION)


class Exclusion(models.TextChoices):
    """Why a vote does not count. The first four repeat its purpose."""

    SEED = "seed", _("a seed")
    CALIBRATION = "calibration", _("calibration")
    PRACTICE = "practice", _("practice")
    MODEL = "model", _("a model's vote")
    CORRECTED = "corrected", _("corrected later")
    TOO_FAST = "too_fast", _("too fast")
    PAUSED = "annotator_paused", _("its annotator was paused")
    REJECTED = "round_rejected", _("its round was rejected")
    SURPLUS = "surplus", _("more than the protocol wants")
    WITHDRAWN = "withdrawn", _("its annotator withdrew consent")


class Vote(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="votes")
    tally = models.ForeignKey(Tally, models.CASCADE, related_name="votes")
    member = models.ForeignKey(Member, models.CASCADE, related_name="votes", db_index=False)
    batch = models.ForeignKey(Batch, models.CASCADE, null=True, related_name="votes", help_text="If imported.")
    public_id = models.CharField(max_length=24, default=ids.public_id)
    purpose = models.CharField(max_length=12, choices=Purpose)
    original = models.BigIntegerField(null=True, help_text="For a correction, the id of the vote whose place it takes.")
    choice = models.CharField(max_length=3)
    confidence = models.CharField(max_length=6, blank=True)
    shown_left = models.CharField(max_length=1, blank=True)
    seconds = models.FloatField(null=True, help_text="From first being shown, on the server's clock.")
    active_seconds = models.FloatField(null=True, help_text="As the page measured it.")
    too_fast = models.BooleanField(default=False)
    late = models.BooleanField(default=False, help_text="Its slot had gone to someone else.")
    stepped_in = models.BooleanField(default=False, help_text="It was late, and has since been given a slot.")
    full_count = models.BooleanField(default=False, help_text="The study was not stopping early at the time.")
    met_query = models.BooleanField(default=False)
    met_report = models.BooleanField(default=False, help_text="One of its reports was in its annotator's debrief.")
    reliability = models.FloatField(null=True, help_text="Its annotator's, as known when it was cast.")
    with_peers = models.BooleanField(null=True, help_text="Whether it sided with the votes before it.")
    rubric = models.ForeignKey(Rubric, models.RESTRICT, null=True, related_name="+")
    rubric_version = models.IntegerField(null=True)
    protocol_version = models.IntegerField(null=True)
    cast_at = models.DateTimeField(default=timezone.now)

    # Derived.
    doubted = models.BooleanField(default=False)
    excluded_because = models.CharField(max_length=16, choices=Exclusion, blank=True)
    in_agreement = models.BooleanField(default=False)

    dimensions = JSONField(default=dict)
    reason = models.TextField(blank=True)
    evidence = JSONField(default=list)

    class Meta:
        indexes = [
            # The columns after the id let work be totalled without reading the votes themselves.
            models.Index(
                fields=["member", "purpose", "id", "original", "too_fast", "seconds", "active_seconds", "cast_at"],
                name="vote_by_member",
            )
        ]

    @property
    def place(self) -> int:
        return self.original or self.pk

    @property
    def sides(self) -> Sides:
        return Sides(self.shown_left) if self.shown_left else AS_IMPORTED


def counted_votes(study: Study) -> models.QuerySet[Vote]:
    return study.votes.filter(excluded_because="").exclude(batch__published=False)


class RulingQuerySet(models.QuerySet["Ruling"]):
    def standing(self) -> RulingQuerySet:
        return self.filter(withdrawn_at=None)


class Ruling(models.Model):
    class Action(models.TextChoices):
        LABEL = "label", _("ruled")
        DISCARD = "discard", _("discarded")
        REDO = "redo", _("sent to fresh annotators")
        ACCEPT = "accept", _("accepted the votes so far")
        DISMISS = "dismiss", _("dismissed the flag")
        GOLD = "gold", _("gave the gold answer")

    public_id = models.CharField(
        max_length=24, default=ids.public_id, db_index=True, help_text="Shared by the rulings of one bulk action."
    )
    tally = models.ForeignKey(Tally, models.CASCADE, related_name="rulings")
    member = models.ForeignKey(Member, models.CASCADE, related_name="rulings")
    action = models.CharField(max_length=8, choices=Action)
    choice = models.CharField(max_length=3, blank=True)
    dimensions = JSONField(default=dict)
    reason = models.TextField()
    evidence = JSONField(default=list)
    shown_left = models.CharField(max_length=1, default="a")
    after_vote = models.BigIntegerField(help_text="The id of the pair's last vote at the time.")
    also_voted = models.BooleanField()
    review = models.CharField(max_length=16, blank=True, help_text="Why the pair was in the queue.")
    earlier_label = models.CharField(max_length=3, blank=True)
    counted = models.IntegerField(default=0, help_text="How many of the pair's votes counted at the time.")
    at = models.DateTimeField(default=timezone.now)
    withdrawn_at = models.DateTimeField(null=True, help_text="When it was undone or corrected.")

    objects = RulingQuerySet.as_manager()

    @property
    def sides(self) -> Sides:
        return Sides(self.shown_left)


class Flag(models.Model):
    """An annotator's word that a report is broken."""

    tally = models.ForeignKey(Tally, models.CASCADE, related_name="flags")
    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    note = models.TextField(blank=True)
    shown_left = models.CharField(max_length=1)
    after_ruling = models.BigIntegerField(help_text="The id of the pair's last ruling at the time.")
    at = models.DateTimeField(default=timezone.now)
