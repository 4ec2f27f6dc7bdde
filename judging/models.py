from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from pairmark import ids
from pairmark.fields import JSONField
from pairmark.jobs.models import Run
from studies.models import Member, Pair, Query, Report, Study


class Probe(models.Model):
    """A report and an altered copy of it. It is no pair, so nothing that labels or ranks pairs can meet it."""

    class Status(models.TextChoices):
        PROPOSED = "proposed", _("to screen")
        ACCEPTED = "accepted", _("accepted")
        NOT_ISOLATED = "not_isolated", _("changes other things too")
        NOT_MINIMAL = "not_minimal", _("more edits than needed")
        IMPLAUSIBLE = "implausible", _("too weak or too crude")

    study = models.ForeignKey(Study, models.CASCADE, related_name="probes")
    run = models.ForeignKey(Run, models.CASCADE, related_name="probes", db_index=False)
    report = models.ForeignKey(Report, models.CASCADE, related_name="probes")
    public_id = models.CharField(max_length=24, default=ids.public_id, unique=True)
    kind = models.CharField(max_length=40)
    status = models.CharField(max_length=12, choices=Status, default=Status.PROPOSED)
    screened_by = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+", db_index=False)
    note = models.TextField(help_text="What its writer says it did.")
    edits = JSONField(help_text="The start, end and replacement of each, in order.")
    original = models.TextField(help_text="Blinded, as a model is shown it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "report", "kind"], name="probe_once")]

    @property
    def altered(self) -> str:
        text = self.original
        for start, end, words in reversed(self.edits):
            text = text[:start] + words + text[end:]
        return text


class Verdict(models.Model):
    """A judge's answers on a pair, or on a probe, whose original is a. Lists go: a shown first, b shown first."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="verdicts")
    pair = models.ForeignKey(Pair, models.CASCADE, null=True, related_name="verdicts", db_index=False)
    probe = models.ForeignKey(Probe, models.CASCADE, null=True, related_name="verdicts", db_index=False)
    choices = JSONField(help_text="For each order, a, b or tie by dimension and overall. Empty if it gave none.")
    reasons = JSONField(help_text="For each order, by dimension and overall, in that order's numbering.")
    rubric = JSONField(null=True, help_text="The context-aware one that it was shown.")
    whole = models.BooleanField(default=True, help_text="It gave a verdict in both orders.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["pair", "run"], name="verdict_once"),
            models.UniqueConstraint(fields=["probe", "run"], name="probe_verdict_once"),
            models.CheckConstraint(condition=Q(pair=None) ^ Q(probe=None), name="verdict_has_one_subject"),
        ]
        indexes = [models.Index(fields=["run", "whole"], condition=Q(whole=False), name="verdict_unanswered")]


class RunRubric(models.Model):
    """The weighted rubric that a run wrote for a query, or that it scores the query's reports against."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="rubrics")
    query = models.ForeignKey(Query, models.CASCADE, related_name="run_rubrics", db_index=False)
    content = JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["query", "run"], name="run_rubric_once")]


class Score(models.Model):
    run = models.ForeignKey(Run, models.CASCADE, related_name="scores")
    report = models.ForeignKey(Report, models.CASCADE, related_name="scores", db_index=False)
    value = models.FloatField(null=True, help_text="Empty if the model gave no ratings.")
    ratings = JSONField(default=list)
    problem = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["report", "run"], name="score_once")]


class TrainedModel(models.Model):
    """That whatever is configured or served under this name was trained on the study's train split."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="trained_models", db_index=False)
    name = models.CharField(max_length=200)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="trained_model_once")]
