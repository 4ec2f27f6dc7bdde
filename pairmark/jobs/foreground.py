"""Running some jobs to their end in a command's own process."""

import threading
import time
from collections.abc import Callable

from django.db.models import Q, QuerySet

from pairmark.following import Follower
from pairmark.jobs import ending, queue, running, scheduler, waiting
from pairmark.jobs.ending import WAITING_FOR_CALLS
from pairmark.jobs.models import Job, Run
from pairmark.wire.runs import Pace


def _how_far(run: Run) -> str:
    progress = queue.progress(run)
    wait = waiting.wait_of(run)
    return f"{run.name or run.kind} {progress.done}/{progress.total}" + (f" ({wait.cause})" if wait.is_long else "")


def _active(only: Q) -> QuerySet[Job]:
    return Job.objects.filter(only, state__in=[Job.State.QUEUED, Job.State.RUNNING])


def pace_of(only: Q) -> Pace:
    runs = Run.objects.filter(jobs__in=_active(only)).distinct().order_by("pk")
    hitch = runs[0].message if runs and all(run.message for run in runs) else ""
    return Pace(is_busy=_active(only).exists(), progress=", ".join(map(_how_far, runs)), hitch=hitch)


def work_through(only: Q, sweep: Callable[[], None], say: Callable[[str], None]) -> str:
    """Until none is left and `sweep` adds none. Returns why it stopped before that, if it did."""
    signals, over = ending.on_signals(), threading.Event()

    def dispatch(channel: str) -> None:
        threading.Thread(target=running.drain, args=[channel], kwargs={"only": only}, daemon=True).start()

    scheduler.every(scheduler.BEAT, scheduler.renew_leases, over)
    scheduler.every(0.5, scheduler.recover_jobs, over)
    scheduler.every(0.5, sweep, over)
    waking = scheduler.every(0.1, lambda: scheduler.wake(dispatch, only), over)
    jobs, follower, cause, last_told = _active(only), Follower(say), "", 0.0
    while not ending.asked.wait(0.1):
        if not jobs.exists():
            sweep()
            if not jobs.exists():
                break
        if time.monotonic() - last_told < 2:
            continue
        last_told, pace = time.monotonic(), pace_of(only)
        if follower.gives_up(pace):
            cause = pace.hitch
            break
    ending.asked.set()
    if signals and ending.would_drop_calls():
        say(WAITING_FOR_CALLS)
    while running.in_hand and len(signals) < 2:
        time.sleep(0.05)
    running.hand_back()
    over.set()
    if not (signals or cause):
        waking.join()
        ending.call_off()
    return "Interrupted." if signals else cause
