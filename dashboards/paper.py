"""What a paper needs: a methods paragraph from what the study really did, its guidelines, and every table and chart."""

import io
import zipfile
from collections.abc import Iterator
from statistics import median

from django.conf import settings
from django.db.models import Count, Q
from django.template.loader import render_to_string
from django.utils import translation

from adjudication.models import Exclusion, Purpose, Ruling, counted_votes
from comparisons.findings import design_of, match_ups_of
from comparisons.rule import ANY_TIME
from dashboards.panels import all_panels, match_ups
from dashboards.panels.breakdown import Breakdown
from dashboards.panels.building import Panel
from dashboards.panels.files import WRITERS
from dashboards.panels.latex import escape, prose_as_latex
from dashboards.schema import Figures
from people.entry import listed_totals
from studies.guidelines import guidelines_text
from studies.models import Study, Tally

MOST_TOLD = 6
MOST_BROKEN_DOWN = 30
_SET_ASIDE = (Exclusion.TOO_FAST, Exclusion.PAUSED, Exclusion.REJECTED)


def _facts(study: Study, figures: Figures) -> dict[str, object]:
    counted = counted_votes(study)
    live, voted_on = (
        counted.filter(purpose=Purpose.LABEL),
        Tally.objects.of(study).filter(pk__in=counted.values("tally")),
    )
    used = [study.protocol_at(each or 1) for each in live.values_list("protocol_version", flat=True).distinct()]
    general = (
        {protocol.rubric for protocol in used if not protocol.arms} if live.filter(rubric=None).exists() else set()
    )
    shown = set(live.values_list("rubric__kind", flat=True).distinct()) | general
    shown |= set(live.filter(rubric=None).values_list("tally__arm", flat=True).distinct())
    writers = live.filter(rubric__origin="generated").order_by("rubric__model").values_list("rubric__model", flat=True)
    times = list(live.filter(active_seconds__gt=0).values_list("active_seconds", flat=True)[:10_000])
    systems = {name for both in voted_on.values_list("pair__system_a", "pair__system_b").distinct() for name in both}
    rulings = Ruling.objects.standing().filter(tally__study=study, action=Ruling.Action.LABEL)
    calibrations = study.votes.filter(purpose=Purpose.CALIBRATION, member__withdrew=False)
    designs = [design_of(study, each) for each in match_ups_of(study)]
    return {
        "live": live.aggregate(
            votes=Count("pk"), people=Count("member", distinct=True), reasons=Count("pk", ~Q(reason=""))
        ),
        "imported": counted.filter(purpose=Purpose.IMPORTED).aggregate(
            votes=Count("pk"), people=Count("member", distinct=True)
        ),
        "covered": voted_on.aggregate(pairs=Count("pair", distinct=True), queries=Count("query_key", distinct=True)),
        "systems": sorted(systems - {""}),
        "dimensions": list(dict.fromkeys(each.name.lower() for protocol in used for each in protocol.judged)),
        "ties": {protocol.ties for protocol in used},
        "protocol_changed": len(used) > 1,
        "rubrics": shown,
        "rubric_writers": list(writers.distinct()),
        "minutes": median(each or 0 for each in times) / 60 if times else None,
        "calibrated": calibrations.values("member").distinct().count(),
        "seeds": study.votes.filter(purpose=Purpose.SEED, original=None).count(),
        "set_aside": study.votes.filter(excluded_because__in=_SET_ASIDE).count(),
        "recruits": live.exclude(member__vendor_id="").values("member").distinct().count(),
        "consented": live.exists() and not live.filter(member__consents=None).exists(),
        "withdrew": study.members.filter(withdrew=True).count(),
        "answers_given": listed_totals(study),
        "ruled": rulings.values("tally").distinct().count(),
        "horizon": max((each.queries for each in designs), default=0),
        "any_time_z": ANY_TIME,
        "planned_z": sorted({f"{each.planned_z:.2f}" for each in designs}),
        "answers": [each for each in figures["match_ups"][:MOST_TOLD] if each["win_rate"]["n"]],
        "uses_a_judge": any(each["uses_a_judge"] for each in figures["match_ups"]),
        "owner_stepped_in": study.match_ups.filter(Q(stopped=True) | ~Q(asked_for=[])).count(),
    }


def methods(study: Study, figures: Figures) -> str:
    """Plain text, in English. Empty until a vote counts."""
    if not figures["votes"]["counted"]:
        return ""
    context = {"protocol": study.protocol, "figures": figures, "demo": settings.DEMO}
    with translation.override("en"):
        return " ".join(render_to_string("dashboards/methods.txt", context | _facts(study, figures)).split())


def appendix(study: Study) -> str:
    """Markdown: the guidelines that stand, and the questions that annotators were shown."""
    context = {"study": study, "guidelines": guidelines_text(study)}
    return render_to_string("dashboards/appendix.md", context).strip() + "\n"


def _panels(study: Study, figures: Figures) -> Iterator[tuple[str, Panel]]:
    yield from ((panel.key, panel) for _title, panels in all_panels(study, figures, public=True) for panel in panels)
    if answers := figures["match_ups"]:
        yield "trend", match_ups.trend(study, answers, match_ups.usual_baseline(answers), public=True)
    for number, answer in enumerate(answers[:MOST_BROKEN_DOWN], 1):
        for panel in Breakdown(study, answer, public=True).panels():
            panel.title = f"{' / '.join(answer['systems'])}: {panel.title}"
            yield f"match-up-{number}-{panel.key}", panel


def paper_files(study: Study, figures: Figures) -> bytes:
    """A zip file. It names nobody."""
    paragraph, guidelines, file = methods(study, figures), appendix(study), io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("methods.txt", paragraph + "\n")
        archive.writestr("methods.tex", escape(paragraph) + "\n")
        archive.writestr("guidelines.md", guidelines)
        archive.writestr("guidelines.tex", prose_as_latex(guidelines))
        for name, panel in _panels(study, figures):
            for file_type, folder in (("tex", "tables"), ("svg", "charts")):
                if file_type in panel.file_types:
                    archive.writestr(f"{folder}/{name}.{file_type}", WRITERS[file_type](panel))
    return file.getvalue()
