"""What a model is asked for a rubric, and how its reply becomes stored content."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field

from pairmark import ids
from pairmark.llm.asking import Question
from pairmark.llm.fencing import Parts
from pairmark.llm.framing import about_reports, one_for_each, prompt
from pairmark.markdown import Rendered
from rubrics.content import Content, Context, Weighted, Words
from rubrics.cues import CueCount, check_cues
from rubrics.neutrality import fault_in
from rubrics.subjects import Subject
from rubrics.weighted import Worded, weighted_question
from studies.dimensions import Dimension
from studies.display import rendered_pair, with_text
from studies.models import Query, Study
from studies.sides import Sides


class _CueReply(BaseModel):
    report: Literal[1, 2]
    quote: Words


class _GuideReply(BaseModel):
    question: Worded
    cues: list[_CueReply] = Field(max_length=6)
    good_example: Worded
    bad_example: Worded


@dataclass(frozen=True)
class Asking:
    question: Question[Any]
    sides: Sides | None = None
    reports: tuple[Rendered, Rendered] | None = None
    wording: str = ""

    def content(self, reply: BaseModel) -> tuple[Content, CueCount]:
        if self.sides is None or self.reports is None:
            return Weighted.model_validate(reply.model_dump()), CueCount()
        content = _stored(reply, self.sides, self.wording)
        return content, check_cues(content, self.reports)


def _stored(reply: BaseModel, sides: Sides, wording: str) -> Context:
    guides = [guide | {"key": key} for key, guide in reply.model_dump(by_alias=True).items()]
    for guide in guides:
        guide |= {name: sides.stored_text(guide[name], wording) for name in ("question", "good_example", "bad_example")}
        guide["cues"] = [
            {"report": sides.stored("left" if cue["report"] == 1 else "right"), "quote": cue["quote"]}
            for cue in guide["cues"]
            if cue["quote"]
        ]
    return Context(dimensions=guides)


def typical_reply(study: Study, kind: str) -> int:
    """In tokens."""
    return 250 * len(study.protocol.dimensions) if kind == "context" else 900


def context_question(
    instructions: str,
    dimensions: Sequence[Dimension],
    query: str,
    reports: tuple[str, str],
    note: Parts = (),
    check: Callable[[BaseModel], None] | None = None,
    edition: str = "",
) -> Question[BaseModel]:
    shared = [("query", query), ("report-1", reports[0]), ("report-2", reports[1])]
    reply = one_for_each(tuple(dimension.key for dimension in dimensions), _GuideReply)
    return about_reports(
        shared, note, [instructions, prompt("reply_shape", dimensions=dimensions)], reply, check, edition
    )


def prepare(study: Study, subject: Subject, instructions: str, edition: int = 1, complaint: str = "") -> Asking:
    note = [("complaint-about-the-last-rubric", complaint)] if complaint else []
    if subject.pair_id is None:
        text = Query.objects.values_list("text", flat=True).get(pk=subject.query_id)
        return Asking(weighted_question(instructions, text, note, edition))

    pair = with_text(subject.pair_id)
    sides = Sides("a" if ids.draw(study.seed, "rubric order", pair.digest, edition) < 0.5 else "b")
    reports = rendered_pair(study, pair)
    first, second = sides.arrange(*reports)
    dimensions = study.protocol.dimensions

    def check(reply: BaseModel) -> None:
        if fault := fault_in(_stored(reply, sides, pair.wording)):
            raise ValueError(fault)

    texts = first.for_model(), second.for_model()
    question = context_question(instructions, dimensions, pair.query.text, texts, note, check, str(edition))
    return Asking(question, sides, reports, pair.wording)
