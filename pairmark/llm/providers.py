"""One call to a model, on each kind of server. Retries and validation belong to `asking`."""

import json
from dataclasses import replace
from functools import cache, partial
from typing import Any

from pairmark import ids
from pairmark.errors import TryLater, UserError
from pairmark.llm import tokens
from pairmark.llm.catalog import Model
from pairmark.llm.failures import Transient, Unanswered, error_for, quoted
from pairmark.llm.forms import Form, in_an_accepted_form
from pairmark.llm.messages import Completion, Ending, Request
from pairmark.llm.responses import respond
from pairmark.llm.schemas import without_counts
from pairmark.llm.sources import sources_in
from pairmark.llm.transport import fetch, root_of
from pairmark.llm.usage import Usage
from pairmark.translation import gettext as _

_ENDINGS = {
    **dict.fromkeys(["stop", "end_turn", "stop_sequence", "eos", "eos_token"], Ending.WHOLE),
    **dict.fromkeys(["length", "max_tokens", "model_length", "model_context_window_exceeded"], Ending.CUT_OFF),
    **dict.fromkeys(["content_filter", "refusal"], Ending.REFUSED),
}
_CACHE_CONTROL: dict[str, object] = {"cache_control": {"type": "ephemeral"}}
_CACHE_BREAKPOINT: dict[str, object] = {"prompt_cache_breakpoint": {"mode": "explicit"}}
# Models configured as plain OpenAI-compatible that turned out to be Ollama's.
_found_ollama: set[Model] = set()


def complete(model: Model, request: Request) -> Completion:
    """Where a server counts no tokens, the usage is an estimate."""
    vendor = "ollama" if model in _found_ollama else model.vendor
    send = {"ollama": _ollama, "anthropic": _anthropic, "responses": respond}.get(vendor, _chat_completion)
    try:
        completion = in_an_accepted_form(model, request, partial(send, model, request))
    except AttributeError, IndexError, KeyError, TypeError, ValueError:
        raise Unanswered(_("The server's reply is not a chat completion. Check the model's address.")) from None
    if completion.usage.tokens_in:
        return completion
    return replace(completion, usage=Usage(request.size, tokens.estimate(completion.text)))


def _ended(text: str, usage: Usage, reason: str | None) -> Completion:
    """Only an ending that is known to be normal makes a whole reply."""
    ending = _ENDINGS.get(str(reason).lower().partition(":")[0], Ending.BROKEN)
    if ending == Ending.BROKEN:
        return Completion(reason or "no finish_reason", usage, ending)
    return Completion(text or (str(reason) if ending == Ending.REFUSED else ""), usage, ending)


def _text_in(content: str | list[dict[str, Any]]) -> str:
    return content if isinstance(content, str) else "".join(part["text"] for part in content if part["type"] == "text")


def _cache_mark(model: Model) -> dict[str, object] | None:
    """The other providers cache a repeated opening unasked."""
    if model.vendor in ("openai", "azure"):
        return _CACHE_BREAKPOINT
    return _CACHE_CONTROL if model.vendor == "openrouter" or "claude" in model.model.lower() else None


def _chat_body(model: Model, request: Request, form: Form) -> dict[str, Any]:
    mark = _cache_mark(model)
    body: dict[str, Any] = {"model": model.model, "messages": form.messages(request, mark)}
    if not model.is_an_agent:
        body[form.limit] = request.max_tokens
    if request.shared and form.marks_cache and mark is _CACHE_BREAKPOINT:
        body["prompt_cache_key"] = ids.digest(request.messages[-1]["content"][: request.shared])
    if request.schema and form.shape == "schema":
        described = {"name": "reply", "strict": True, "schema": request.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": described}
    elif request.schema and form.shape == "object":
        body["response_format"] = {"type": "json_object"}
    return body | request.sampling


def _chat_usage(counts: dict[str, Any]) -> Usage:
    sent, details = counts.get("prompt_tokens") or 0, counts.get("prompt_tokens_details") or {}
    # Gemini counts its thinking only in the total.
    written = max(counts.get("completion_tokens") or 0, (counts.get("total_tokens") or 0) - sent)
    cached = details.get("cached_tokens") or counts.get("prompt_cache_hit_tokens") or 0
    return Usage(sent, written, cached, details.get("cache_write_tokens") or 0)


def _chat_completion(model: Model, request: Request, form: Form) -> Completion:
    reply = fetch(model, model.base_url, "/chat/completions", _chat_body(model, request, form))
    usage, choice = _chat_usage(reply.get("usage") or {}), (reply.get("choices") or [{}])[0]
    if not (usage.total or reply.get("error") or choice):
        raise Transient(_("The reply does not come from a model's server. Check the model's address."))
    if error := reply.get("error") or choice.get("error"):
        if usage.total:
            return Completion(quoted(model, error), usage, Ending.BROKEN)
        code = str(error.get("code")) if isinstance(error, dict) else ""
        raise error_for(model, int(code) if code.isdecimal() else 500, json.dumps(error))
    if reply.get("system_fingerprint") == "fp_ollama" and _speaks_ollama(model):
        _found_ollama.add(model)
        return Completion("Ollama's /v1 cuts long prompts in silence, so its own API is used.", usage, Ending.BROKEN)
    message = choice.get("message") or {}  # Gemini sends none if it thought until its room ran out.
    if refusal := message.get("refusal"):
        return Completion(refusal, usage, Ending.REFUSED)
    ended = _ended(_text_in(message.get("content") or ""), usage, choice.get("finish_reason"))
    return replace(ended, sources=sources_in(reply, message))


@cache
def _ollama_context(model: Model) -> int:
    info = fetch(model, root_of(model), "/api/show", {"model": model.model}).get("model_info") or {}
    trained = next((value for key, value in info.items() if key.endswith(".context_length")), 8192)
    return min(trained, 32768)  # Ollama reserves memory for the whole window.


def window_of(model: Model) -> int | None:
    """If it is configured, or the server says."""
    return model.context_tokens or (_ollama_context(model) if model.vendor == "ollama" else None)


def _speaks_ollama(model: Model) -> bool:
    """A gateway in front of Ollama passes on its fingerprint, but not its own API."""
    try:
        _ollama_context(model)
    except Transient, TryLater:
        raise
    except UserError:
        return False
    return True


def _ollama(model: Model, request: Request, form: Form) -> Completion:
    options = {"num_ctx": model.context_tokens or _ollama_context(model), "num_predict": request.max_tokens}
    body = {
        "model": model.model,
        "messages": form.messages(request, None),
        "format": request.schema if form.shape == "schema" else None,
        "options": options | request.sampling,
    }
    reply = fetch(model, root_of(model), "/api/chat", body | {"stream": False, "truncate": False, "shift": False})
    usage = Usage(reply.get("prompt_eval_count", 0), reply.get("eval_count", 0))
    return _ended(reply["message"]["content"], usage, reply.get("done_reason"))


def _anthropic(model: Model, request: Request, form: Form) -> Completion:
    messages = form.messages(request, _CACHE_CONTROL)
    body = {"model": model.model, "max_tokens": request.max_tokens, "messages": messages} | request.sampling
    if messages[0]["role"] == "system":
        body["system"] = messages.pop(0)["content"]
    if request.schema and form.shape == "schema":
        body["output_config"] = {"format": {"type": "json_schema", "schema": without_counts(request.schema)}}
    reply = fetch(model, root_of(model), "/v1/messages", body)
    counts = reply["usage"]
    read, written = (counts.get(f"cache_{how}_input_tokens") or 0 for how in ("read", "creation"))
    usage = Usage(counts["input_tokens"] + read + written, counts["output_tokens"], read, written)
    return _ended(_text_in(reply["content"]), usage, reply.get("stop_reason"))
