"""Running jobs for a server that has no Celery.

One web process watches the queue. The jobs run in a process of their own, away from annotators' requests. It ends when
it has been idle for a while, which gives back what the statistics and the models' libraries took.
"""

import os
import subprocess
import sys
import threading
import time

from django.conf import settings
from filelock import FileLock

from pairmark import db
from pairmark.jobs import ending, running, scheduler

IDLE_SECONDS = 30
_RUNNER = "import django; django.setup(); from pairmark.jobs.on_demand import run_until_idle; run_until_idle()"


def _unfinished() -> bool:
    return bool(db.fetch("SELECT 1 FROM jobs_job WHERE state IN ('queued', 'running') LIMIT 1"))


def watch() -> None:
    """Every web process calls this. The first does the watching, and another takes over if it dies."""
    runner: subprocess.Popen[bytes] | None = None

    def start_runner() -> None:
        nonlocal runner
        if (runner is None or runner.poll() is not None) and _unfinished():
            # -P keeps the folder that the server was started in from shadowing our packages.
            runner = subprocess.Popen([sys.executable, "-P", "-c", _RUNNER, str(os.getppid())], stdin=subprocess.PIPE)

    def lead() -> None:
        with FileLock(settings.DATA_DIR / "watcher.lock", poll_interval=1):
            scheduler.every(scheduler.BEAT, scheduler.heartbeat)
            scheduler.every(0.5, scheduler.run_sweeps)
            scheduler.every(0.25, start_runner).join()

    threading.Thread(target=lead, daemon=True).start()


def run_until_idle() -> None:
    """It outlives the server for as long as its calls are in flight, so that they are not paid for again."""

    def end_with_the_server() -> None:
        os.read(0, 1)
        ending.asked.set()

    signals = ending.on_signals()
    threading.Thread(target=end_with_the_server, daemon=True).start()
    last_busy = time.monotonic()

    def note_work() -> None:
        nonlocal last_busy
        last_busy = time.monotonic() if running.in_hand or _unfinished() else last_busy

    with ending.runner_lock(settings.DATA_DIR, int(sys.argv[1])) as lock:
        scheduler.every(scheduler.BEAT, scheduler.renew_leases)
        scheduler.every(0.5, scheduler.recover_jobs)
        scheduler.every(0.1, lambda: scheduler.wake(scheduler.in_thread))
        scheduler.every(0.5, note_work)
        while time.monotonic() - last_busy < IDLE_SECONDS or running.in_hand:
            if ending.asked.wait(1):
                break
        ending.asked.set()
        while ending.would_drop_calls() and len(signals) < 2 and os.path.exists(lock.lock_file):
            time.sleep(0.05)
        running.hand_back()
        os._exit(0)  # Its threads may be in the middle of work that another runner will take up.
