from typing import TypedDict

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext

from pairmark import ids
from pairmark.fields import JSONField
from studies.models.people import Member
from studies.models.study import Study
from studies.sides import Sides, from_file


class Batch(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="batches")
    name = models.CharField(max_length=200)
    published = models.BooleanField(default=False, help_text="Until then nothing in it exists for anyone.")
    held = models.BooleanField(default=False)
    urgent = models.BooleanField(default=False)
    summary = JSONField(default=dict)
    size = models.BigIntegerField(default=0, help_text="Of its files, in bytes.")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name


class Query(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="queries", db_index=False)
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="queries")
    key = models.BigIntegerField(help_text="A hash of the wording. Rows that share it count as one query.")
    digest = models.CharField(max_length=32, help_text="A hash of the wording and all that came with it.")
    external_id = models.CharField(max_length=200, blank=True)
    topic = models.CharField(max_length=200, blank=True)
    language = models.CharField(max_length=40, blank=True)
    split = models.CharField(max_length=10)
    curated = models.BooleanField(default=False, help_text="A screen picks its pairs, so an import makes none.")
    text = models.TextField()
    messages = JSONField(null=True, help_text="The conversation, where the query came as one.")
    context = JSONField(default=list)

    class Meta:
        indexes = [models.Index(fields=["study", "key"], name="query_by_wording")]


class Extras(TypedDict, total=False):
    citations: object
    annotations: object
    metadata: object
    figures: dict[str, tuple[str, int, int]]
    """By the text's reference: an attachment's name, width and height."""
    original: tuple[str, str]
    """An attachment's name, and the name that the document came with."""
    keep_notes: bool


class Report(models.Model):
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="reports")
    query = models.ForeignKey(Query, models.CASCADE, related_name="reports", db_index=False)
    system = models.CharField(max_length=200, blank=True)
    digest = models.CharField(max_length=32)
    pooled = models.BooleanField(default=False, help_text="It came alone, to be paired with others on its query.")
    measures = JSONField(help_text="Characters, headings, bold spans and list items.")
    origin = JSONField(null=True, help_text="How it was written, if that was here.")
    extras = JSONField(null=True, help_text="What came with its text.")
    text = models.TextField()

    class Meta:
        indexes = [
            models.Index(fields=["query", "digest"], name="report_by_content"),
            models.Index(fields=["batch"], condition=models.Q(origin__isnull=False), name="report_generated"),
            models.Index(fields=["query", "pooled"], condition=models.Q(origin__isnull=True), name="report_imported"),
        ]


class Pair(models.Model):
    class Gold(models.TextChoices):
        IMPORTED = "imported"
        LABELLED = "labelled"
        PROMOTED = "promoted"

    study = models.ForeignKey(Study, models.CASCADE, related_name="pairs", db_index=False)
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="pairs")
    query = models.ForeignKey(Query, models.CASCADE, related_name="pairs")
    a = models.ForeignKey(Report, models.CASCADE, related_name="+")
    b = models.ForeignKey(Report, models.CASCADE, related_name="+")
    public_id = models.CharField(max_length=24, default=ids.public_id, unique=True)
    external_id = models.CharField(max_length=200)
    digest = models.CharField(max_length=32)

    # Copied from the reports, whose rows are too large to visit for a queue or a dashboard.
    system_a = models.CharField(max_length=200, blank=True)
    system_b = models.CharField(max_length=200, blank=True)
    key_a = models.BigIntegerField(help_text="A hash of the query and the report's text.")
    key_b = models.BigIntegerField()
    characters = models.IntegerField()
    measures = JSONField(help_text="Report a's measures, then report b's.")

    gold = models.CharField(max_length=3, blank=True)
    gold_origin = models.CharField(max_length=10, choices=Gold, blank=True)
    gold_reason = models.TextField(blank=True, help_text="It names the reports as ⟦a⟧ and ⟦b⟧, unless imported.")
    gold_author = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+", db_index=False)
    prior = models.CharField(max_length=3, blank=True, help_text="The preference that its file came with.")
    prior_dimensions = JSONField(default=dict)
    metadata = JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "external_id"], name="pair_id_once")]
        indexes = [models.Index(fields=["study", "digest"], name="pair_by_content")]

    @property
    def wording(self) -> str:
        """All the text that somebody's words about this pair may refer to."""
        return f"{self.query.text}\n{self.a.text}\n{self.b.text}"

    def name_of(self, report: str) -> str:
        """For an owner: the system behind report "a" or "b", if that tells the two apart."""
        system = self.system_a if report == "a" else self.system_b
        return system if system and self.system_a != self.system_b else f"Report {report.upper()}"

    @property
    def gold_in_words(self) -> str:
        return gettext("Tie") if self.gold == "tie" else self.name_of(self.gold)

    @property
    def names(self) -> tuple[str, str]:
        return self.name_of("a"), self.name_of("b")

    def gold_reason_for(self, sides: Sides) -> str:
        return sides.shown_text(self.gold_reason if self.gold_author_id else from_file(self.gold_reason, self.wording))
