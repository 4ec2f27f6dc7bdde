"""A whole training run in its folder. Whatever is there already is not done again, which is how it resumes."""

import gc
import json
import logging
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import datasets
import torch
import transformers
from accelerate import PartialState
from accelerate.utils import gather_object

from judging.rewards import Marking
from pairmark.errors import UserError
from pairmark.llm import catalog
from pairmark.llm.asking import Meter
from pairmark.llm.usage import amount
from pairmark.markdown import Masks
from training import sizing, stages
from training.card import STAGE_NAMES, results_table, write_card
from training.data import Data
from training.folder import prepare_folder
from training.measures import Outcome, gain, measured
from training.policy import Base, Speaker
from training.recipe import Machine, Recipe, Stage
from training.spending import BudgetSpent, FileLedger
from training.tasks import TASKS, Task, Writer


def _quieten() -> None:
    os.environ.setdefault("TRL_EXPERIMENTAL_SILENCE", "1")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    datasets.disable_progress_bars()
    logging.getLogger("judging.rewards").setLevel(logging.WARNING)
    logging.getLogger("trl").setLevel(logging.ERROR)  # It prints every row that got no reward.


def _task_for(recipe: Recipe, data: Data, meter: Meter) -> Task:
    """What it lacks shows now, before any weights are loaded."""
    task = TASKS[recipe.what](recipe, data, meter)
    for name in [recipe.scorer] * bool(task.calls_a_reward) + [recipe.generator] * bool(recipe.generator):
        try:
            catalog.find(name)
        except UserError as error:
            raise UserError(f"{error} Training uses the models that are configured on this machine.") from None
    if isinstance(task, Writer):
        task.find  # noqa: B018
    return task


def rehearse(recipe: Recipe, machine: Machine, data: Data) -> list[str]:
    _quieten()
    task, base = _task_for(recipe, data, Meter()), Base(recipe)
    sizes = {stage: sizing.sized(base, task.training_rows(stage)) for stage in recipe.stages}
    lines = [
        f"{recipe.base}: {base.parameters / 1e6:,.0f} million parameters, a context of {base.context:,} tokens, "
        f"replies of up to {base.reply_tokens:,}"
    ]
    lines += [each.line(stage.upper()) for stage, each in sizes.items()]
    held_out = sizing.sized(base, task.held_out())
    lines.append(held_out.line(recipe.measure_on.capitalize()))
    if task.calls_a_reward and "grpo" in sizes:
        calls = task.calls_a_reward * sizing.rollouts_in(recipe, len(sizes["grpo"].lengths))
        lines.append(
            f"Calls to the scorer, {task.scorer.model.name}: up to {calls:,} for each device, and more to measure"
        )
    parts = sizing.memory(base, recipe, machine, min(base.context, max(max(each.lengths) for each in sizes.values())))
    shares = ", ".join(f"{name} {size:.1f}" for name, size in parts.items())
    lines.append(f"Memory: about {sum(parts.values()):.1f} GB ({shares})")
    if answered := held_out.lengths + (sizes["grpo"].lengths if "grpo" in sizes else []):
        lines.append(
            f"Each reply being generated: up to {sizing.memory_to_reply(base, recipe, max(answered)):.1f} GB more. "
            "A GPU generates only as many at once as fit, and a CPU all of a step's."
        )
    return lines


@dataclass
class Run:
    recipe: Recipe
    machine: Machine
    fetch: Callable[[Path], None]
    """Writes the study's rows into a folder."""
    folder: Path
    name: str
    say: Callable[[str], None]

    @cached_property
    def state(self) -> PartialState:
        return PartialState(cpu=not torch.cuda.is_available())

    @cached_property
    def data(self) -> Data:
        return Data(self.folder / "data", self.recipe.what)

    @cached_property
    def base(self) -> Base:
        return Base(self.recipe)

    @cached_property
    def ledger(self) -> FileLedger:
        share = None if self.machine.budget is None else self.machine.budget / self.state.num_processes
        return FileLedger(self.folder / f"ledger-{self.state.process_index}.jsonl", share)

    @cached_property
    def task(self) -> Task:
        task = _task_for(self.recipe, self.data, self.ledger)
        if isinstance(task, Writer):
            task.rubrics_file = self.folder / "rubrics.json"
        return task

    def _spent(self) -> str:
        priced = self.task.scorer.model.priced
        return amount(self.ledger.spent * self.state.num_processes, priced) + ("" if priced else " tokens")

    def _tell(self, line: str) -> None:
        if self.state.is_main_process:
            self.say(line)

    def _measure(self, stage: str, model: str | Path) -> list[Outcome]:
        """Each process takes its share of the rows."""
        kept, rows = self.folder / f"outcomes-{stage}.json", self.task.held_out()
        if rows and not all(gather_object([kept.exists()])):
            self._tell(f"Measuring on {len(rows):,} rows: {STAGE_NAMES[stage].lower()}")
            speaker, own = (
                Speaker(self.base, model, self.state.device),
                rows[self.state.process_index :: self.state.num_processes],
            )
            found = gather_object(self.task.outcomes(own, speaker, self.base.window))
            if cut_off := sum(gather_object([speaker.cut_off])):
                self._tell(f"Replies that ran past {self.base.reply_tokens:,} tokens: {cut_off:,}")
            if unscored := sum(each.value is None for each in found):
                self._tell(f"Rows that the scorer failed on, which are left out: {unscored:,}")
            if 2 * unscored > len(found):
                raise UserError("The scorer failed on most rows, for the cause above. Run the same command to go on.")
            if self.state.is_main_process:
                kept.write_text(json.dumps(found))
            self.state.wait_for_everyone()
        return [Outcome(*each) for each in json.loads(kept.read_text())] if rows else []

    def _train(self, stage: Stage, rows: sizing.Sized, start: str | Path) -> Path:
        target = self.folder / ("model" if stage == self.recipe.stages[-1] else f"after-{stage}")
        if not all(gather_object([target.exists()])):
            work, progress = self.folder / stage, stages.Progress(stage, self.folder / "curve.jsonl", self.say)
            stages.train(self.task, self.base, self.machine, stage, rows, start, work, progress)
            gc.collect()
            torch.cuda.empty_cache()
            self.state.wait_for_everyone()
            if self.state.is_main_process:
                stages.make_whole(self.recipe, self.base, start, work / "learnt", target)
                for spent in [*work.glob("checkpoint-*"), *[work / "learnt"] * self.recipe.full]:
                    shutil.rmtree(spent)
            self.state.wait_for_everyone()
        return target

    def _finish(self, outcomes: dict[str, list[Outcome]], sizes: list[str]) -> str:
        what, held_out = self.recipe.what, self.task.held_out()
        table = results_table(what, self.task.measure, outcomes) if held_out else ""
        results = {
            stage: {name: each.as_dict() for name, each in measured(what, found).items()}
            for stage, found in outcomes.items()
            if found
        }
        for earlier, later in pairwise(results):
            results[later]["gain"] = gain(outcomes[earlier], outcomes[later]).as_dict()
        (self.folder / "results.json").write_text(json.dumps(results, indent=2))
        asked = (held_out or self.data.rows("judge-labels", "train") or [{}])[0] if what == "judge" else {}
        if asked:
            (self.folder / "judge-prompt.txt").write_text(asked["instructions"], encoding="utf-8")
        facts = {
            "name": self.name,
            "slug": self.data.slug,
            "context": self.base.window,
            "rubric": asked.get("rubric", "general"),
        }
        scorer = self.task.scorer.model.model if self.task.calls_a_reward else ""
        write_card(self.folder, self.recipe, table=table, sizes=sizes, scorer=scorer, **facts)
        if self.ledger.spent:
            self.say(f"Spent on scoring: {self._spent()}")
        return table or f"The {self.recipe.measure_on} split has no rows, so the model was not measured."

    def _carry_out(self) -> str:
        if self.state.is_main_process:
            prepare_folder(self.folder, self.recipe, self.fetch)
        self.state.wait_for_everyone()
        sizes = {stage: sizing.sized(self.base, self.task.training_rows(stage)) for stage in self.recipe.stages}
        for stage, each in sizes.items():
            self._tell(each.line(stage.upper()))
            sizing.refuse_if_cut(self.base, self.recipe, stage, each)
        if self.task.calls_a_reward:
            Marking(self.task.scorer, "Is this a test?", (), Masks()).score("It is.", [])  # A bad key shows now.
        model: str | Path = self.recipe.base
        outcomes = {"base": self._measure("base", model)}
        for stage, each in sizes.items():
            outcomes[stage] = self._measure(stage, model := self._train(stage, each, model))
        lines = [each.line(stage.upper()) for stage, each in sizes.items()]
        return self._finish(outcomes, lines) if self.state.is_main_process else ""

    def carry_out(self) -> str:
        """Returns the results as a table, in the main process."""
        _quieten()
        try:
            return self._carry_out()
        except BudgetSpent:
            advice = "Raise --budget, and it goes on from its last checkpoint."
            raise UserError(f"After {self._spent()}, the budget may not cover another call. {advice}") from None
        except torch.OutOfMemoryError:
            raise UserError("The device ran out of memory. `--dry-run` shows what takes it.") from None
