"""Kinds of job. Each package declares its own, with its sweeps, in a module called `jobs`.

A handler is named by its path and imported when it first runs, so that a web process never loads what only jobs need.
"""

import time
from dataclasses import dataclass
from functools import cache

from django.db.models import QuerySet
from django.utils.module_loading import autodiscover_modules, import_string
from pydantic import BaseModel, ConfigDict

from pairmark.jobs import queue
from pairmark.jobs.models import Job


class Payload(BaseModel):
    """What a job is told, beside its key. Queued jobs outlive an upgrade, so a new field needs a default."""

    model_config = ConfigDict(frozen=True, defer_build=True)


_kinds: dict[str, Kind[Payload]] = {}
_sweeps: list[Sweep] = []


@dataclass(frozen=True)
class Kind[Told: Payload]:
    name: str
    handler: str
    """The path of `handler(job)`. It must be safe to repeat. A model that it returns is stored as the job's result."""
    payload: type[Told]
    traits: tuple[str, ...] = ()
    """By which a lower package can ask about such jobs without knowing their names."""
    after_failure: str = ""
    after_run: str = ""
    """Like `after_failure`, the path of a function that gets the job. This one is for the last job of a run."""
    after_halt: str = ""
    """For the job that made its run pause itself."""

    def __post_init__(self) -> None:
        _kinds[self.name] = self

    def enqueue(
        self,
        scope: str,
        key: object,
        payload: Payload | None = None,
        priority: int = 0,
        model: str = "",
        lane: str = "",
    ) -> Job:
        """Queue one job, or return the unfinished one with the same key. Jobs in other lanes do not wait for it."""
        told = self.payload.model_validate(payload or {}).model_dump(mode="json")
        return queue.enqueue(scope, self.name, queue.Work(str(key), told, priority), model=model, lane=lane)

    def jobs(self, scope: str) -> QuerySet[Job]:
        return Job.objects.filter(scope=scope, kind=self.name).order_by("pk")

    def told(self, job: Job) -> Told:
        return self.payload.model_validate(job.payload)

    def run(self, job: Job) -> BaseModel | None:
        return import_string(self.handler)(job)


@dataclass
class Sweep:
    path: str
    every: float
    due_at: float = 0

    def run_if_due(self) -> None:
        if (now := time.monotonic()) >= self.due_at:
            self.due_at = now + self.every
            import_string(self.path)()


def declare_sweep(path: str, every: float = 0) -> None:
    """A function that the scheduler calls in each of its rounds, or only once in so many seconds."""
    _sweeps.append(Sweep(path, every))


@cache
def load_declarations() -> None:
    autodiscover_modules("jobs")


def declared() -> dict[str, Kind[Payload]]:
    load_declarations()
    return _kinds


def with_trait(trait: str) -> list[str]:
    return [name for name, kind in declared().items() if trait in kind.traits]


def sweeps() -> list[Sweep]:
    load_declarations()
    return _sweeps
