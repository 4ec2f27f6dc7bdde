"""Trying a model or a prompt before a whole batch depends on it."""

import time
from dataclasses import asdict

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from pydantic import BaseModel, JsonValue

from pairmark.errors import UserError
from pairmark.jobs.calling import Caller
from pairmark.jobs.models import Job
from pairmark.llm import catalog
from pairmark.llm.framing import prompt
from rubrics.content import kind_of
from rubrics.jobs import MODEL_TEST, TRIAL, ModelTest, Trial
from rubrics.questions import context_question, prepare
from rubrics.subjects import Subject
from rubrics.versions import drop_orphans
from studies import prompts
from studies.dimensions import LOGIC, Dimension
from studies.models import Study, Tally
from studies.models.study import study_of

TRIAL_SIZE = 3
AHEAD_OF_ALL = -2
_SAMPLE_QUERY = "Should a town make its buses free?"
_SAMPLE_REPORTS = (
    "Yes. Fares cover little of what buses cost, and collecting them slows every stop.",
    "No. Riders care more about frequency than price, and the lost fares would pay for more buses.",
)


class Connected(BaseModel):
    seconds: float


class Tried(BaseModel):
    kind: str
    content: dict[str, JsonValue]
    cues_given: int
    cues_held: int
    cues_repaired: int
    tokens_in: int
    tokens_out: int


def connection_job(job: Job) -> Connected:
    """It asks for a context-aware rubric, whose schema is the largest, so that it fails where a run would."""
    began, dimensions = time.monotonic(), MODEL_TEST.told(job).dimensions or LOGIC
    question = context_question(prompt("context"), dimensions, _SAMPLE_QUERY, _SAMPLE_REPORTS, edition=job.public_id)
    Caller(job).ask(question)
    return Connected(seconds=round(time.monotonic() - began, 1))


def request_connection_test(scope: str, name: str, dimensions: tuple[Dimension, ...] = ()) -> Job:
    """A job, because it is the workers' connection and key that matter."""
    name = catalog.find(name).name
    return MODEL_TEST.enqueue(scope, name, ModelTest(dimensions=dimensions), AHEAD_OF_ALL, name)


def request_trial(study: Study, kind: str, instructions: str) -> None:
    """The replies are kept, so a run with the same prompt does not pay for these again."""
    model, text = catalog.find(study.protocol.rubric_model), prompts.tidy(instructions) or prompt(kind)
    tallies = Tally.objects.of(study).order_by("rank")
    in_arm = tallies.in_arm(study.protocol, kind)
    first = (in_arm if in_arm.exists() else tallies).values_list("pair", "pair__query")[:500]
    if not first:
        raise UserError(_("Import some pairs first: a trial runs on this study's own."))
    trials(study, kind).exclude(state=Job.State.RUNNING, payload__instructions=text).delete()
    for subject in list(dict.fromkeys(Subject.for_pair(kind, *row) for row in first))[:TRIAL_SIZE]:
        TRIAL.enqueue(study.scope, subject.key, Trial(subject=subject, instructions=text), AHEAD_OF_ALL, model.name)


def trials(study: Study, kind: str) -> QuerySet[Job]:
    jobs = TRIAL.jobs(study.scope).filter(payload__subject__arm=kind)
    drop_orphans({job.pk: TRIAL.told(job).subject for job in jobs.all()})
    return jobs


def trial_job(job: Job) -> Tried:
    trial = TRIAL.told(job)
    asking = prepare(study_of(job.scope), trial.subject, trial.instructions)
    answer = Caller(job).ask(asking.question)
    content, cues = asking.content(answer.value)
    return Tried(kind=kind_of(content), content=content.model_dump(), **asdict(cues), **asdict(answer.usage))
