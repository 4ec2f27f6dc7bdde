from collections.abc import Mapping
from datetime import date

from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from pydantic import ConfigDict

from pairmark.errors import parsed_form
from pairmark.forms import query_of
from pairmark.text import Text
from studies.models import Study
from studies.narrowing import Narrowing, refuse_unknown

MENUS = {
    "batch": _("Batch"),
    "topic": _("Topic"),
    "language": _("Language"),
    "system": _("System"),
    "split": _("Split"),
    "dimension": _("Dimension"),
    "annotator": _("Annotator"),
    "arm": _("Rubric arm"),
}
"""The filters that are chosen from a list, by their names on a page."""
LABELS = MENUS | {"since": _("From"), "until": _("To"), "ensemble": _("In the ensembles")}


class Filters(Narrowing):
    """Which part of a study the figures are about. Days are those of the current time zone."""

    model_config = ConfigDict(frozen=True)

    dimension: Text = ""
    """Use this dimension's verdicts in place of the overall ones."""
    annotator: Text = ""
    """A pseudonym. Agreement keeps the pairs that they voted on; other figures keep only their votes."""
    arm: Text = ""
    since: date | None = None
    until: date | None = None
    ensemble: Text = ""
    """The judges that the ensembles are made of, with commas. Default: all."""

    @classmethod
    def parse(cls, given: Mapping[str, object]) -> Filters:
        return parsed_form(cls, given)

    @classmethod
    def of(cls, request: HttpRequest) -> Filters:
        given = query_of(request, without=["download", "ensemble"])
        return cls.parse(given | {"ensemble": ",".join(request.GET.getlist("ensemble"))})

    def check(self, study: Study) -> None:
        super().check(study)
        refuse_unknown(str(MENUS["dimension"]), self.dimension, [each.key for each in study.protocol.dimensions])
        if self.arm:
            arms = {arm or study.protocol.rubric for arm in study.tallies.values_list("arm", flat=True).distinct()}
            refuse_unknown(str(MENUS["arm"]), self.arm, sorted(arms))

    def chosen(self) -> dict[str, str]:
        return {name: str(value) for name, value in self.model_dump(exclude_defaults=True).items()}
