from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from adjudication.models import Purpose, Ruling, Vote
from pairmark import ids, rows
from pairmark.fields import JSONField
from rubrics.models import Rubric
from studies.models import Member, Pair, Study, Tally
from studies.sides import Sides


class Lane(models.TextChoices):
    """The things that a member can do in the workspace. They can have one pair open in each."""

    WORK = "work"
    PRACTICE = "practice"
    GOLD = "gold"
    RULING = "ruling"


class Cause(models.TextChoices):
    EXPERTISE = "expertise", _("Outside my expertise")
    BROKEN = "broken_report", _("A report is broken")
    BAD_RUBRIC = "bad_rubric", _("The rubric is unusable")
    OTHER = "other", _("Another reason")


class Assignment(models.Model):
    class State(models.TextChoices):
        OPEN = "open"
        DONE = "done"
        SKIPPED = "skipped"
        WITHDRAWN = "withdrawn"
        """Somebody else dealt with the pair. The row stays, because its person has read the votes."""

    public_id = models.CharField(max_length=24, default=ids.public_id, unique=True)
    member = models.ForeignKey(Member, models.CASCADE, related_name="assignments", db_index=False)
    tally = models.ForeignKey(Tally, models.CASCADE, related_name="assignments")
    pair = models.ForeignKey(Pair, models.CASCADE, related_name="assignments", db_index=False)
    query_key = models.BigIntegerField()
    arm = models.CharField(max_length=10, blank=True)
    lane = models.CharField(max_length=8, choices=Lane)
    purpose = models.CharField(max_length=12, choices=Purpose)
    take = models.IntegerField(default=0, help_text="Above 0 only in stored retakes that repeated a calibration pair.")
    shown_left = models.CharField(max_length=1)
    rubric = models.ForeignKey(Rubric, models.RESTRICT, null=True, related_name="+")
    protocol_version = models.IntegerField()
    met_query = models.BooleanField(default=False)
    met_report = models.BooleanField(default=False)
    state = models.CharField(max_length=9, choices=State, default=State.OPEN)
    skip_cause = models.CharField(max_length=16, blank=True)
    holds_slot = models.BooleanField(default=False)
    opened_at = models.DateTimeField()
    expires_at = models.DateTimeField()
    submitted_at = models.DateTimeField(null=True, help_text="When its vote or ruling first came. Corrections keep it.")
    vote = models.ForeignKey(Vote, models.SET_NULL, null=True, related_name="+")
    ruling = models.ForeignKey(Ruling, models.SET_NULL, null=True, related_name="+", db_index=False)
    draft_revision = models.IntegerField(default=0)
    draft = JSONField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["pair", "member"], name="assignment_by_pair"),
            models.Index(fields=["member", "query_key", "lane"], name="assignment_by_query"),
            models.Index(fields=["ruling"], condition=Q(ruling__isnull=False), name="assignment_by_ruling"),
            models.Index(fields=["expires_at"], condition=Q(holds_slot=True), name="assignment_leases"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["pair", "member", "take"], condition=Q(lane="work"), name="assigned_once"),
            models.UniqueConstraint(fields=["member", "lane"], condition=Q(state="open"), name="one_open_a_lane"),
            models.UniqueConstraint(
                fields=["tally"], condition=Q(lane="ruling", holds_slot=True), name="one_adjudicator_at_a_time"
            ),
        ]

    @property
    def sides(self) -> Sides:
        return Sides(self.shown_left)

    @property
    def ends_in_a_ruling(self) -> bool:
        return self.lane in (Lane.RULING, Lane.GOLD)

    @property
    def study(self) -> Study:
        return self.member.study

    def refresh_under_lock(self) -> None:
        rows.reload(self, along="member member.study tally pair rubric")


class Note(models.Model):
    """A message in an assignment's thread, in the order of the reports that its annotator saw."""

    class Kind(models.TextChoices):
        NOTE = "note", _("note")
        DISPUTE = "dispute", _("disputed answer")
        SKIP = "skip", _("skip")
        REPLY = "reply", _("from the owner")

    study = models.ForeignKey(Study, models.CASCADE, related_name="notes")
    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="notes")
    kind = models.CharField(max_length=8, choices=Kind)
    cause = models.CharField(max_length=16, choices=Cause, blank=True)
    text = models.TextField(blank=True)
    author = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+", help_text="Of a reply.")
    read = models.BooleanField(default=False, help_text="By the other side.")
    at = models.DateTimeField(default=timezone.now)

    def text_for(self, sides: Sides) -> str:
        return sides.retold(self.text, self.assignment.sides, self.assignment.pair.query.text)


class Task(models.TextChoices):
    """The kinds of work that are paid for. A seed is a vote."""

    CALIBRATION = "calibration", _("Calibration")
    VOTE = "votes", _("Votes")
    RULING = "rulings", _("Rulings")
    GOLD = "gold", _("Gold labelling")


class Effort(models.Model):
    """Work other than a first vote, which has its time in its own row."""

    class Kind(models.TextChoices):
        DECISION = "decision"
        SKIP = "skip"
        CORRECTION = "correction"

    member = models.ForeignKey(Member, models.CASCADE, related_name="efforts")
    task = models.CharField(max_length=12, choices=Task)
    kind = models.CharField(max_length=10, choices=Kind)
    seconds = models.FloatField(default=0)
    active_seconds = models.FloatField(null=True)
    at = models.DateTimeField(default=timezone.now)


class Subtotal(models.Model):
    """Of some of one person's votes with one purpose and on one day, so that a large study's work adds up quickly.

    It is derived, but never out of date: a vote's times do not change, and work is deleted only with its study.
    """

    member = models.ForeignKey(Member, models.CASCADE, related_name="subtotals")
    purpose = models.CharField(max_length=12, choices=Purpose)
    first_vote = models.BigIntegerField(unique=True, help_text="Unique, so that two jobs cannot both count a vote.")
    last_vote = models.BigIntegerField()
    began = models.DateTimeField()
    ended = models.DateTimeField()
    done = models.IntegerField()
    fast = models.IntegerField()
    active = models.FloatField(help_text="In seconds, like `elapsed`.")
    elapsed = models.FloatField()


class StandingChange(models.Model):
    """A decision about an annotator. With their votes and the gold answers, these give their standing."""

    class Kind(models.TextChoices):
        CALIBRATE = "calibrate", _("calibration began")
        REFER = "refer", _("calibration ran out of pairs")
        CARRY = "carry", _("calibration carried over from an earlier study")
        ADMIT = "admit", _("admitted or reinstated")
        PAUSE = "pause", _("paused by an owner")
        HOLD = "hold", _("paused by an owner, with their votes kept")
        VOUCH = "vouch", _("votes that were set aside count again")

    member = models.ForeignKey(Member, models.CASCADE, related_name="standing_changes")
    kind = models.CharField(max_length=10, choices=Kind)
    after_vote = models.BigIntegerField(help_text="The id of their last vote at the time.")
    size = models.IntegerField(default=0)
    pass_mark = models.FloatField(default=0)
    by = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+", help_text="If an owner decided it.")
    at = models.DateTimeField(default=timezone.now)
    withdrawn_at = models.DateTimeField(null=True)
