from django.db import models
from django.utils.translation import gettext_lazy as _

from pairmark.fields import JSONField
from studies.models import Query, Report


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
