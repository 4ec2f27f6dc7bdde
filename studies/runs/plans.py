"""What one kind of run does. Everything else about a run is the same for all kinds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

from django.core.exceptions import ObjectDoesNotExist
from django.db.models import Model, QuerySet
from django.urls import reverse
from django.utils.module_loading import import_string
from pydantic import BaseModel, ConfigDict

from pairmark import db, ids
from pairmark.jobs import queue
from pairmark.jobs.calling import Caller as Caller
from pairmark.jobs.kinds import declared
from pairmark.jobs.models import Job, Run
from pairmark.llm.usage import Usage
from studies.events import Code, record
from studies.models import Member, Query, Study
from studies.models.study import study_of
from studies.runs.kinds import RunKind

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

AFTER_RUBRICS = 2**52
"""Annotators wait for rubrics, so on a shared model those go first."""

BEHIND = 2**50


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Subject(Protocol):
    """What one job of a run is about: a named tuple of ids and words, which becomes the job's payload."""

    def _asdict(self) -> Mapping[str, object]: ...


class OnQuery(NamedTuple):
    query_id: int

    @classmethod
    def each_of(cls, queries: QuerySet[Query]) -> list[OnQuery]:
        return [cls(pk) for pk in queries.order_by("pk").values_list("pk", flat=True)]

    def text(self) -> str:
        return Query.objects.values_list("text", flat=True).get(pk=self.query_id)


class Plan[Chosen: Options, About: Subject](ABC):
    """Says what is missing, and how to do one piece. Declare it with `declare_plan` in its package's `jobs`."""

    kind: ClassVar[RunKind]
    title: ClassVar[StrOrPromise]
    page: ClassVar[str] = "judges"
    shuffled: ClassVar[bool] = False
    """Whether it works in a random order, so that a run which is cut short has measured a fair sample."""
    options_type: type[Chosen]
    subject_type: Callable[..., About]

    def __init__(self, run: Run, study: Study) -> None:
        self.run, self.study = run, study

    @classmethod
    def runs(cls, study: Study) -> QuerySet[Run]:
        return Run.objects.filter(scope=study.scope, kind=cls.kind.name).order_by("pk")

    @property
    def label(self) -> str:
        """In the study's log."""
        return f"{self.run.kind}: {self.run.name or self.run.model}"

    @property
    def is_slow(self) -> bool:
        """Whether it is normal for one of its calls to take many minutes."""
        return False

    @cached_property
    def options(self) -> Chosen:
        return self.options_type.model_validate(self.run.settings)

    @abstractmethod
    def missing(self) -> list[About]:
        """The subjects that are still to do, in order."""

    def waiting(self) -> Collection[About]:
        """Those of them that need another run's result first. That run will `offer` them."""
        return ()

    @abstractmethod
    def usage(self, subject: About) -> Usage:
        """What one is likely to take."""

    @abstractmethod
    def do(self, subject: About, caller: Caller) -> None:
        """Safe to repeat."""

    @abstractmethod
    def describe(self, subject: About) -> str: ...

    def summary(self) -> str:
        """The options, in a few words."""
        return ""

    def why_idle(self) -> str:
        """For a run that has never had anything to do."""
        return ""

    def waits_for(self) -> str:
        """Which run has to go before the subjects that are `waiting`."""
        return ""

    def obstacle(self) -> str:
        """Why subjects that are `waiting` would wait for ever."""
        return ""

    def refuse_if_unready(self) -> None:  # noqa: B027
        """Before a start, if every job would fail for want of something."""

    def clear_obstacle(self, actor: Member | None) -> None:  # noqa: B027
        """At a start."""

    def unanswered(self) -> int:
        """How many of its stored results are a record that the model gave no usable reply. A start asks again."""
        return 0

    def opening(self, subject: About) -> str:
        """For `Job.opening`."""
        return ""

    def gave_up(self, subject: About | None) -> None:  # noqa: B027
        """One subject failed, or the run was cancelled or deleted. May only queue jobs."""

    def url(self) -> str:
        """Of its card. The card's buttons post to addresses below it."""
        return reverse("run", args=[self.study.slug, self.run.public_id])

    def keep(self, result: Model, in_place_of: QuerySet | None = None) -> None:
        """Store a new row, unless an earlier try at the same subject has."""
        with db.writing(f"results:{self.run.pk}"):
            if in_place_of is not None:
                in_place_of.delete()
            type(result)._default_manager.bulk_create([result], ignore_conflicts=True)

    def subject_of(self, job: Job) -> About:
        return self.subject_type(**job.payload)

    def key(self, subject: About) -> str:
        """One unfinished job has a given key."""
        return f"{self.run.pk}/" + ":".join(map(str, subject._asdict().values()))

    def place(self, subject: About) -> int:
        """Subjects with the same place are done together. By default it is their first field."""
        return int(str(next(iter(subject._asdict().values()))))

    def priority(self, subject: About) -> int:
        place = self.place(subject)
        return AFTER_RUBRICS + (ids.number(self.study.seed, place) % 2**40 if self.shuffled else place)

    def enqueue(self, subjects: Iterable[About], last: Collection[About] = ()) -> None:
        works = [
            queue.Work(
                self.key(each), each._asdict(), self.priority(each) + BEHIND * (each in last), self.opening(each)
            )
            for each in subjects
        ]
        queue.extend_run(self.run, sorted(works, key=lambda work: work.priority))

    def failed_jobs(self) -> QuerySet[Job]:
        return self.run.jobs.filter(state=Job.State.FAILED).order_by("pk")

    def has_failures(self) -> bool:
        """A judge's or scorer's odd unusable reply is a result."""
        failed = self.failed_jobs().count()
        return bool(failed) and (failed > self.unanswered() or not self.run.jobs.filter(state=Job.State.DONE).exists())

    def has_failed(self, subject: About) -> bool:
        return self.kind.jobs(self.run.scope).filter(key=self.key(subject), state=Job.State.FAILED).exists()

    def failed(self) -> set[About]:
        return set(map(self.subject_of, self.failed_jobs().only("payload", "run")))

    def offer(self, subjects: Iterable[About]) -> None:
        """Add to a run that was started. What failed before waits for the owner."""
        if self.run.state in (Run.State.RUNNING, Run.State.PAUSED):
            keys = {self.key(subject): subject for subject in subjects}
            had = self.kind.jobs(self.run.scope).filter(key__in=keys).exclude(state=Job.State.DONE)
            self.enqueue(keys[key] for key in keys.keys() - set(had.values_list("key", flat=True)))


AnyPlan = Plan[Any, Any]


def named_runs(study: Study) -> QuerySet[Run]:
    """Those that an owner has added, which is all but the rubric writer's."""
    return Run.objects.filter(scope=study.scope).exclude(name="").order_by("pk")


def plan_of(run: Run, study: Study) -> AnyPlan:
    kind = declared()[run.kind]
    assert isinstance(kind, RunKind)
    return import_string(kind.plan)(run, study)


def subject_job(job: Job) -> None:
    assert job.run
    with suppress(ObjectDoesNotExist):  # Its batch was undone meanwhile, or it is no longer wanted.
        plan = plan_of(job.run, study_of(job.scope))
        plan.do(plan.subject_of(job), Caller(job))


def subject_failed(job: Job) -> None:
    assert job.run
    with suppress(ObjectDoesNotExist):
        plan = plan_of(job.run, study_of(job.scope))
        plan.gave_up(plan.subject_of(job))


def run_halted(job: Job) -> None:
    assert job.run
    with suppress(ObjectDoesNotExist):
        record(study := study_of(job.scope), None, Code.RUN_FAILED, plan_of(job.run, study).label)


def run_finished(job: Job) -> None:
    """It has failed if it leaves failures that have not been announced."""
    with suppress(ObjectDoesNotExist):
        plan = plan_of(Run.objects.get(pk=job.run_id or 0), study := study_of(job.scope))
        if plan.has_failures():
            told = study.events.logged().filter(code=Code.RUN_FAILED, detail=plan.label).last()
            if plan.failed_jobs().filter(finished_at__gt=told.at if told else plan.run.created_at).exists():
                record(study, None, Code.RUN_FAILED, plan.label)
        record(study, None, Code.RUN_FINISHED, plan.label)
