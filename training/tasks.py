"""What each of the three models learns from, is rewarded for, and is measured by."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, ClassVar

import orjson
from filelock import FileLock

from candidates.research import web
from candidates.research.index import Index
from candidates.research.passages import Finder, Passage
from candidates.research.steps import Task as Research
from candidates.research.workflows import WORKFLOWS
from judging import rewards
from judging.rewards import Scorer
from pairmark import ids
from pairmark.errors import UserError
from pairmark.llm import catalog
from pairmark.llm.asking import Meter
from pairmark.llm.messages import Turn, as_said
from rubrics.weighted import weighted_question
from training.data import Data, Row
from training.measures import Outcome
from training.recipe import Recipe, Stage
from training.rollouts import Rollout, Sample, roll_out

Reply = Callable[[Sequence[list[Turn]]], list[Sample]]
"""The model's replies to some conversations."""
RESULTS = 5


def _columns(rows: Sequence[Row], *names: str) -> list[list[Any]]:
    return [[row.get(name) for row in rows] for name in names]


class Task(ABC):
    measure: ClassVar[str]
    calls_a_reward: ClassVar[int] = 0

    def __init__(self, recipe: Recipe, data: Data, meter: Meter) -> None:
        self.recipe, self.data, self.meter = recipe, data, meter

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(catalog.find(self.recipe.scorer), self.meter)

    @abstractmethod
    def training_rows(self, stage: Stage) -> list[Row]:
        """Each has a `prompt`, and for SFT a `completion`. It is an error if there are none."""

    @abstractmethod
    def held_out(self) -> list[Row]: ...

    @abstractmethod
    def reward(self, completions: Sequence[rewards.Completion], **columns: Any) -> Sequence[float | None]: ...

    @abstractmethod
    def outcomes(self, rows: Sequence[Row], reply: Reply, window: int) -> list[Outcome]:
        """One for each row."""


def _some(rows: list[Row], problem: str) -> list[Row]:
    if not rows:
        raise UserError(problem)
    return rows


class Judge(Task):
    measure = "Right in both orders"

    def training_rows(self, stage: Stage) -> list[Row]:
        """SFT imitates the teachers' reasons. GRPO is rewarded by people's labels, if there are any."""
        distilled = [
            {"prompt": row["messages"][:-1], "completion": row["messages"][-1:]} | row
            for row in self.data.rows("judge-training", "train")
        ]
        if stage == "sft":
            advice = "Run one with `pairmark judge SLUG --all-pairs`, or pass --stages grpo."
            rows = _some(distilled, f"SFT needs verdicts on which the study's judges agree, in both orders. {advice}")
            return [{name: row[name] for name in ("prompt", "completion")} for row in rows]
        rows = _some(self.data.rows("judge-labels", "train") or distilled, "The train split has no labels or verdicts.")
        return [{name: row[name] for name in ("prompt", "better", "dimensions")} for row in rows]

    def held_out(self) -> list[Row]:
        return self.data.rows("judge-labels", self.recipe.measure_on)

    def reward(self, completions: Sequence[rewards.Completion], **columns: Any) -> Sequence[float]:
        return rewards.judge_reward(completions, **columns)

    def outcomes(self, rows: Sequence[Row], reply: Reply, window: int) -> list[Outcome]:
        replies = [each.text for each in reply([row["prompt"] for row in rows])]
        marks = rewards.judge_reward(replies, *_columns(rows, "better", "dimensions"))
        return [
            Outcome(row["pair_id"], row["query"], float(mark == rewards.RIGHT), mark != rewards.MALFORMED)
            for row, mark in zip(rows, marks, strict=True)
        ]


class Rubrics(Task):
    measure, calls_a_reward = "Preference accuracy", 3

    def training_rows(self, stage: Stage) -> list[Row]:
        rows = _some(self.data.rows("rubric-training", "train"), "The train split has no labels other than ties.")
        if stage == "grpo":
            return rows
        sound = {row["query"]: row for row in rows if row["reference"] and rewards.items_in(row["reference"])}
        examples = [{"prompt": row["prompt"], "completion": as_said(row["reference"])} for row in sound.values()]
        advice = "Have a strong model write some: pairmark score SLUG --generator MODEL"
        return _some(examples, f"SFT needs weighted rubrics to imitate, and the train split has none. {advice}")

    def held_out(self) -> list[Row]:
        return self.data.rows("rubric-training", self.recipe.measure_on)

    def reward(self, completions: Sequence[rewards.Completion], **columns: Any) -> Sequence[float | None]:
        return rewards.hybrid_rubric_reward(
            completions,
            scorer=self.scorer,
            preference_weight=self.recipe.reward != "quality",
            quality_weight=self.recipe.reward != "preference",
            **columns,
        )

    def outcomes(self, rows: Sequence[Row], reply: Reply, window: int) -> list[Outcome]:
        prompts = {row["query"]: row["prompt"] for row in rows}
        rubrics = {
            query: rewards.items_in(each.text)
            for query, each in zip(prompts, reply(list(prompts.values())), strict=True)
        }

        def lead(marking: rewards.Marking, row: Row) -> float | None:
            items = rubrics[row["query"]]
            return marking.lead(row["chosen"], row["rejected"], items) if items else None

        def outcome(row: Row, found: float | None) -> Outcome:
            item, query = ids.digest(row["query"], row["chosen"], row["rejected"]), row["query"]
            if not rubrics[query]:
                return Outcome(item, query, 0, is_usable=False)
            return Outcome(item, query, None if found is None else float(found > 1e-12), is_usable=True, lead=found)

        markings = rewards.markings(self.scorer, *_columns(rows, "query", "context", "mask_systems", "mask_patterns"))
        return list(map(outcome, rows, self.scorer.each(lead, markings, rows), strict=True))


class Writer(Task):
    measure, calls_a_reward = "Rubric score", 1
    rubrics_file: Path | None = None
    """Where the generator's rubrics are kept. Without it, none are written."""

    def _generated(self, rows: list[Row]) -> dict[str, object]:
        """Each query's is written once, so that a resumed run and both measures use the same."""
        assert self.rubrics_file
        generator = Scorer(catalog.find(self.recipe.generator), self.meter, temperature=None)

        def write(row: Row) -> None:
            system, user = (each["content"] for each in row["rubric_prompt"])
            reply = generator.ask(replace(weighted_question("", ""), instructions=system, material=user))
            kept[row["query"]] = reply.model_dump()["items"]

        with FileLock(self.rubrics_file.with_suffix(".lock")):
            kept = orjson.loads(self.rubrics_file.read_bytes()) if self.rubrics_file.exists() else {}
            try:
                generator.each(write, [row for row in rows if row["query"] not in kept])
            finally:
                self.rubrics_file.write_bytes(orjson.dumps(kept))
        return kept

    def _rows(self, split: str) -> list[Row]:
        rows = self.data.rows("writer-training", split)
        rubrics = {row["query"]: row["items"] for row in rows}
        if self.recipe.generator:
            rubrics = self._generated(rows) if self.rubrics_file else dict.fromkeys(rubrics, "to be written")
        return [
            {"prompt": row["query"], "items": orjson.dumps(items).decode()}
            | {name: row[name] for name in ("query", "mask_systems", "mask_patterns")}
            for row in rows
            if (items := rubrics.get(row["query"]))
        ]

    def training_rows(self, stage: Stage) -> list[Row]:
        if stage == "sft":
            raise UserError("The writer is trained by GRPO alone.")
        return _some(self._rows("train"), "No query of the train split has a weighted rubric. Pass --generator MODEL.")

    def held_out(self) -> list[Row]:
        return self._rows(self.recipe.measure_on)

    @cached_property
    def find(self) -> Finder:
        if self.recipe.web:
            if (service := web.configured()) is None:
                raise UserError("No web search is configured. Set PAIRMARK_SEARCH_PROVIDER and its address or key.")
            return cache(partial(service.search_patiently, pages=RESULTS))
        passages = [Passage(row["title"], "", row["text"]) for row in self.data.passages()]
        if not passages:
            raise UserError(
                "The study has no documents to search. Add some with `pairmark generate SLUG --corpus FOLDER`."
            )
        index = Index(enumerate(f"{each.title}\n{each.text}" for each in passages))
        return lambda words: [passages[at] for at in index.find(words, RESULTS)]

    def rollouts(
        self, queries: Sequence[str], reply: Reply, window: int, goes_on: Callable[[bool], bool] = bool
    ) -> list[Rollout]:
        tasks = [
            Research(query, turns=self.recipe.turns, searches=self.recipe.searches, window=window) for query in queries
        ]
        return roll_out([WORKFLOWS[self.recipe.workflow](task) for task in tasks], reply, self.find, goes_on)

    def reward(self, completions: Sequence[rewards.Completion], **columns: Any) -> Sequence[float | None]:
        """For the `report` column. Each of a rollout's calls brings the same one, and it is scored once."""
        keys = list(zip(columns["query"], columns["report"], strict=True))
        first = list({key: at for at, key in enumerate(keys) if key[1]}.values())
        picked = {
            name: [columns[name][at] for at in first] for name in ("query", "items", "mask_systems", "mask_patterns")
        }
        scores = rewards.rubric_score_reward([keys[at][1] for at in first], scorer=self.scorer, **picked)
        by_key = {keys[at]: score for at, score in zip(first, scores, strict=True)}
        return [by_key.get(key, 0.0) for key in keys]

    def outcomes(self, rows: Sequence[Row], reply: Reply, window: int) -> list[Outcome]:
        reports = [each.report for each in self.rollouts([row["query"] for row in rows], reply, window)]
        names = ("query", "items", "mask_systems", "mask_patterns")
        scores = self.reward([], report=reports, **dict(zip(names, _columns(rows, *names), strict=True)))
        return [
            Outcome(row["query"], row["query"], score, bool(report))
            for row, report, score in zip(rows, reports, scores, strict=True)
        ]


TASKS: dict[str, type[Task]] = {"judge": Judge, "rubrics": Rubrics, "writer": Writer}
