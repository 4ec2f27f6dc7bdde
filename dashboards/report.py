"""The study report: one page that needs no other file, and names nobody."""

from pathlib import Path

from django.conf import settings
from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from dashboards.filters import LABELS
from dashboards.panels import all_panels
from dashboards.schema import Figures
from rubrics.models import Rubric
from studies.forms import ProtocolForm
from studies.models import Study
from studies.narrowing import batch_names


def _filters(study: Study, figures: Figures) -> list[tuple[str, str]]:
    """Each filter's name and value, in words."""
    chosen = dict(figures["filters"])
    if "batch" in chosen:
        chosen["batch"] = batch_names(study).get(int(chosen["batch"]), chosen["batch"])
    if "annotator" in chosen and (person := study.members.filter(name=chosen["annotator"]).first()):
        chosen["annotator"] = person.public_name
    for day in chosen.keys() & {"since", "until"}:
        chosen[day] += f" ({figures['time_zone']})"
    return [(str(LABELS[name]), value) for name, value in chosen.items()]


def render_report(study: Study, figures: Figures) -> str:
    generated = Rubric.objects.of(study).filter(origin=Rubric.Origin.GENERATED)
    writers = ", ".join(generated.order_by("model").values_list("model", flat=True).distinct())
    protocol = study.protocol.model_copy(update={"rubric_model": writers or study.protocol.rubric_model})
    votes = figures["votes"]
    context = {
        "filters": _filters(study, figures),
        "cast_here": votes["counted"] - votes["counted_imported"],
        "study": study,
        "figures": figures,
        "demo": settings.DEMO,
        "css": Path(str(finders.find("pairmark.css"))).read_text(encoding="utf-8"),
        "sections": all_panels(study, figures, public=True),
        "protocol": ProtocolForm(protocol, []).summary(),
    }
    return render_to_string("dashboards/report.html", context)
