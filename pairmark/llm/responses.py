"""One call to a server that speaks the Responses API, as research agents do."""

import time
from typing import Any
from urllib.parse import quote

from pairmark.errors import TryLater, UserError
from pairmark.llm.catalog import Model
from pairmark.llm.failures import Transient, Unanswered, quoted
from pairmark.llm.forms import Form
from pairmark.llm.messages import Completion, Ending, Request
from pairmark.llm.sources import Sources, sources_in
from pairmark.llm.transport import fetch
from pairmark.llm.usage import Usage
from pairmark.llm.vendors import vendor_at
from pairmark.translation import gettext as _

POLL_SECONDS = 5
_ENDINGS = {"completed": Ending.WHOLE, "max_output_tokens": Ending.CUT_OFF, "content_filter": Ending.REFUSED}


def _body(model: Model, request: Request, form: Form) -> dict[str, Any]:
    messages = form.messages(request, None)
    body = {
        "model": model.model,
        "input": messages[0]["content"] if len(messages) == 1 else messages,
    } | request.sampling
    if model.tools:
        body["tools"] = [{"type": each} for each in model.tools]
    if not model.is_an_agent:
        body["max_output_tokens"] = request.max_tokens
    elif vendor_at(model.base_url) == "openai":  # Which would close a connection that stayed open so long.
        body["background"] = True
    if request.schema and form.shape == "schema":
        body["text"] = {"format": {"type": "json_schema", "name": "reply", "strict": True, "schema": request.schema}}
    return body


def _finished(model: Model, reply: dict[str, Any]) -> dict[str, Any]:
    """A server that works in the background is asked until it is done. It is billed by then, whatever goes wrong."""
    deadline = time.monotonic() + model.timeout
    while reply.get("status") in ("queued", "in_progress"):
        if time.monotonic() > deadline:
            raise Unanswered(_("The model did not answer within %(seconds)g s.") % {"seconds": model.timeout})
        time.sleep(POLL_SECONDS)
        try:
            reply = fetch(model, model.base_url, f"/responses/{quote(reply['id'], safe='')}")
        except Transient, TryLater:
            continue
        except UserError as error:
            raise Unanswered(str(error)) from None
    return reply


def respond(model: Model, request: Request, form: Form) -> Completion:
    """The report is the last message. Earlier ones are the agent's remarks on the way."""
    reply = _finished(model, fetch(model, model.base_url, "/responses", _body(model, request, form)))
    counts = reply.get("usage") or {}
    cached = (counts.get("input_tokens_details") or {}).get("cached_tokens") or 0
    usage = Usage(counts.get("input_tokens") or 0, counts.get("output_tokens") or 0, cached)
    reason = (reply.get("incomplete_details") or {}).get("reason") or reply.get("status", "completed")
    if reply.get("error") or reason not in _ENDINGS:
        return Completion(quoted(model, reply.get("error") or reason), usage, Ending.BROKEN)
    messages = [each for each in reply["output"] if each.get("type") == "message"]
    text, placed = "", []
    for part in messages[-1]["content"] if messages else []:
        if part["type"] == "refusal":
            return Completion(part["refusal"], usage, Ending.REFUSED)
        placed += sources_in({}, part).moved(len(text)).annotations
        text += part["text"]
    return Completion(
        text, usage, _ENDINGS[reason], Sources(citations=sources_in(reply, {}).citations, annotations=placed)
    )
