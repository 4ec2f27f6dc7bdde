"""JSON to and from a model's server. No redirect is followed, since the key would go along."""

import json
import time
from functools import cache
from typing import Any

import httpx2

from pairmark.errors import StopRun, TryLater
from pairmark.llm.catalog import Server
from pairmark.llm.failures import Transient, Unanswered, error_for, key_source
from pairmark.translation import gettext as _

ANTHROPIC_VERSION = "2023-06-01"
CONNECT_SECONDS = 10
LARGEST_REPLY = 50 * 2**20
_NEVER_ARRIVED = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.InvalidURL)


@cache
def _client() -> httpx2.Client:
    return httpx2.Client(limits=httpx2.Limits(max_connections=None))


def _headers(server: Server) -> dict[str, str]:
    key = server.key
    if not (key.isascii() and key.isprintable()):
        raise StopRun(_("%(variable)s holds characters that no key has.") % {"variable": key_source(server)})
    if server.vendor == "anthropic":
        return {"x-api-key": key, "anthropic-version": ANTHROPIC_VERSION}
    return {"Authorization": f"Bearer {key or 'none'}"}


def root_of(server: Server) -> str:
    return server.base_url.rstrip("/").removesuffix("/v1")


def _exchange(server: Server, url: str, body: dict[str, Any] | None) -> tuple[httpx2.Response, bytes]:
    """The time-out is for the whole call: a busy server sends blank lines to keep it open."""
    deadline, data = time.monotonic() + server.timeout, bytearray()
    timeout = httpx2.Timeout(server.timeout, connect=min(server.timeout, CONNECT_SECONDS))
    with _client().stream(
        "POST" if body else "GET", url, json=body, headers=_headers(server), timeout=timeout
    ) as reply:
        for piece in reply.iter_bytes():
            data += piece
            if time.monotonic() > deadline or len(data) > LARGEST_REPLY:
                raise httpx2.ReadTimeout("")
    return reply, bytes(data)


def fetch(server: Server, base_url: str, path: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
    """A POST if there is a body, else a GET."""
    try:
        reply, data = _exchange(server, base_url.rstrip("/") + path, body)
    except _NEVER_ARRIVED:
        message = _("The server of model “%(name)s” cannot be reached. Check its address, and that it is running.")
        raise TryLater(message % {"name": server.name}) from None
    except httpx2.TimeoutException:
        raise Unanswered(_("The model did not answer within %(seconds)g s.") % {"seconds": server.timeout}) from None
    except httpx2.HTTPError:
        raise Unanswered(_("The server closed the connection before it answered.")) from None
    if not reply.is_success:
        raise error_for(server, reply.status_code, data.decode(errors="replace"), reply.headers.get("retry-after", ""))
    if data.lstrip()[:1] not in (b"{", b""):
        raise Transient(_("The reply does not come from a model's server. Check the model's address."))
    try:
        return json.loads(data)
    except ValueError:
        raise Unanswered(_("The server closed the connection before it answered.")) from None
