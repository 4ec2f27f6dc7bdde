"""Claiming and running jobs. The same `drain` runs in a thread of `serve` or in a Celery worker."""

import logging
from collections.abc import Callable
from datetime import datetime, timedelta

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from pairmark import db, ids
from pairmark.errors import StopRun, TryLater, UserError
from pairmark.jobs import ending, ledger
from pairmark.jobs.failing import halt, pause_if_failing
from pairmark.jobs.kinds import declared
from pairmark.jobs.models import Job, Run
from pairmark.jobs.queue import LOCK, MODEL_CHANNEL
from pairmark.llm import catalog
from pairmark.logs import cause_of

log = logging.getLogger(__name__)
WORKER_ID = ids.public_id()
MAX_ATTEMPTS = 3
ANY = Q()
# The ids of jobs that a live thread of this process is working on. Only their leases are renewed.
in_hand: set[int] = set()


def channel_limit(channel: str) -> int:
    if not channel.startswith(MODEL_CHANNEL):
        return 1
    try:
        return catalog.find(channel.removeprefix(MODEL_CHANNEL)).concurrency
    except UserError:
        return 1  # The job will say what is wrong with the configuration.


def lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)


def queued(only: Q = ANY) -> QuerySet[Job]:
    return Job.objects.filter(only, state=Job.State.QUEUED)


def claim_job(channel: str, only: Q = ANY) -> Job | None:
    with db.writing(LOCK):
        taken = dict(Job.objects.filter(channel=channel, slot__isnull=False).values_list("slot", "opening"))
        if len(taken) >= channel_limit(channel) or ending.asked.is_set():
            return None
        waiting = queued(only).filter(channel=channel).exclude(opening__in=set(taken.values()) - {""})
        if job := waiting.select_related("run").order_by("priority").first():
            job.state, job.worker, job.lease_until = Job.State.RUNNING, WORKER_ID, lease_end()
            job.slot = min(set(range(len(taken) + 1)) - taken.keys())
            job.attempts += 1
            job.save(update_fields=["state", "worker", "lease_until", "slot", "attempts"])
        return job


def run_job(job: Job) -> None:
    try:
        result = declared()[job.kind].run(job)
    except (StopRun, TryLater) as error:
        if job.run is None and str(error):
            finish(job, Job.State.FAILED, error=str(error))
            return
        if job.run and isinstance(error, StopRun):
            halt(job, job.run, str(error))
        elif job.run:
            Run.objects.filter(pk=job.run.pk, state=Run.State.RUNNING).update(message=str(error))
        put_back(job, attempts=F("attempts") - 1)
    except UserError as error:
        finish(job, Job.State.FAILED, error=str(error))
    except OperationalError, InterfaceError:
        raise  # Nothing can be stored now. The lease will lapse, and the job be taken again.
    except Exception as error:
        log.exception("job crashed", extra={"facts": {"job": job.pk, "kind": job.kind}})
        message = _("An unexpected %(error)s stopped this job. The server's log has the details.")
        retry_or_fail(job, message % {"error": type(error).__name__})
    else:
        finish(job, Job.State.DONE, result=result and result.model_dump(mode="json"))


def _leave(job: Job, **changes: object) -> None:
    """Does nothing if the lease ran out meanwhile and the job is someone else's now."""
    with db.writing(LOCK):
        mine = Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, worker=job.worker, attempts=job.attempts)
        if mine.update(slot=None, lease_until=None, setback="", **changes) and job.channel.startswith(MODEL_CHANNEL):
            ledger.write_off(ledger.in_flight().filter(job=job.public_id))


def finish(job: Job, state: Job.State, **changes: object) -> None:
    log.info(f"job {state}", extra={"facts": {"job": job.pk, "kind": job.kind, "scope": job.scope}})
    with db.writing(LOCK):
        _leave(job, state=state, finished_at=timezone.now(), **changes)
        kind = declared()[job.kind]
        if state == Job.State.FAILED:
            pause_if_failing(job, str(changes["error"]))
            if kind.after_failure:
                import_string(kind.after_failure)(job)
        if kind.after_run and not Job.objects.filter(run=job.run_id, state__in=Job.UNFINISHED).exists():
            import_string(kind.after_run)(job)


def put_back(job: Job, **changes: object) -> None:
    with db.writing(LOCK):
        run_state = Run.objects.filter(jobs=job).values_list("state", flat=True).first()
        if run_state == Run.State.CANCELLED:
            finish(job, Job.State.CANCELLED)
        else:
            _leave(job, state=Job.State.HELD if run_state == Run.State.PAUSED else Job.State.QUEUED, **changes)


def mine() -> QuerySet[Job]:
    return Job.objects.filter(state=Job.State.RUNNING, worker=WORKER_ID)


def hand_back() -> None:
    """Before this process ends, so that its jobs need not wait for their leases to lapse."""
    for job in mine():
        put_back(job, attempts=job.attempts - 1)


def retry_or_fail(job: Job, error: str) -> None:
    if job.attempts < MAX_ATTEMPTS:
        put_back(job)
    else:
        finish(job, Job.State.FAILED, error=error)


def others_wait(channel: str) -> bool:
    return queued().exclude(channel=channel).exists()


def drain(channel: str, enough: Callable[[], bool] = lambda: False, only: Q = ANY) -> None:
    """Run the channel's jobs one after another until none is waiting, the channel is full, or `enough` says so."""
    try:
        while job := claim_job(channel, only):
            in_hand.add(job.pk)
            try:
                run_job(job)
            finally:
                in_hand.discard(job.pk)
            if enough():
                break
    except (OperationalError, InterfaceError) as error:
        log.warning("storage unavailable", extra={"facts": {"channel": channel, "error": cause_of(error)}})
    finally:
        if not connection.in_atomic_block:
            connection.close()
