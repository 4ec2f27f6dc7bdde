from django.db import models
from django.utils.translation import gettext_lazy as _

from pairmark.fields import JSONField
from pairmark.jobs.models import Run
from studies.models import Query, Report, Study


class QueryScreening(models.Model):
    """A rewrite is a query of its own, so the original stays as imported and each wording keeps its reports."""

    class Use(models.TextChoices):
        ORIGINAL = "original", _("kept")
        REWRITE = "rewrite", _("rewritten")
        DROP = "drop", _("dropped")

    query = models.OneToOneField(Query, models.CASCADE, related_name="screening")
    rewrite = models.OneToOneField(Query, models.CASCADE, null=True, related_name="rewrite_of")
    proposed = models.CharField(max_length=8, choices=Use, blank=True, help_text="Empty if no model was heard.")
    use = models.CharField(max_length=8, choices=Use)
    reason = models.TextField(blank=True)
    model = models.CharField(max_length=200, blank=True)
    prompt = models.CharField(max_length=32, blank=True, help_text="The digest of the study's own, if it had one.")


class Flaw(models.TextChoices):
    CITATIONS = "broken_citations", _("citations that lead nowhere")
    ERRORS = "evident_errors", _("evident errors")
    AGGREGATION = "mere_aggregation", _("mere aggregation")


class ReportScreening(models.Model):
    class Ruling(models.TextChoices):
        KEEP = "keep", _("chosen by an owner")
        REJECT = "reject", _("rejected by an owner")

    report = models.OneToOneField(Report, models.CASCADE, related_name="screening")
    rating = models.IntegerField(default=0, help_text="1 to 10, or 0 if no model was heard.")
    flaws = JSONField(default=list)
    reason = models.TextField(blank=True)
    model = models.CharField(max_length=200, blank=True)
    prompt = models.CharField(max_length=32, blank=True, help_text="The digest of the study's own, if it had one.")
    ruling = models.CharField(max_length=6, choices=Ruling, blank=True)

    @property
    def passed(self) -> bool:
        return self.ruling == self.Ruling.KEEP or not (self.ruling or self.flaws)

    @property
    def flaw_names(self) -> list[str]:
        return [str(Flaw(each).label) for each in self.flaws]


class Document(models.Model):
    """One of those that a study's searches go through."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="documents", db_index=False)
    name = models.CharField(max_length=500)
    title = models.CharField(max_length=200)
    digest = models.CharField(max_length=32, help_text="Of its file.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="document_once")]


class StoredPassage(models.Model):
    document = models.ForeignKey(Document, models.CASCADE, related_name="passages")
    text = models.TextField()


class Found(models.Model):
    """What a search gave, so that every system which makes it gets the same."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="searches", db_index=False)
    digest = models.CharField(max_length=32)
    from_web = models.BooleanField(default=False)
    passages = JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "digest"], name="search_once")]


class Retrieval(models.Model):
    """That a study's bare queries get passages by search, and how."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="retrieval")
    search = models.CharField(max_length=10)
    count = models.IntegerField()


class Trace(models.Model):
    report = models.OneToOneField(Report, models.CASCADE, related_name="trace")
    steps = JSONField()
    passages = JSONField(help_text="In the order of their marks, from S1.")
    dropped = models.IntegerField(help_text="Citations that led nowhere.")

    @classmethod
    def of_report(cls, study: Study, number: int) -> models.QuerySet[Trace]:
        """Through the report's own key, since a look-up by a foreign key overflows on a huge number."""
        return cls.objects.filter(report__in=Report.objects.filter(pk=number, batch__study=study))


class MadeQuery(models.Model):
    """Where a query that a model made comes from."""

    query = models.OneToOneField(Query, models.CASCADE, related_name="made")
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="made_queries")
    number = models.IntegerField()
    question = models.TextField(help_text="Before it was rewritten as a request.")
    path = JSONField(help_text="Each link, with its source.")
    path_digest = models.CharField(max_length=32, db_index=True)
