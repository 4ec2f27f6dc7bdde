"""The Celery app. A message only says "this channel has work": the jobs are rows, so a lost one costs nothing."""

import os
import threading
from typing import Any

from celery import Celery, signals
from django.conf import settings

from pairmark.jobs import ending

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

app = Celery("pairmark", broker=settings.REDIS_URL, fixups=[])
app.conf.update(
    task_ignore_result=True,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
)


_busy: set[int] = set()


@signals.setup_logging.connect
def _keep_our_logging(**_details: object) -> None:
    """With any receiver here, Celery leaves the logging as the settings have it."""


@signals.worker_init.connect
def _note_threads(sender: Any, **_details: Any) -> None:
    app.conf.worker_concurrency = sender.concurrency


@signals.worker_shutting_down.connect
def _stop(**_details: object) -> None:
    """Celery waits for running tasks, and a drain would otherwise run to the end of the batch."""
    ending.asked.set()


def _full() -> bool:
    return len(_busy) >= (app.conf.worker_concurrency or 1)


@app.task(name="pairmark.drain")
def drain(channel: str) -> None:
    from pairmark.jobs import running

    _busy.add(threading.get_ident())
    try:
        running.drain(channel, lambda: _full() and running.others_wait(channel))
    finally:
        _busy.discard(threading.get_ident())


def _dispatch(channel: str) -> None:
    """Only a worker with a thread to spare asks for work, so messages do not pile up behind a long batch."""
    if not (ending.asked.is_set() or _full()):
        drain.apply_async([channel], retry=False)


def start_schedule(works: bool, schedules: bool) -> threading.Thread:
    from redis import Redis

    from pairmark.jobs import scheduler

    broker = Redis.from_url(settings.REDIS_URL, socket_connect_timeout=5, socket_timeout=5)

    def wake() -> None:
        if works or not broker.llen(app.conf.task_default_queue):
            scheduler.wake(_dispatch)

    if works:
        scheduler.every(scheduler.BEAT, scheduler.renew_leases)
    if schedules:
        scheduler.every(0.5, scheduler.sweep)
        scheduler.every(0.25, wake)
    return scheduler.every(scheduler.BEAT, lambda: scheduler.heartbeat(works, schedules))
