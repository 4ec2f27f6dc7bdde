"""Running some jobs to their end in a command's own process."""

import threading
import time
from collections.abc import Callable

from django.db.models import Q

from pairmark.jobs import ending, queue, running, scheduler, waiting
from pairmark.jobs.ending import WAITING_FOR_CALLS
from pairmark.jobs.models import Job, Run

UNREACHABLE_SECONDS = 10


def _how_far(run: Run) -> str:
    progress = queue.progress(run)
    wait = waiting.wait_of(run)
    return f"{run.name or run.kind} {progress.done}/{progress.total}" + (f" ({wait.cause})" if wait.is_long else "")


def work_through(only: Q, sweep: Callable[[], None], say: Callable[[str], None]) -> str:
    """Until none is left and `sweep` adds none. Returns why it stopped before that, if it did."""
    signals = ending.on_signals()

    def dispatch(channel: str) -> None:
        threading.Thread(target=running.drain, args=[channel], kwargs={"only": only}, daemon=True).start()

    scheduler.every(scheduler.BEAT, scheduler.renew_leases)
    scheduler.every(0.5, scheduler.recover_jobs)
    scheduler.every(0.5, sweep)
    scheduler.every(0.1, lambda: scheduler.wake(dispatch, only))
    jobs = Job.objects.filter(only, state__in=[Job.State.QUEUED, Job.State.RUNNING])
    cause, told, moved, last_told = "", "", time.monotonic(), 0.0
    while not ending.asked.wait(0.1):
        if not jobs.exists():
            sweep()
            if not jobs.exists():
                break
        if time.monotonic() - last_told < 2:
            continue
        last_told, each = time.monotonic(), Run.objects.filter(jobs__in=jobs).distinct()
        line = ", ".join(map(_how_far, each))
        if line != told:
            say(told := line)
            moved = last_told
        elif last_told - moved > UNREACHABLE_SECONDS and each and all(run.message for run in each):
            cause = each[0].message
            break
    ending.asked.set()
    if signals and ending.would_drop_calls():
        say(WAITING_FOR_CALLS)
    while running.in_hand and len(signals) < 2:
        time.sleep(0.05)
    running.hand_back()
    return "Interrupted." if signals else cause
