"""How a run stands: its progress, its spend, its failures, and what the rest is likely to cost."""

import random
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.core.exceptions import ObjectDoesNotExist
from django.utils.translation import gettext as _

from pairmark.jobs import queue, spending
from pairmark.jobs.models import Job, Run
from pairmark.jobs.waiting import Wait, wait_of
from pairmark.llm import catalog
from pairmark.llm.models import Call
from pairmark.llm.usage import Usage
from pairmark.wire.runs import Forecast
from studies.models import Study
from studies.runs.plans import AnyPlan, Subject, plan_of
from studies.runs.steering import other_names

SAMPLED = 20
FAILURES_SHOWN = 20


def priced(usage: Usage, model: catalog.Model) -> Forecast:
    cost = model.cost(usage) if model.priced else None
    return Forecast(tokens_in=usage.tokens_in, tokens_out=usage.tokens_out, cost=cost)


def forecast(plan: AnyPlan, model: catalog.Model, subjects: Sequence[Subject]) -> Forecast:
    """From the real prompts of a sample, and replies of a typical length."""
    sample = random.Random(0).sample(subjects, min(SAMPLED, len(subjects)))
    some, times = sum(map(plan.usage, sample), Usage()), len(subjects) / len(sample)
    return priced(Usage(round(some.tokens_in * times), round(some.tokens_out * times)), model)


class Failure(NamedTuple):
    about: str
    error: str
    job: str


@dataclass
class Status:
    plan: AnyPlan
    progress: queue.Progress
    model: catalog.Model | None
    failures: list[Failure]
    missing: int | None = None
    """Not counted while it runs."""
    waiting: int = 0
    estimate: Forecast | None = None

    @property
    def run(self) -> Run:
        return self.plan.run

    @property
    def is_running(self) -> bool:
        return self.run.state == Run.State.RUNNING

    @property
    def busy(self) -> bool:
        return bool(self.progress.left) and self.is_running

    @property
    def may_move(self) -> bool:
        """By itself, so that its card should keep looking."""
        is_winding_down = bool(self.progress.left) and self.run.jobs.filter(state=Job.State.RUNNING).exists()
        return self.busy or (bool(self.waiting) and self.is_running) or is_winding_down

    @property
    def startable(self) -> bool:
        has_work = not self.is_running or (self.missing or 0) > self.waiting or bool(self.obstacle)
        has_a_model = bool(self.model or self.other_names)
        return not self.busy and has_work and has_a_model and self.plan.study.status != Study.Status.ARCHIVED

    @property
    def other_names(self) -> list[str]:
        return other_names(self.run)

    @cached_property
    def obstacle(self) -> str:
        """What keeps it from its work, apart from a pause."""
        if self.model or not (self.missing or self.progress.left):
            return self.plan.obstacle() if self.waiting and self.is_running else ""
        if self.run.state == Run.State.CANCELLED and not self.other_names:
            return ""
        names = {"name": self.run.model}
        if self.other_names:
            return _("Model “%(name)s” is no longer configured. If it was renamed, choose its new name.") % names
        return _("Model “%(name)s” is no longer configured. An admin can add it again.") % names

    @cached_property
    def wait(self) -> Wait:
        return wait_of(self.run, self.plan.is_slow) if self.busy else Wait()

    @property
    def cancellable(self) -> bool:
        return bool(self.progress.left) and self.run.state != Run.State.CANCELLED

    @property
    def in_words(self) -> str:
        if self.busy or not self.is_running:
            return self.run.get_state_display()
        if self.waiting:
            return _("waiting")
        if self.progress.failed:
            return _("some failed") if self.progress.done else _("failed")
        return _("more to do") if self.missing else _("finished")

    @property
    def why_idle(self) -> str:
        if self.waiting and not self.obstacle:
            return self.plan.waits_for()
        return "" if self.missing or self.progress.total or not self.model else self.plan.why_idle()

    @property
    def spent(self) -> float:
        return spending.spent(self.run)

    @cached_property
    def in_money(self) -> bool:
        return spending.in_money(self.run)

    @property
    def shows_spend(self) -> bool:
        return self.run.budget is not None or bool(self.run.tokens and self.in_money)

    @cached_property
    def lost_calls(self) -> int:
        return self.run.calls.filter(state=Call.LOST).count() if self.run.pk else 0


def status_of(run: Run, study: Study, count: bool = True) -> Status:
    """`run` may be one that is not stored yet. To `count` what it lacks is to go through the whole study."""
    plan, failures = plan_of(run, study), []
    for job in plan.failed_jobs()[:FAILURES_SHOWN]:
        with suppress(ObjectDoesNotExist):
            failures.append(Failure(plan.describe(plan.subject_of(job)), job.error, job.public_id))
    status = Status(
        plan, queue.progress(run) if run.pk else queue.Progress(), catalog.usable().get(run.model), failures
    )
    if count and not status.busy:
        missing = plan.missing()
        status.missing, status.waiting = len(missing), len(plan.waiting())
        status.estimate = forecast(plan, status.model, missing) if missing and status.model else None
    return status
