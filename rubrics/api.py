"""Writing, reviewing and steering rubrics."""

from typing import Literal

from django.http import Http404
from django.shortcuts import get_object_or_404
from pydantic import Field, JsonValue

from pairmark.jobs import queue
from pairmark.text import Text
from pairmark.wire.base import In, JobOut, Out, Page
from pairmark.wire.runs import Headway
from rubrics import runs, trials
from rubrics.jobs import PROMPTS
from rubrics.models import Rubric
from rubrics.versions import approve
from rubrics.writing import failures
from studies.api import Instructions
from studies.endpoints import Paging, call, paged
from studies.models import Member, Study
from studies.runs.api import Budgeted, headway_of
from studies.runs.status import Forecast


class RubricOut(Out):
    id: str
    pair_id: str | None
    query: str
    kind: str
    arm: str
    version: int
    status: str
    origin: str
    model: str
    content: dict[str, JsonValue] = Field(description="It names the reports as ⟦a⟧ and ⟦b⟧.")


class RubricAction(In):
    action: Literal["approve", "regenerate"]


class RunAction(Budgeted):
    action: Literal["start", "pause", "cancel", "retry", "general", "approve"]


class Writing(Out):
    missing: int
    worker_alive: bool
    run: Headway | None
    estimate: Forecast | None
    failures: list[str]


class Trial(Out):
    jobs: list[JobOut]


class ModelName(In):
    model: Text = ""


def _shown(rubric: Rubric) -> RubricOut:
    return RubricOut(
        id=rubric.public_id,
        pair_id=rubric.pair.external_id if rubric.pair else None,
        query=rubric.query.text,
        kind=rubric.kind,
        arm=rubric.arm,
        version=rubric.version,
        status=rubric.status,
        origin=rubric.origin,
        model=rubric.model,
        content=rubric.content,
    )


@call("get", Paging)
def list_rubrics(member: Member, paging: Paging) -> Page[RubricOut]:
    """List the current rubrics

    To edit one, import it again with the change."""

    current = Rubric.objects.of(member.study).filter(current=True)
    return paged(current.select_related("pair", "query"), paging, _shown)


@call("post", RubricAction)
def review_rubric(member: Member, given: RubricAction, public_id: str) -> None:
    """Approve a rubric, or have a new version written"""
    rubric = get_object_or_404(Rubric.objects.of(member.study), public_id=public_id)
    if given.action == "approve":
        approve(member.study, [rubric])
    else:
        runs.regenerate(member.study, rubric)


def _writing(study: Study) -> Writing:
    status = runs.rubric_status(study)
    return Writing(
        missing=len(status.plan.missing()) if status.missing is None else status.missing,
        worker_alive=queue.worker_alive(),
        run=headway_of(status) if status.run.pk else None,
        estimate=status.estimate,
        failures=[failure.error for failure in status.failures],
    )


@call("get")
def get_rubric_run(member: Member) -> Writing:
    """See the estimate, progress, spend and failures of rubric writing"""
    return _writing(member.study)


@call("post", RunAction, costly=True)
def steer_rubric_run(member: Member, given: RunAction) -> Writing:
    """Start, pause or cancel rubric writing; retry failures or give them the general rubric; approve all"""
    study = member.study
    match given.action:
        case "start" | "pause" | "cancel":
            runs.steer_writer(study, member, given.action, given.budget_for(runs.latest_run(study)))
        case "retry":
            runs.retry(study, failures(study))
        case "general":
            runs.use_general(study, member, failures(study))
        case "approve":
            runs.approve_all(study)
    return _writing(study)


@call("post", Instructions, status=202, costly=True)
def try_prompt(member: Member, given: Instructions, kind: str) -> Trial:
    """Try a rubric prompt on three pairs or queries, changing nothing"""
    if kind not in PROMPTS:
        raise Http404
    trials.request_trial(member.study, kind, given.text)
    return Trial(jobs=map(JobOut.model_validate, trials.trials(member.study, kind)))


@call("post", ModelName, status=202, costly=True)
def try_model(member: Member, given: ModelName) -> JobOut:
    """Test the connection to a model"""
    study = member.study
    return JobOut.model_validate(trials.request_connection_test(study.scope, given.model, study.protocol.dimensions))
