"""JSON to and from a model's server. OpenAI's SDK carries it for every provider, without its own retries."""

import json
from functools import cache
from typing import Any

from pairmark.errors import StopRun, TryLater
from pairmark.llm.catalog import Server
from pairmark.llm.failures import Unanswered, error_for, key_source
from pairmark.translation import gettext as _

ANTHROPIC_VERSION = "2023-06-01"
CONNECT_SECONDS = 10
_NEVER_ARRIVED = ("ConnectError", "ConnectTimeout", "PoolTimeout", "UnsupportedProtocol")


def _key(server: Server) -> str:
    key = server.key
    if not (key.isascii() and key.isprintable()):
        raise StopRun(_("%(variable)s holds characters that no key has.") % {"variable": key_source(server)})
    # Never None: the SDK would fall back on its own variable and send that key to whichever server this is.
    return key or "none"


@cache
def _client(base_url: str, key: str, seconds: float) -> Any:
    import openai

    timeout = openai.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS))
    return openai.OpenAI(base_url=base_url, api_key=key, timeout=timeout, max_retries=0)


def root_of(server: Server) -> str:
    return server.base_url.rstrip("/").removesuffix("/v1")


def fetch(server: Server, base_url: str, path: str, body: dict[str, Any] | None = None) -> Any:
    """A POST if there is a body, else a GET."""
    import openai

    key, headers = _key(server), dict[str, object]()
    if server.vendor == "anthropic":
        headers = {"Authorization": openai.Omit(), "x-api-key": key, "anthropic-version": ANTHROPIC_VERSION}
    client, how = _client(base_url, key, server.timeout), {"cast_to": object, "options": {"headers": headers}}
    try:
        return client.post(path, body=body, **how) if body else client.get(path, **how)
    except openai.APIStatusError as error:
        reply = error.response
        raise error_for(server, reply.status_code, reply.text, reply.headers.get("retry-after", "")) from None
    except (openai.APIConnectionError, json.JSONDecodeError) as error:
        if type(error.__cause__).__name__ in _NEVER_ARRIVED:
            message = _("The server of model “%(name)s” cannot be reached. Check its address, and that it is running.")
            raise TryLater(message % {"name": server.name}) from None
        if isinstance(error, openai.APITimeoutError):
            raise Unanswered(
                _("The model did not answer within %(seconds)g s.") % {"seconds": server.timeout}
            ) from None
        raise Unanswered(_("The server closed the connection before it answered.")) from None
