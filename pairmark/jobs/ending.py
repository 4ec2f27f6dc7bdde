"""Ending a process without dropping a call that is being paid for."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from pairmark.errors import TryLater

WAITING_FOR_CALLS = "Waiting for the calls that are in flight, so that they are kept. Interrupt again to drop them."
asked = threading.Event()
"""Once it is set, this process starts no job and no call."""
_calling: set[int] = set()


def on_signals() -> list[int]:
    """Have Ctrl-C and SIGTERM ask for the end. The list grows with each."""
    received: list[int] = []

    def note(number: int, _frame: object) -> None:
        received.append(number)
        asked.set()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, note)
    return received


def call_off() -> None:
    """For a command that goes on to other work."""
    asked.clear()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


@contextmanager
def put_off() -> Iterator[None]:
    """Around a call, until its reply is stored."""
    _calling.add(threading.get_ident())
    try:
        if asked.is_set():
            raise TryLater("")
        yield
    finally:
        _calling.discard(threading.get_ident())


def would_drop_calls() -> bool:
    return bool(_calling)


def runner_lock(folder: Path, server: int) -> FileLock:
    """Held by the process that runs jobs for the server with this process id."""
    return FileLock(folder / f"runner-{server}.lock")


def wait_for_runner(folder: Path, say: Callable[[str], None]) -> None:
    """In a server that has stopped. In a container, the runner would be killed as soon as the server exits."""
    signals, lock = on_signals(), runner_lock(folder, os.getpid())
    for turn in count():
        with suppress(Timeout):
            lock.acquire(timeout=0.2)
        if signals or lock.is_locked:
            break
        if turn == 10:
            say(WAITING_FOR_CALLS)
    lock.release()
    Path(lock.lock_file).unlink(missing_ok=True)  # A runner that is still there takes this as the second signal.
