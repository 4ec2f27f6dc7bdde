"""Typed calls on a connection."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import BaseModel, TypeAdapter

from pairmark.client.connection import Connection, Given, Say
from pairmark.errors import UserError
from pairmark.wire.base import JobOut, Page

UNSTARTED_SECONDS = 30
LARGE = 1_000_000
"""Bytes."""
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def pauses(longest: float) -> Iterator[None]:
    """Yields at once, and then after pauses that grow, so that short work ends promptly and long work costs little."""
    started = time.monotonic()
    while True:
        yield
        time.sleep(min(longest, 0.05 + (time.monotonic() - started) / 50))


class Tenths:
    """Says each tenth of some work as it passes, unless the work is too small to wonder about."""

    def __init__(self, verb: str, say: Say, size: int) -> None:
        self.verb, self.say, self.told = verb, say, 0 if size >= LARGE else 10

    def __call__(self, share: float) -> None:
        if self.told < int(share * 10) < 10:
            self.told = int(share * 10)
            self.say(f"{self.verb} {self.told * 10}%")


@dataclass
class Calls:
    connection: Connection
    say: Say
    prefix: str = ""

    def call[Reply](self, method: str, path: str, gives: type[Reply], given: BaseModel | Given | None = None) -> Reply:
        """Any call of the API, with the model of its reply."""
        return _adapter(gives).validate_python(self.send(method, path, given))

    def send(self, method: str, path: str, given: BaseModel | Given | None = None) -> Any:
        """Any call of the API. Returns its JSON."""
        plain = given.model_dump(mode="json", exclude_defaults=True) if isinstance(given, BaseModel) else given
        return self.connection.call(method, self.prefix + path, plain or {})

    def listed[Reply](self, path: str, item: type[Reply]) -> Iterator[Reply]:
        after: int | None = 0
        while after is not None:
            page = self.call("GET", path, Page[item], {"after": after})  # type: ignore[valid-type]
            yield from page.results
            after = page.next

    def finish(self, job: JobOut, progress: Callable[[float], None] = lambda share: None) -> JobOut:
        """Waits for a job, and raises its error if it fails."""
        patience = time.monotonic() + UNSTARTED_SECONDS
        for _turn in pauses(5):
            if (job := self.call("GET", f"jobs/{job.id}/", JobOut)).finished:
                break
            progress(job.progress)
            if job.state == "queued" and time.monotonic() > patience:
                self.say("Waiting for the server to start on this. Its workers are busy, or none is running.")
                patience = float("inf")
        if job.state != "done":
            raise UserError(job.error or "It was cancelled on the server.")
        return job
