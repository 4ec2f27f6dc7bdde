from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from pairmark import ids
from pairmark.fields import JSONField
from pairmark.llm.usage import Bill, Usage


class Run(models.Model):
    """Jobs that are started, paused, paid for and watched together."""

    class State(models.TextChoices):
        NEW = "new", _("not started")
        RUNNING = "running", _("running")
        PAUSED = "paused", _("paused")
        CANCELLED = "cancelled", _("cancelled")

    public_id = models.CharField(max_length=24, default=ids.public_id, unique=True)
    scope = models.CharField(max_length=40, db_index=True)
    kind = models.CharField(max_length=20)
    name = models.CharField(max_length=200, blank=True)
    settings = JSONField(default=dict)
    model = models.CharField(max_length=200)
    served_as = models.TextField(blank=True, help_text="Its server's name for the model, which outlives a renaming.")
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING)
    message = models.TextField(blank=True)
    budget = models.FloatField(null=True, help_text="In money if the model has prices, else in tokens.")
    budget_in_tokens = models.BooleanField(default=False, help_text="The model had no prices when it was set.")
    tokens = JSONField(default=dict, help_text="A `Usage` for each model: the total of its calls in the ledger.")
    billed = JSONField(default=dict, help_text="Likewise a `Bill`, for those that had a price at the time.")
    started_at = models.DateTimeField(null=True, help_text="When somebody last started or resumed it.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["scope", "kind", "name"], condition=~Q(name=""), name="run_named_once")
        ]

    @property
    def usage(self) -> dict[str, Usage]:
        return {model: Usage(*counts) for model, counts in self.tokens.items()}

    def bill_for(self, model: str) -> Bill:
        return Bill.read(self.billed.get(model))

    @property
    def tokens_in(self) -> int:
        return sum(each.tokens_in for each in self.usage.values())

    @property
    def tokens_out(self) -> int:
        return sum(each.tokens_out for each in self.usage.values())

    @property
    def tokens_cached(self) -> int:
        return sum(each.cache_read for each in self.usage.values())


class Job(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        HELD = "held"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    UNFINISHED = ("queued", "held", "running")

    public_id = models.CharField(max_length=24, default=ids.public_id, unique=True)
    scope = models.CharField(max_length=40)
    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="jobs", db_index=False)
    kind = models.CharField(max_length=20)
    key = models.CharField(max_length=200, help_text="What the job is about. One unfinished job has a given key.")
    payload = JSONField(default=dict)
    channel = models.CharField(max_length=210, help_text="Jobs in one channel share one limit on concurrency.")
    priority = models.BigIntegerField(default=0, help_text="Lowest first.")
    opening = models.CharField(
        max_length=40,
        blank=True,
        help_text="Names what its prompts begin with. Jobs that share it take turns, so that it is cached in between.",
    )
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    attempts = models.IntegerField(default=0)
    slot = models.IntegerField(null=True)
    worker = models.CharField(max_length=24, blank=True)
    lease_until = models.DateTimeField(null=True)
    setback = models.TextField(blank=True, help_text="Why its call is being tried again.")
    progress = models.FloatField(default=0)
    result = JSONField(null=True)
    error = models.TextField(blank=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["state", "channel", "priority"], name="job_queue"),
            models.Index(fields=["run", "state"], name="job_progress"),
            models.Index(fields=["scope", "kind", "key"], name="job_subject"),
            models.Index(fields=["opening"], name="job_opening"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["channel", "slot"], name="job_slot_taken_once"),
            models.UniqueConstraint(
                fields=["scope", "kind", "key"], condition=Q(finished_at=None), name="job_queued_once"
            ),
        ]

    @property
    def finished(self) -> bool:
        return self.finished_at is not None


class Worker(models.Model):
    id = models.CharField(max_length=24, primary_key=True)
    host = models.CharField(max_length=255)
    works = models.BooleanField(help_text="It runs jobs.")
    schedules = models.BooleanField(help_text="It recovers lost ones and runs the sweeps.")
    seen_at = models.DateTimeField()
