"""Putting jobs in the queue, and steering runs."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from itertools import batched

from django.db.models import Count, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from pairmark import db, ids, rows
from pairmark.jobs.models import Job, Run, Worker
from pairmark.llm import catalog
from pairmark.llm.models import Account, Call
from pairmark.saving import assign

LOCK = "jobs"
MODEL_CHANNEL = "model:"
WAITING = (Job.State.QUEUED, Job.State.HELD)


@dataclass(frozen=True)
class Work:
    key: str
    payload: Mapping[str, object] = field(default_factory=dict)
    priority: int = 0
    opening: str = ""


def enqueue(scope: str, kind: str, work: Work, *, model: str = "", lane: str = "") -> Job:
    """Queue one job, or return the unfinished one with the same key."""
    channel = MODEL_CHANNEL + model if model else kind + lane
    with db.writing(LOCK):
        defaults = {"payload": work.payload, "priority": work.priority, "channel": channel}
        return Job.objects.get_or_create(scope=scope, kind=kind, key=work.key, finished_at=None, defaults=defaults)[0]


def extend_run(run: Run, works: Iterable[Work]) -> int:
    """Add the work that is not queued yet, in place of earlier failures at it. Returns how much was added."""
    added = 0
    for some in batched(works, 500):
        chunk = {work.key: work for work in some}
        with db.writing(LOCK):
            run.refresh_from_db(fields=["state"])
            earlier = Job.objects.filter(scope=run.scope, kind=run.kind, key__in=chunk)
            earlier.filter(state__in=[Job.State.FAILED, Job.State.CANCELLED]).delete()
            queued = set(earlier.filter(finished_at=None).values_list("key", flat=True))
            shared = {"scope": run.scope, "run_id": run.pk, "kind": run.kind, "channel": MODEL_CHANNEL + run.model}
            shared["state"] = Job.State.QUEUED if run.state == Run.State.RUNNING else Job.State.HELD
            jobs = [
                shared | asdict(work) | {"public_id": ids.public_id()}
                for key, work in chunk.items()
                if key not in queued
            ]
            added += len(rows.insert(Job, jobs))
    return added


def reorder(run: Run, priorities: Mapping[str, int]) -> None:
    """Give the run's waiting jobs their present priorities, by key."""
    waiting = run.jobs.filter(state__in=WAITING).values_list("pk", "key", "priority")
    moved = [Job(pk=pk, priority=priorities[key]) for pk, key, old in waiting if priorities.get(key, old) != old]
    for at in range(0, len(moved), 200):
        with db.writing(LOCK):
            Job.objects.bulk_update(moved[at : at + 200], ["priority"])


def succeed_run(old: Run, model: str) -> Run:
    """A new run that takes over the waiting jobs. Neither a pause nor a budget is lifted without somebody's word."""
    with db.writing(LOCK):
        old.refresh_from_db()
        run = Run.objects.create(scope=old.scope, kind=old.kind, model=model)
        old.jobs.filter(state__in=WAITING).update(run=run, channel=MODEL_CHANNEL + model)
        if old.budget is not None:
            pause_run(run, _("The last run had a budget. Set one for this run, or none, and resume."))
        elif old.state == Run.State.PAUSED:
            pause_run(run)
        cancel_run(old)
        run.refresh_from_db()
        return run


def pause_run(run: Run, message: str = "") -> bool:
    """Calls already in flight finish and are kept. False if it was not running."""
    with db.writing(LOCK):
        was_running = Run.objects.filter(pk=run.pk, state=Run.State.RUNNING).update(
            state=Run.State.PAUSED, message=message
        )
        if was_running:
            run.jobs.filter(state=Job.State.QUEUED).update(state=Job.State.HELD)
    return bool(was_running)


def resume_run(run: Run, budget: float | None) -> None:
    """A budget that is raised keeps its unit."""
    with db.writing(LOCK):
        Run.objects.filter(pk=run.pk, budget=None).update(budget_in_tokens=not catalog.find(run.model).priced)
        Run.objects.filter(pk=run.pk).update(
            state=Run.State.RUNNING, message="", budget=budget, started_at=timezone.now()
        )
        run.jobs.filter(state=Job.State.HELD).update(state=Job.State.QUEUED)


def move_run(run: Run, model: str) -> None:
    """To another name for the same model. What it and its study have spent goes along."""
    with db.writing(LOCK):
        run.refresh_from_db()
        tokens, billed = (
            {model if name == run.model else name: value for name, value in by_model.items()}
            for by_model in (run.tokens, run.billed)
        )
        for old in Account.objects.filter(scope=run.scope, model=run.model):
            new = Account.objects.get_or_create(scope=run.scope, model=model)[0]
            cap = {"cap": old.cap, "cap_in_money": old.cap_in_money} if new.cap is None else {}
            assign(new, **asdict(new.usage + old.usage), billed=asdict(new.bill + old.bill), **cap)
            old.delete()
        run.calls.filter(model=run.model, state__in=[Call.SENT, Call.LOST]).update(model=model)  # Replies may yet come.
        assign(run, model=model, tokens=tokens, billed=billed, message="")
        run.jobs.filter(state__in=WAITING).update(channel=MODEL_CHANNEL + model)


def cancel_run(run: Run) -> None:
    with db.writing(LOCK):
        Run.objects.filter(pk=run.pk).update(state=Run.State.CANCELLED, message="")
        run.jobs.filter(state__in=WAITING).update(state=Job.State.CANCELLED, finished_at=timezone.now())


def live_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gt=timezone.now() - timedelta(seconds=20))


def worker_alive() -> bool:
    return live_workers().filter(works=True).exists()


@dataclass(frozen=True)
class Progress:
    done: int = 0
    failed: int = 0
    left: int = 0
    seconds_left: float | None = None

    @property
    def total(self) -> int:
        return self.done + self.failed + self.left


def progress(run: Run) -> Progress:
    counts = dict(run.jobs.values_list("state").annotate(Count("id")))
    left = sum(counts.get(state, 0) for state in Job.UNFINISHED)
    seconds_left = None
    if left and run.state == Run.State.RUNNING:
        now = timezone.now()
        recent = run.jobs.filter(state=Job.State.DONE, finished_at__gt=now - timedelta(minutes=15))
        times = list(recent.order_by("-finished_at").values_list("finished_at", flat=True)[:200])
        if len(times) > 1 and times[-1]:
            seconds_left = left * (now - times[-1]).total_seconds() / (len(times) - 1)
    return Progress(counts.get(Job.State.DONE, 0), counts.get(Job.State.FAILED, 0), left, seconds_left)
