"""Watching and steering named runs. Each kind has its own call that adds one."""

from django.shortcuts import get_object_or_404
from pydantic import Field

from pairmark.jobs.models import Run
from pairmark.text import Text
from pairmark.wire.base import In, Page
from pairmark.wire.runs import MOST_BUDGET, Failure, Headway, RunOut, RunStatus
from studies.endpoints import Paging, call, paged
from studies.models import Member, Study
from studies.runs import steering
from studies.runs.plans import named_runs
from studies.runs.status import Status, status_of


class Budgeted(In):
    budget: float | None = Field(
        None,
        ge=0,
        le=MOST_BUDGET,
        description="For “start”: money if the model has prices, else tokens. Null lifts it.",
    )

    def budget_for(self, run: Run | None) -> float | None:
        return run.budget if run and "budget" not in self.model_fields_set else self.budget


class Steering(Budgeted):
    action: steering.Action = Field(description="“start” also resumes, and retries what failed.")
    model: Text = Field("", description="The new name of the run's model, if it was renamed.")


def headway_of(status: Status) -> Headway:
    run, progress = status.run, status.progress
    return Headway(
        state=run.state,
        message=run.message,
        budget=run.budget,
        tokens_in=run.tokens_in,
        tokens_out=run.tokens_out,
        done=progress.done,
        failed=progress.failed,
        left=progress.left,
        seconds_left=progress.seconds_left,
        spent=status.spent,
        waiting_for=status.obstacle or status.wait.cause,
        tokens_cached=run.tokens_cached,
        lost_calls=status.lost_calls,
        in_money=status.in_money,
    )


def run_status(run: Run, study: Study) -> RunStatus:
    status = status_of(run, study)
    return RunStatus(
        **dict(RunOut.model_validate(run)) | dict(headway_of(status)),
        has_failed=status.plan.has_failures(),
        why_idle=status.why_idle,
        missing=status.missing,
        estimate=status.estimate,
        failures=[Failure.model_validate(each) for each in status.failures],
    )


@call("get", Paging)
def list_runs(member: Member, paging: Paging) -> Page[RunOut]:
    """List judges, scorers, probe writers, systems and screens"""
    return paged(named_runs(member.study), paging, RunOut.model_validate)


@call("get")
def get_run(member: Member, public_id: str) -> RunStatus:
    """See a run's estimate, progress, spend and failures"""
    return run_status(get_object_or_404(named_runs(member.study), public_id=public_id), member.study)


@call("post", Steering, costly=True)
def steer_run(member: Member, given: Steering, public_id: str) -> None:
    """Start, pause, cancel or delete a run"""
    run = get_object_or_404(named_runs(member.study), public_id=public_id)
    steering.go_on_with(run, given.model or run.model)
    steering.steer(member.study, member.as_actor, run, given.action, given.budget_for(run))
