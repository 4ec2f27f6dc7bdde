"""What a server's error means: try again, fail this one job, or stop the whole run."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from pairmark.errors import StopRun, Unusable, UserError
from pairmark.llm.catalog import Server
from pairmark.text import storable
from pairmark.translation import gettext as _

_TOO_LONG = re.compile(
    r"context[ _](?:length|size|window)|(?:prompt|input) (?:is )?too long|input token count.{0,30} exceeds", re.I
)
# Not the bare word "billing": ordinary rate limits link to the billing page.
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance|billing_(?:hard_limit|not_active|error)|PerDay", re.I)
_SPEND_CAP = re.compile(r"usage limits|spend(?:ing)?[ _](?:limit|cap)|(?:budget|key) limit exceeded", re.I)
_BAD_KEY = re.compile(r"api[ _]key[ _](?:not valid|invalid|expired)|(?:invalid|incorrect|valid)[ _]api[ _]key", re.I)
_MODERATED = re.compile(
    r"moderat|flagged|guardrail(?!.budget)|content[ _](?:filter|policy|management)|invalid_prompt", re.I
)
_RETRY_DELAY = re.compile(r"retryDelay\W+(\d+(?:\.\d+)?)s")
GATEWAY_TIMEOUTS = (504, 524)


class Transient(UserError):
    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class Unanswered(Transient):
    """The request arrived and no reply did, so it may be billed in full."""


class Rejected(UserError):
    """The server does not take the request in this form. Nothing is billed."""


class TooLong(Unusable):
    def __init__(self, detail: str) -> None:
        advice = _("The prompt does not fit the model's context. Use a model with a larger one.")
        super().__init__(f"{advice} ({detail})")


def key_source(server: Server) -> str:
    if server.api_key_env or not server.key_id:
        return server.api_key_env or _("that it has one")
    return _("its key under Server, Models")


def quoted(server: Server, said: object) -> str:
    """The sentence in an error, short and without the key."""
    words, key = " ".join(storable(_explanation(said)).split()), server.key
    return (words.replace(key, "…") if key else words)[:300]


def error_for(server: Server, status: int, said: str, retry_after: str = "") -> UserError:
    detail, wait = f"HTTP {status}: {quoted(server, said)}", _wait_asked(retry_after, said)
    names = {"name": server.name, "source": key_source(server)}
    is_capped = wait is None and (status == 402 or _SPEND_CAP.search(said))
    # First, because such an error quotes the prompt, which may hold any of the words below.
    if status in (400, 403) and _MODERATED.search(said):
        return UserError(_("The provider's moderation blocked this prompt.") + f" ({detail})")
    if status == 401 or _BAD_KEY.search(said):
        # Servers quote part of a bad key, so their words are not passed on.
        return StopRun(_("The server refused the key for model “%(name)s”. Check %(source)s.") % names)
    if status < 500 and (is_capped or _NO_CREDIT.search(said)):
        return StopRun(_("The account behind model “%(name)s” has no quota left.") % names + f" ({detail})")
    if status == 403:
        return StopRun(_("The server does not let this key use model “%(name)s”.") % names + f" ({detail})")
    if status == 404 or 300 <= status < 400:
        problem = _("The server does not know model “%(name)s”, or its address is wrong (most end in /v1).")
        return StopRun(problem % names + f" ({detail})")
    if status == 413 or _TOO_LONG.search(said):
        return TooLong(detail)
    if status in GATEWAY_TIMEOUTS:
        return Unanswered(detail)
    if status in (402, 408, 409, 429) or status >= 500:
        return Transient(detail, wait)
    return Rejected(detail)


def _explanation(body: Any) -> str:
    """Some servers wrap the sentence in further JSON, and Gemini in a list."""
    if isinstance(body, dict):
        return _explanation(body.get("error") or body.get("message") or body.get("detail") or repr(body))
    if isinstance(body, list) and body:
        return _explanation(body[0])
    if isinstance(body, str) and body.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            return _explanation(json.loads(body))
    return str(body)


def _wait_asked(header: str, body: str) -> float | None:
    if delay := _RETRY_DELAY.search(body):
        return float(delay[1])
    try:
        if header.replace(".", "").isdecimal():
            return float(header)
        return max(0, (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds())
    except TypeError, ValueError:
        return None
