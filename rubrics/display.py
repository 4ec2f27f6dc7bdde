"""A rubric as an annotator sees it, under their own numbering."""

from typing import NotRequired, TypedDict

from django.utils.translation import gettext

from pairmark.markdown import Rendered
from pairmark.markdown.anchors import Finder
from rubrics.content import TIERS, Content, Context, Guide, Weighted
from rubrics.cues import finders
from rubrics.subjects import Subject
from studies.display import rendered_pair, with_text
from studies.models import Query, Study
from studies.protocol import Protocol
from studies.sides import AS_IMPORTED, Sides


class ShownCue(TypedDict):
    side: str
    quote: str
    start: int
    end: int


class ShownDimension(TypedDict):
    key: str
    name: str
    question: str
    hint: NotRequired[str]
    good_example: NotRequired[str]
    bad_example: NotRequired[str]
    cues: NotRequired[list[ShownCue]]


class ShownItem(TypedDict):
    title: str
    description: str
    weight: float
    tier: str


class RubricView(TypedDict):
    kind: str
    dimensions: list[ShownDimension]
    items: NotRequired[list[ShownItem]]


def rubric_view(
    protocol: Protocol, arm: str, content: Content | None, sides: Sides, reports: tuple[Rendered, Rendered] | None
) -> RubricView:
    """`dimensions` always names the study's dimensions; how much each says depends on the kind."""
    kind = "none" if (arm or protocol.rubric) == "none" and content is None else "general"
    dimensions: list[ShownDimension] = [
        {"key": each.key, "name": gettext(each.name), "question": "" if kind == "none" else gettext(each.question)}
        for each in protocol.dimensions
    ]
    if isinstance(content, Weighted):
        by_weight = [(item, content.tier_of(item)) for item in sorted(content.items, key=lambda it: -abs(it.weight))]
        items: list[ShownItem] = [
            {"title": item.title, "description": item.plain_description, "weight": item.weight, "tier": tier}
            for tier in TIERS
            for item, its_tier in by_weight
            if its_tier == tier
        ]
        return {"kind": "weighted", "items": items, "dimensions": dimensions}
    if isinstance(content, Context) and reports:
        kind, texts = "context", finders(reports)
        guides = {guide.key: guide for guide in content.dimensions}
        for dimension in dimensions:
            if guide := guides.get(dimension["key"]):
                _add_guide(dimension, guide, sides, texts)
    return {"kind": kind, "dimensions": dimensions}


def owner_view(study: Study, subject: Subject, content: Content | None) -> dict[str, object]:
    """Out of any assignment, so report a is Report 1."""
    reports = rendered_pair(study, with_text(subject.pair_id)) if subject.pair_id else None
    rubric = rubric_view(study.protocol, subject.arm, content, AS_IMPORTED, reports) if content else None
    return {"rubric": rubric, "query": Query.objects.get(pk=subject.query_id)}


def _add_guide(dimension: ShownDimension, guide: Guide, sides: Sides, texts: dict[str, Finder]) -> None:
    # A cue that is no longer found, as after a new mask pattern, would show the very words that were masked.
    cues: list[ShownCue] = [
        {"side": sides.shown(cue.report), "quote": cue.quote, "start": span.start, "end": span.end}
        for cue in guide.cues
        if (span := texts[cue.report].find(cue.quote))
    ]
    dimension["question"], dimension["hint"] = sides.shown_text(guide.question), sides.shown_text(guide.hint)
    dimension["good_example"] = sides.shown_text(guide.good_example)
    dimension["bad_example"] = sides.shown_text(guide.bad_example)
    # In stored order, the first cue would tell which report is a.
    dimension["cues"] = sorted(cues, key=lambda cue: (cue["side"], cue["start"]))
