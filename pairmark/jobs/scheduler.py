"""The steps that keep jobs moving: renewing and recovering leases, the sweeps, and waking channels that have work."""

import logging
import socket
import threading
import time
from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.db import connection
from django.db.models import Count, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from pairmark import db
from pairmark.jobs import ledger, running
from pairmark.jobs.kinds import sweeps
from pairmark.jobs.models import Job, Worker
from pairmark.jobs.queue import LOCK
from pairmark.logs import cause_of

log = logging.getLogger(__name__)
Dispatch = Callable[[str], None]
BEAT = min(5, settings.JOB_LEASE_SECONDS / 4)


def in_thread(channel: str) -> None:
    threading.Thread(target=running.drain, args=[channel], daemon=True).start()


def heartbeat(works: bool = True, schedules: bool = True) -> None:
    now = timezone.now()
    facts = {"seen_at": now, "host": socket.gethostname()[:255], "works": works, "schedules": schedules}
    with db.writing(LOCK):
        Worker.objects.update_or_create(id=running.WORKER_ID, defaults=facts)
        Worker.objects.filter(seen_at__lt=now - timedelta(hours=1)).delete()


def renew_leases() -> None:
    if in_hand := list(running.in_hand):
        with db.writing(LOCK):
            running.mine().filter(pk__in=in_hand).update(lease_until=running.lease_end())


def recover_jobs() -> None:
    # After a suspend or a database outage, this process's own leases have lapsed though their jobs go on.
    lapsed = Job.objects.filter(state=Job.State.RUNNING, lease_until__lt=timezone.now())
    for job in lapsed.exclude(pk__in=list(running.in_hand)):
        running.retry_or_fail(job, _("Its worker stopped each time that it ran."))
    ledger.write_off_orphans()


def run_sweeps() -> None:
    for each in sweeps():
        each.run_if_due()


def sweep() -> None:
    recover_jobs()
    run_sweeps()


def wake(dispatch: Dispatch, only: Q = running.ANY) -> None:
    waiting = list(running.queued(only).values_list("channel").annotate(Count("id")))
    busy = (
        dict(Job.objects.filter(state=Job.State.RUNNING).values_list("channel").annotate(Count("id")))
        if waiting
        else {}
    )
    for channel, count in waiting:
        for _slot in range(min(count, running.channel_limit(channel) - busy.get(channel, 0))):
            dispatch(channel)


def every(seconds: float, step: Callable[[], None], until: threading.Event | None = None) -> threading.Thread:
    """Each step has its own thread, so that a slow sweep or an absent broker cannot cost a running job its lease."""

    def repeat() -> None:
        while not (until and until.is_set()):
            try:
                step()
                db.release()
            except Exception as error:
                # The database or the broker may be away; the next round tries again.
                log.warning("scheduler step failed", extra={"facts": {"error": cause_of(error)}})
                connection.close()
                time.sleep(2)
            time.sleep(seconds)

    (thread := threading.Thread(target=repeat, daemon=True)).start()
    return thread
