"""Rewards for TRL's GRPO trainer, which passes each column of the dataset as a keyword.

They need no database and no Django settings. Those that ask a model find it as the server does, in PAIRMARK_LLM_* or
`models.toml`. A reward is None where the call fails or its reply is no use, and the trainer then leaves it out.
"""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

import orjson
from pydantic import BaseModel

from judging.questions import OVERALL, read_ratings, rubric_score, score_question, verdict_reply
from pairmark.errors import UserError, parsed
from pairmark.llm import catalog
from pairmark.llm.asking import Meter, Question, ask, parse
from pairmark.llm.failures import Rejected
from pairmark.llm.framing import framed, prompt
from pairmark.markdown import Masks, render_report
from rubrics.content import Item, Weighted, Words
from rubrics.weighted import weighted_question

log = logging.getLogger(__name__)
Completion = str | list[dict[str, str]]
Lists = Sequence[Sequence[str] | None] | None
"""A column of lists, which a dataset may lack."""
MALFORMED, WRONG, RIGHT = -1, -0.5, 1
"""As in ReportLogic's released code."""


class _Quality(BaseModel):
    reason: Words
    rating: Literal[0, 1, 2, 3, 4]


def _text(completion: Completion) -> str:
    return completion if isinstance(completion, str) else completion[-1]["content"]


@dataclass(frozen=True)
class Scorer:
    model: catalog.Model
    meter: Meter = field(default_factory=Meter)
    temperature: float | None = 0.3
    """The rubrics paper's. A model that takes none is asked without."""

    def ask[Reply: BaseModel](self, question: Question[Reply]) -> Reply:
        try:
            return ask(self.model, replace(question, temperature=self.temperature), self.meter).value
        except Rejected as error:
            if "temperature" not in str(error).lower():
                raise
        return ask(self.model, question, self.meter).value

    def each[Result](self, work: Callable[..., Result], *columns: Iterable[object]) -> list[Result | None]:
        """For all rows at once, as far as the model allows."""

        def attempt(row: tuple[object, ...]) -> Result | None:
            try:
                return work(*row)
            except UserError as error:
                log.warning("No reward from %s: %s", self.model.name, error)
                return None

        with ThreadPoolExecutor(self.model.concurrency) as pool:
            return list(pool.map(attempt, zip(*columns, strict=True)))


@dataclass(frozen=True)
class Marking:
    """For one row of a dataset."""

    scorer: Scorer
    query: str
    passages: Sequence[str]
    masks: Masks

    def score(self, report: str, items: Sequence[Item]) -> float:
        question = score_question(self.query, self.passages, render_report(report, self.masks), items)
        return rubric_score(read_ratings(self.scorer.ask(question)), items)

    def lead(self, better: str, worse: str, items: Sequence[Item]) -> float:
        return self.score(better, items) - self.score(worse, items)

    def quality(self, items: Sequence[Item]) -> int:
        parts = [("query", self.query), ("rubric", prompt("score_items", items=items))]
        return self.scorer.ask(framed([prompt("rubric_quality")], parts, _Quality)).rating


def _found(scorer: str | Scorer) -> Scorer:
    return Scorer(catalog.find(scorer)) if isinstance(scorer, str) else scorer


def markings(scorer: Scorer, query: Sequence[str], context: Lists, systems: Lists, patterns: Lists) -> list[Marking]:
    def cell(column: Lists, row: int) -> tuple[str, ...]:
        given = None if column is None else column[row]
        return () if given is None else tuple(given)

    return [
        Marking(scorer, asked, cell(context, row), Masks(cell(systems, row), cell(patterns, row)))
        for row, asked in enumerate(query)
    ]


def items_in(completion: Completion) -> list[Item] | None:
    """None if it fails the schema."""
    with suppress(ValueError):
        return Weighted.model_validate(parse(_text(completion), weighted_question("", "")).model_dump()).items
    return None


def hybrid_rubric_reward(
    completions: Sequence[Completion],
    query: Sequence[str],
    chosen: Sequence[str],
    rejected: Sequence[str],
    *,
    context: Lists = None,
    mask_systems: Lists = None,
    mask_patterns: Lists = None,
    scorer: str | Scorer = "",
    preference_weight: float = 1,
    quality_weight: float = 1,
    **_others: object,
) -> list[float | None]:
    """For a model that writes weighted rubrics. One that fails the schema gets -1 and is not scored.

    Otherwise: `preference_weight` × (1 if it scores the chosen report higher, else -1), plus `quality_weight` × the
    scorer's rating of it from 0 to 4. A part whose weight is 0 costs no call.
    """

    def reward(completion: Completion, row: Marking, better: str, worse: str) -> float:
        if (items := items_in(completion)) is None:
            return MALFORMED
        preference = preference_weight and (1 if row.lead(better, worse, items) > 1e-12 else -1)
        return preference_weight * preference + quality_weight * (quality_weight and row.quality(items))

    rows = markings(found := _found(scorer), query, context, mask_systems, mask_patterns)
    return found.each(reward, completions, rows, chosen, rejected)


def judge_reward(
    completions: Sequence[Completion], better: Sequence[str], dimensions: Sequence[Sequence[str]], **_others: object
) -> list[float]:
    """For a judge: -1 for a reply that is not a whole verdict, -0.5 for one that is wrong overall, else 1."""

    def reward(completion: Completion, right: str, keys: Sequence[str]) -> float:
        try:
            reply = parse(_text(completion), Question("", "", verdict_reply(keys)))
        except ValueError:
            return MALFORMED
        return RIGHT if reply.model_dump(by_alias=True)[OVERALL]["better"] == str(right) else WRONG

    return [reward(*row) for row in zip(completions, better, dimensions, strict=True)]


def rubric_score_reward(
    completions: Sequence[Completion],
    query: Sequence[str],
    items: Sequence[Sequence[Mapping[str, object]] | str | None],
    *,
    context: Lists = None,
    mask_systems: Lists = None,
    mask_patterns: Lists = None,
    scorer: str | Scorer = "",
    **_others: object,
) -> list[float | None]:
    """For a model that writes reports: each one's score against its query's weighted rubric.

    In a Parquet or CSV export, `items` is JSON text.
    """

    def reward(completion: Completion, row: Marking, rubric: Sequence[Mapping[str, object]] | str | None) -> float:
        listed = orjson.loads(rubric or "[]") if isinstance(rubric, str | None) else list(rubric)
        return row.score(_text(completion), parsed(Weighted, {"items": listed}).items)

    rows = markings(found := _found(scorer), query, context, mask_systems, mask_patterns)
    return found.each(reward, completions, rows, items)
