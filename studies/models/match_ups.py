from django.db import models
from django.db.models import Q
from django.utils import timezone

from pairmark import ids
from pairmark.fields import JSONField
from studies.models.study import Study


class MatchUpQuerySet(models.QuerySet["MatchUp"]):
    def between(self, one: str, other: str) -> MatchUpQuerySet:
        return self.filter(Q(first=one, second=other) | Q(first=other, second=one))

    def of_system(self, system: str) -> MatchUpQuerySet:
        """All of them, if none is named."""
        return self.filter(Q(first=system) | Q(second=system)) if system else self.all()


class MatchUp(models.Model):
    """Two systems that have pairs. It lives here because its tallies point to it. `comparisons` steers it."""

    class State(models.TextChoices):
        COLLECTING = "collecting"
        ANSWERED = "answered"
        NO_CLEAR_DIFFERENCE = "no_clear_difference"

    study = models.ForeignKey(Study, models.CASCADE, related_name="match_ups", db_index=False)
    public_id = models.CharField(max_length=24, default=ids.public_id, unique=True)
    first = models.CharField(max_length=200)
    second = models.CharField(max_length=200)
    created_at = models.DateTimeField(default=timezone.now)

    stopped = models.BooleanField(default=False, help_text="By an owner.")
    planned = JSONField(default=list, help_text="Its first look's queries, and the most votes on each, once fixed.")
    last_batch = models.BigIntegerField(null=True, help_text="The study's latest batch when `planned` was fixed.")
    asked_for = JSONField(default=list, help_text="The queries and votes on each that owners had it go on to.")
    judged = models.IntegerField(default=0, help_text="How many queries it had when a judge's hints were taken.")

    # Derived, and kept only where the study stops when answered.
    state = models.CharField(max_length=20, choices=State, default=State.COLLECTING)
    queries = models.IntegerField(default=0)
    line = JSONField(default=list, help_text="Its queries' batch, language and topic in their order, if they differ.")
    dealt = JSONField(default=list, help_text="The queries and votes on each that its tallies ask for.")
    quiet_for = models.IntegerField(default=0, help_text="How many votes may come before it is looked at again.")

    objects = MatchUpQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "first", "second"], name="match_up_once")]

    def __str__(self) -> str:
        return f"{self.first} – {self.second}"

    @property
    def systems(self) -> tuple[str, str]:
        return self.first, self.second
