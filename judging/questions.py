"""What judges and scorers are asked, and how their replies are read. Nothing here touches the database."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field

from pairmark.errors import Unusable
from pairmark.llm.asking import Question
from pairmark.llm.fencing import Parts
from pairmark.llm.framing import about_reports, one_for_each, prompt, query_parts
from pairmark.markdown import Rendered
from pairmark.text import N_
from rubrics.content import Context, Cue, Item, Words
from studies.dimensions import Dimension
from studies.sides import Sides

OVERALL = "overall"
ORDERS = (Sides("a"), Sides("b"))
_SHOWN = {"1": "left", "2": "right", "tie": "tie"}
NO_WEIGHT = N_("The rubric's weights do not add up to more than 0, so it gives no score.")


def _spelt(value: object) -> object:
    return str(value).strip().lower().removeprefix("report").strip() if isinstance(value, str | int) else value


class Call(BaseModel):
    reason: Words
    better: Annotated[Literal["1", "2", "tie"], BeforeValidator(_spelt)]


def verdict_reply(keys: Sequence[str]) -> type[BaseModel]:
    return one_for_each((*keys, OVERALL), Call)


def _in_shown_order(cues: Sequence[Cue], sides: Sides) -> list[tuple[str, str]]:
    return sorted(((f"⟦{cue.report}⟧", cue.quote) for cue in cues), reverse=sides.left == "b")


def verdict_question(
    instructions: str,
    dimensions: Sequence[Dimension],
    rubric: Context | bool,
    about: Parts,
    reports: tuple[str, str],
    sides: Sides,
    edition: str = "",
) -> Question[BaseModel]:
    """`rubric` is the pair's own, or whether to give the general one. `reports` are a and b."""
    first, second = sides.arrange(*reports)
    shared, own = [*about, ("report-1", first), ("report-2", second)], []
    if isinstance(rubric, Context):
        guides = [guide.model_dump() | {"cues": _in_shown_order(guide.cues, sides)} for guide in rubric.dimensions]
        own.append(("rubric", sides.shown_text(prompt("judge_rubric", guides=guides))))
    contract = prompt("judge_reply", dimensions=dimensions, rubric=bool(rubric), context=isinstance(rubric, Context))
    # With identical reports the two orders are still two questions.
    reply = verdict_reply([each.key for each in dimensions])
    return about_reports(shared, own, [instructions, contract], reply, edition=f"{edition}{sides.left}")


def read_verdict(reply: BaseModel, sides: Sides) -> tuple[dict[str, str], dict[str, str]]:
    """The choices as a, b or tie, and the reasons as written."""
    calls = reply.model_dump(by_alias=True)
    choices = {key: sides.stored(_SHOWN[call["better"]]) for key, call in calls.items()}
    return choices, {key: call["reason"] for key, call in calls.items()}


def spelt_for(choice: str, sides: Sides) -> str:
    """A, b or a tie, as a judge who saw this order would write it."""
    return next(spelt for spelt, shown in _SHOWN.items() if shown == sides.shown(choice))


def written_verdict(
    choices: dict[str, str], reasons: dict[str, str], sides: Sides, keys: Sequence[str]
) -> dict[str, dict[str, str]]:
    """The reply that `read_verdict` read."""
    return {key: {"reason": reasons[key], "better": spelt_for(choices[key], sides)} for key in (*keys, OVERALL)}


class Rated(BaseModel):
    reason: Words
    rating: int = Field(ge=1, le=10)


def score_question(query: str, passages: Sequence[str], report: Rendered, items: Sequence[Item]) -> Question[BaseModel]:
    """For the scorer that is measured and for the rewards alike. With no items, the report is rated as a whole."""
    if items and sum(item.weight for item in items) <= 0:
        raise Unusable(NO_WEIGHT)
    keys = tuple(f"item_{at}" for at in range(1, len(items) + 1)) or (OVERALL,)
    rubric = [("rubric", prompt("score_items", items=items))] if items else []
    shared = [*query_parts(query, passages), ("report", report.for_model())]
    question = about_reports(shared, rubric, [prompt("score", count=len(items))], one_for_each(keys, Rated))
    return replace(question, shape_varies=True)


def read_ratings(reply: BaseModel) -> list[int]:
    return [each["rating"] for each in reply.model_dump().values()]


def rubric_score(ratings: Sequence[int], items: Sequence[Item]) -> float:
    """sum(w v) / sum(w), with ratings of 1 to 10 scaled to v in [0, 1]. Errors have negative weights."""
    weights = [item.weight for item in items] or [1.0]
    return sum(weight * (rating - 1) / 9 for weight, rating in zip(weights, ratings, strict=True)) / sum(weights)
