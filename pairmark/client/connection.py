"""How calls reach a server. A call that is sent again carries the same Idempotency-Key, so it is done once."""

import json
import secrets
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import IO, Any, NamedTuple, Protocol

import httpx2

from pairmark.errors import UserError, in_a_command

Say = Callable[[str], None]
Given = Mapping[str, Any]
TIMEOUT = httpx2.Timeout(600, connect=10)
LONGEST_PAUSE = 30
FIRST_PATIENCE = 3
"""Seconds. A server that has never answered is more likely misspelt than away."""
_PASSING = (429, 502, 503, 504)


class Refused(UserError):
    """The server answered with one of the API's errors."""

    def __init__(self, message: str, status: int, code: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code


class Unreachable(UserError):
    pass


class Download(NamedTuple):
    blocks: Iterator[bytes]
    notes: list[str]
    """What the server says about the file, in words."""


class Connection(Protocol):
    """Paths are below /api/v1/. What is `given` is the query of a GET or DELETE, and otherwise the body."""

    def call(self, method: str, path: str, given: Given) -> Any: ...

    def download(self, path: str, given: Given) -> AbstractContextManager[Download]: ...

    def upload(self, path: str, fields: Given, files: Sequence[IO[bytes]]) -> Any: ...


def _asked_wait(reply: httpx2.Response) -> float | None:
    asked = reply.headers.get("Retry-After", "")
    try:
        return int(asked) if asked.isdecimal() else (parsedate_to_datetime(asked) - datetime.now(UTC)).total_seconds()
    except ValueError, TypeError:
        return None


class Http:
    def __init__(self, url: str, token: str, say: Say, patience: float, time_zone: str = "") -> None:
        if not url.startswith(("http://", "https://")):
            raise UserError(f"Give the server's address with https:// or http:// in front, not “{url}”.")
        if not (token.isascii() and token.isprintable()):
            raise UserError("The token holds characters that no token has. Copy it again.")
        self.url, self.say, self.patience, self.has_answered = (
            url.rstrip("/").removesuffix("/api/v1"),
            say,
            patience,
            False,
        )
        optional = {"Pairmark-Time-Zone": time_zone, "Pairmark-Command": "1" if in_a_command.get() else ""}
        headers = {"Authorization": f"Bearer {token}"} | {name: value for name, value in optional.items() if value}
        self.http = httpx2.Client(headers=headers, timeout=TIMEOUT)

    def call(self, method: str, path: str, given: Given) -> Any:
        in_query = method in ("GET", "DELETE")
        return self._data(self._send(method, path, params=given) if in_query else self._send(method, path, json=given))

    def upload(self, path: str, fields: Given, files: Sequence[IO[bytes]]) -> Any:
        return self._data(self._send("POST", path, data=fields, files=[("files", ("file", each)) for each in files]))

    @contextmanager
    def download(self, path: str, given: Given) -> Iterator[Download]:
        with closing(self._send("GET", path, stream=True, params=given)) as reply:
            try:
                yield Download(reply.iter_bytes(), json.loads(reply.headers.get("Pairmark-Notes", "[]")))
            except httpx2.TransportError:
                raise Unreachable("The download broke off, so it is incomplete. Try again.") from None

    def _send(self, method: str, path: str, stream: bool = False, **parts: Any) -> httpx2.Response:
        started, pause, key = time.monotonic(), 0.25, {"Idempotency-Key": secrets.token_hex(16)}
        while True:
            asked = None
            try:
                request = self.http.build_request(method, f"{self.url}/api/v1/{path}", headers=key, **parts)
                reply = self.http.send(request, stream=stream)
            except httpx2.InvalidURL:
                raise UserError(f"“{self.url}” is not an address.") from None
            except httpx2.TransportError as error:
                self.has_answered |= not isinstance(
                    error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError
                )
                problem: UserError = Unreachable(f"The server at {self.url} cannot be reached: {error or 'no answer'}")
            else:
                self.has_answered = True
                if reply.is_success:
                    return reply
                problem, asked = self._problem(reply), _asked_wait(reply)
                if reply.status_code not in _PASSING:
                    raise problem
            wait, pause = max(pause, asked or 0), min(2 * pause, LONGEST_PAUSE)
            if time.monotonic() + wait - started > (self.patience if self.has_answered else FIRST_PATIENCE):
                raise problem
            if wait > 2:
                self.say(f"Trying again in {wait:.0f} s. {problem}")
            time.sleep(wait)

    def _problem(self, reply: httpx2.Response) -> UserError:
        reply.read()
        if reply.is_redirect:
            return Unreachable(
                f"{self.url} redirects to {reply.headers.get('Location')}. Give the address as it is there."
            )
        try:
            error = reply.json()["error"]
            return Refused(error["message"], reply.status_code, error["code"])
        except ValueError, KeyError, TypeError:
            return self._stranger(reply)

    def _data(self, reply: httpx2.Response) -> Any:
        try:
            return None if reply.status_code == 204 else reply.json()
        except ValueError:
            raise self._stranger(reply) from None

    def _stranger(self, reply: httpx2.Response) -> Unreachable:
        status = f"{reply.status_code} {reply.reason_phrase}"
        return Unreachable(
            f"{self.url} answered “{status}”, and not as Pairmark does. Check the address and any proxy."
        )
