from django.db import models
from django.db.models import Q
from django.utils import timezone

from pairmark.fields import JSONField
from pairmark.llm.usage import Bill, Usage


class Tokens(models.Model):
    tokens_in = models.BigIntegerField(default=0)
    tokens_out = models.BigIntegerField(default=0)
    cache_read = models.BigIntegerField(default=0)
    cache_written = models.BigIntegerField(default=0)
    billed = JSONField(null=True, help_text="A `Bill` for those of the tokens that had a price at the time.")

    class Meta:
        abstract = True

    @property
    def usage(self) -> Usage:
        return Usage(self.tokens_in, self.tokens_out, self.cache_read, self.cache_written)

    @property
    def bill(self) -> Bill:
        return Bill.read(self.billed)


class Call(Tokens):
    """The ledger: a row for every call that may be billed, written before the call is made."""

    SENT, LOST = "sent", "lost"
    """A call in flight, and one whose reply never came. The tokens of both are the most that it can take."""

    scope = models.CharField(max_length=40)
    run = models.ForeignKey("jobs.Run", models.SET_NULL, null=True, related_name="calls")
    job = models.CharField(max_length=24, blank=True, help_text="Its public id, since the ledger outlives jobs.")
    step = models.CharField(max_length=40, blank=True, help_text="Which part of its job it was for.")
    model = models.CharField(max_length=200, blank=True, help_text="As the operator's configuration names it.")
    state = models.CharField(max_length=10, default="whole", help_text="SENT, LOST, or the reply's `Ending`.")
    request_hash = models.CharField(max_length=32, blank=True, help_text="By which its job finds it after a restart.")
    question_hash = models.CharField(
        max_length=32, blank=True, help_text="Set once the reply is accepted, so that it is never paid for again."
    )
    text = models.TextField()
    sources = JSONField(null=True, help_text="Those that came beside the text.")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["scope", "question_hash"], name="call_answers"),
            models.Index(fields=["request_hash"], name="call_requests"),
            models.Index(fields=["model"], condition=Q(state="sent"), name="calls_in_flight"),
            models.Index(fields=["run"], condition=Q(state="lost"), name="calls_lost"),
        ]


class Account(Tokens):
    """The ledger's total for one scope and model. It outlives its study, so that a deletion frees none of a cap."""

    scope = models.CharField(max_length=40)
    model = models.CharField(max_length=200)
    cap = models.FloatField(null=True, help_text="An admin's, in place of the model's cap for each study.")
    cap_in_money = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "scope"], name="account_once")]

    def is_capped_in_money(self, priced: bool) -> bool:
        """An admin's cap keeps the unit that it was set in. The model's own follows whether it has prices."""
        return priced if self.cap is None else self.cap_in_money
