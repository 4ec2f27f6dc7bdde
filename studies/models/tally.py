from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from pairmark.fields import JSONField
from studies.models.content import Batch, Pair
from studies.models.match_ups import MatchUp
from studies.models.study import Study
from studies.protocol import Protocol


class State(models.TextChoices):
    OPEN = "open", _("collecting votes")
    SPLIT = "split", _("awaiting a ruling")
    DECIDED = "decided", _("decided")
    DISCARDED = "discarded", _("discarded")
    GOLD = "gold", _("gold pair")
    SPARE = "spare", _("no more votes needed")


OUT_OF_PLAY = (State.DISCARDED, State.GOLD)
"""Such a pair says nothing about which system is better."""


class Review(models.TextChoices):
    """Why a pair is in the adjudicators' queue."""

    SPLIT = "split", _("no majority")
    FLAG = "flag", _("flagged as broken")
    PILOT = "pilot", _("pilot")
    TOO_FAST = "too_fast", _("too-fast votes")
    LOW_CONFIDENCE = "low_confidence", _("low confidence")
    AUDIT = "audit", _("random audit")


class TallyQuerySet(models.QuerySet["Tally"]):
    def of(self, study: Study) -> TallyQuerySet:
        return self.filter(study=study, batch__published=True)

    def in_arm(self, protocol: Protocol, arm: str) -> TallyQuerySet:
        return self.filter(arm__in=[arm, ""] if arm == protocol.rubric else [arm])


_FREE = Q(ready=True, wanted__gt=F("leased"))


class Tally(models.Model):
    """A pair's place in the queue and its result, in one rubric arm.

    It lives here because four packages above write to it: `rubrics` sets `ready`, `adjudication` the result,
    `annotation` the slots, and `comparisons` what its match-up asks of it.
    """

    study = models.ForeignKey(Study, models.CASCADE, related_name="tallies", db_index=False)
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="tallies")
    pair = models.ForeignKey(Pair, models.CASCADE, related_name="tallies", db_index=False)
    arm = models.CharField(max_length=10, blank=True, help_text="Empty outside an experiment.")
    main = models.BooleanField(default=True, help_text="The one whose label is the pair's.")
    query_key = models.BigIntegerField()
    language = models.CharField(max_length=40, blank=True)
    topic = models.CharField(max_length=200, blank=True)
    gold = models.BooleanField(default=False)
    pilot_votes = models.IntegerField(default=0)

    match_up = models.ForeignKey(MatchUp, models.RESTRICT, null=True, related_name="tallies", db_index=False)
    flipped = models.BooleanField(default=False, help_text="Report b is by its match-up's first system.")
    asked = models.IntegerField(default=0, help_text="How many votes its match-up wants, where that stops it.")
    hint = models.FloatField(default=0, help_text="A judge's lead for the first system on its query, centred.")

    order_draw = models.BigIntegerField()
    audit_draw = models.FloatField()
    full_count_draw = models.FloatField()

    ready = models.BooleanField(default=False, help_text="Its rubric can be shown.")
    rank = models.BigIntegerField(help_text="Unstarted pairs open in this order.")
    turn = models.BigIntegerField(null=True, help_text="When a started pair last had a slot come free.")
    leased = models.PositiveIntegerField(default=0)
    lean = models.IntegerField(default=0, help_text="How much more often a was on the left than b.")
    reviewed = models.BooleanField(default=False, help_text="It has a ruling or a flag.")
    withdrawn = models.BooleanField(default=False, help_text="Its report or query was rejected, so it is discarded.")

    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    wanted = models.PositiveIntegerField()
    label = models.CharField(max_length=3, blank=True)
    decided_by = models.CharField(max_length=10, blank=True)
    confidence = models.FloatField(null=True)
    review = models.CharField(max_length=16, choices=Review, blank=True)
    votes_a = models.IntegerField(default=0)
    votes_b = models.IntegerField(default=0)
    votes_tie = models.IntegerField(default=0)
    dimensions = JSONField(default=dict)

    objects = TallyQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pair", "arm"], name="tally_once")]
        indexes = [
            models.Index(fields=["study", "turn"], condition=_FREE & Q(turn__isnull=False), name="tally_started"),
            models.Index(fields=["study", "rank"], condition=_FREE & Q(turn__isnull=True), name="tally_fresh"),
            models.Index(fields=["study", "rank"], condition=Q(gold=True), name="tally_gold"),
            models.Index(fields=["study", "review", "state", "ready", "main", "batch", "pair"], name="tally_counts"),
            models.Index(fields=["study", "reviewed"], condition=Q(reviewed=True), name="tally_reviewed"),
            models.Index(fields=["study", "state"], condition=Q(pilot_votes__gt=0), name="tally_in_pilot"),
            models.Index(fields=["match_up", "turn"], name="tally_by_match_up"),
        ]

    @property
    def counts(self) -> dict[str, int]:
        return {"a": self.votes_a, "b": self.votes_b, "tie": self.votes_tie}

    @property
    def result(self) -> str:
        """For an owner, such as "v12 won"."""
        if self.label == "tie":
            return gettext("Tie")
        if self.label:
            return gettext("%(system)s won") % {"system": self.pair.name_of(self.label)}
        return (
            gettext("waiting for a rubric") if self.state == State.OPEN and not self.ready else self.get_state_display()
        )

    @property
    def counted(self) -> int:
        return self.votes_a + self.votes_b + self.votes_tie
