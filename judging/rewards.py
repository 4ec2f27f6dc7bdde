"""Rewards for TRL's GRPO trainer, which passes each column of the dataset as a keyword.

They need no database and no Django settings. Those that ask a model find it as the server does, in PAIRMARK_LLM_* or
`models.toml`. A reward is None where that model gave no usable reply, and the trainer then leaves it out.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from judging.questions import OVERALL, read_ratings, rubric_score, score_question, verdict_reply
from pairmark.errors import TryLater, Unusable
from pairmark.llm import catalog
from pairmark.llm.asking import Meter, Question, ask, parse
from pairmark.llm.failures import Transient
from pairmark.llm.framing import framed, prompt
from pairmark.markdown import Masks, render_report
from rubrics.content import Item, Weighted, Words
from rubrics.weighted import weighted_question

Completion = str | list[dict[str, str]]
Lists = Sequence[Sequence[str] | None] | None
"""A column of lists, which a dataset may lack."""


class _Quality(BaseModel):
    reason: Words
    rating: Literal[0, 1, 2, 3, 4]


def _text(completion: Completion) -> str:
    return completion if isinstance(completion, str) else completion[-1]["content"]


@dataclass(frozen=True)
class _Scorer:
    """For one row of a dataset."""

    model: catalog.Model
    query: str
    passages: Sequence[str]
    masks: Masks

    def score(self, report: str, items: Sequence[Item]) -> float:
        question = score_question(self.query, self.passages, render_report(report, self.masks), items)
        return rubric_score(read_ratings(ask(self.model, question, Meter()).value), items)


def _scorers(
    model: catalog.Model, query: Sequence[str], context: Lists, systems: Lists, patterns: Lists
) -> list[_Scorer]:
    def cell(column: Lists, row: int) -> tuple[str, ...]:
        return tuple(column[row] or ()) if column else ()

    return [
        _Scorer(model, asked, cell(context, row), Masks(cell(systems, row), cell(patterns, row)))
        for row, asked in enumerate(query)
    ]


def _each(model: catalog.Model, reward: Callable[..., float], *columns: Iterable[object]) -> list[float | None]:
    def attempt(row: tuple[object, ...]) -> float | None:
        try:
            return reward(*row)
        except (Unusable, Transient, TryLater):
            return None

    with ThreadPoolExecutor(model.concurrency) as pool:
        return list(pool.map(attempt, zip(*columns, strict=True)))


def hybrid_rubric_reward(
    completions: Sequence[Completion],
    query: Sequence[str],
    chosen: Sequence[str],
    rejected: Sequence[str],
    *,
    context: Lists = None,
    mask_systems: Lists = None,
    mask_patterns: Lists = None,
    scorer: str = "",
    preference_weight: float = 1,
    quality_weight: float = 0.25,
    **_others: object,
) -> list[float | None]:
    """For a model that writes weighted rubrics. One that fails the schema gets -1 and is not scored.

    Otherwise: `preference_weight` × (1 if it scores the chosen report higher, else -1), plus `quality_weight` × the
    scorer's rating of it from 0 to 4.
    """
    model = catalog.find(scorer)

    def reward(completion: Completion, row: _Scorer, better: str, worse: str) -> float:
        try:
            reply = parse(_text(completion), weighted_question("", row.query))
        except ValueError:
            return -1
        items = Weighted.model_validate(reply.model_dump()).items
        right = row.score(better, items) > row.score(worse, items)
        parts = [("query", row.query), ("rubric", prompt("score_items", items=items))]
        quality = ask(model, framed([prompt("rubric_quality")], parts, _Quality), Meter()).value.rating
        return preference_weight * (1 if right else -1) + quality_weight * quality

    rows = _scorers(model, query, context, mask_systems, mask_patterns)
    return _each(model, reward, completions, rows, chosen, rejected)


def judge_reward(
    completions: Sequence[Completion], better: Sequence[str], dimensions: Sequence[Sequence[str]], **_others: object
) -> list[float]:
    """For a judge, format first: -1 for a reply that is not a whole verdict, else 1 if it is right overall, else 0."""

    def reward(completion: Completion, right: str, keys: Sequence[str]) -> float:
        try:
            reply = parse(_text(completion), Question("", "", verdict_reply(keys)))
        except ValueError:
            return -1
        return float(reply.model_dump(by_alias=True)[OVERALL]["better"] == str(right))

    return [reward(*row) for row in zip(completions, better, dimensions, strict=True)]


def rubric_score_reward(
    completions: Sequence[Completion],
    query: Sequence[str],
    items: Sequence[Sequence[Mapping[str, object]]],
    *,
    context: Lists = None,
    mask_systems: Lists = None,
    mask_patterns: Lists = None,
    scorer: str = "",
    **_others: object,
) -> list[float | None]:
    """For a model that writes reports: each one's score against its query's weighted rubric."""
    model = catalog.find(scorer)

    def reward(completion: Completion, row: _Scorer, rubric: Sequence[Mapping[str, object]]) -> float:
        return row.score(_text(completion), Weighted.model_validate({"items": rubric}).items)

    return _each(model, reward, completions, _scorers(model, query, context, mask_systems, mask_patterns), items)
