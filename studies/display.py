"""A pair's query and reports as an annotator sees them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypedDict

from django.urls import reverse

from pairmark import rows
from pairmark.markdown import Beside, Rendered, render_prose, render_report
from pairmark.markdown.marks import cited_in
from pairmark.markdown.pictures import Figure
from pairmark.markdown.references import has_passages, without_passages
from studies import renderings
from studies.models import Pair, Query, Report, Study
from studies.models.content import Extras


def beside_of(extras: Extras) -> Beside:
    figures = tuple((reference, Figure(*figure)) for reference, figure in extras.get("figures", {}).items())
    return Beside(cited_in(extras.get("citations"), extras.get("annotations")), figures)


def _render(study: Study, report: Report) -> Rendered:
    if "text" in report.get_deferred_fields():
        rows.reload(report)  # Quicker than the ORM's own fetch.
    if not report.extras:
        return render_report(report.text, study.masks)
    masks = replace(study.masks, keep_notes=True) if report.extras.get("keep_notes") else study.masks
    return render_report(report.text, masks, beside_of(report.extras))


def rendered(study: Study, report: Report) -> Rendered:
    """Blinded."""
    is_long = report.measures[0] >= renderings.LONG
    kept = renderings.read(renderings.path_for(study, report.digest, report.extras)) if is_long else None
    return kept or _render(study, report)


def rendered_pair(study: Study, pair: Pair) -> tuple[Rendered, Rendered]:
    return rendered(study, pair.a), rendered(study, pair.b)


def _pictures_at(route: str, key: str) -> str:
    return reverse(route, args=[key, "-"]).removesuffix("-")


def html_for_owner(report: Rendered, study: Study) -> str:
    """Diagrams are embedded, because the study's route does not know which reports to draw from."""
    return report.html_with(_pictures_at("figure", study.slug)) if report.has_pictures else report.html


def html_for_annotator(reports: Sequence[Rendered], assignment_id: str) -> list[str]:
    """Of a pair. Its pictures are served only to whoever has that assignment.

    Citations show their passages only if both reports have some, since that tells how a report was made.
    """
    shown = [
        each.html_with(_pictures_at("api-figure", assignment_id), serves_diagrams=True)
        if each.has_pictures
        else each.html
        for each in reports
    ]
    return shown if len(set(map(has_passages, shown))) == 1 else list(map(without_passages, shown))


def with_text(pair_id: int) -> Pair:
    return rows.load(Pair, pair_id, along="query a b")


def to_show(pair_id: int) -> Pair:
    """Without its reports' text, which is read when it is used. A long one that has been rendered needs none."""
    return rows.load(Pair, pair_id, along="query a b", deferred="a.text b.text")


class ShownTurn(TypedDict):
    role: str
    html: str


class QueryView(TypedDict):
    query: str
    conversation: list[ShownTurn]
    context: list[str]


def query_view(query: Query) -> QueryView:
    turns = query.messages or [{"role": "", "content": query.text}]
    return {
        "query": query.text,
        "conversation": [{"role": turn["role"], "html": render_prose(turn["content"])} for turn in turns],
        "context": [render_prose(passage) for passage in query.context],
    }
