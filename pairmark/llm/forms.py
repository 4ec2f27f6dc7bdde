"""The forms that a request can take, and finding one that a server accepts.

Servers differ in ways that nobody should have to configure. One that rejects a request bills nothing for it, so the
request is sent again in a plainer form, and the form that worked is remembered.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

from pairmark import ids
from pairmark.llm.catalog import Model
from pairmark.llm.failures import Rejected
from pairmark.llm.messages import Completion, Request

_ABOUT_THE_LIMIT = re.compile(
    r"max_completion_tokens|max_tokens.{0,40}(?:not |un)supported|unsupported.{0,40}max_tok", re.I
)
_ABOUT_THE_SHAPE = re.compile(r"response_format|output_config|schema|grammar", re.I)
_accepted: dict[str, Form] = {}


@dataclass(frozen=True)
class Form:
    limit: str = "max_tokens"
    """Reasoning models refuse this name, but DeepSeek and others ignore the newer one and would write past a budget."""
    shape: Literal["schema", "object", "words"] = "schema"
    marks_cache: bool = True

    def plainer(self, request: Request, complaint: str) -> Form | None:
        if self.limit == "max_tokens" and _ABOUT_THE_LIMIT.search(complaint):
            return replace(self, limit="max_completion_tokens")
        if request.shared and self.marks_cache and not _ABOUT_THE_SHAPE.search(complaint):
            return replace(self, marks_cache=False)
        if request.schema and self.shape != "words":
            return replace(self, shape="object" if self.shape == "schema" else "words")
        return None

    def messages(self, request: Request, cache_mark: dict[str, object] | None) -> list[dict[str, Any]]:
        *earlier, last = request.messages
        content: Any = last["content"]
        if request.schema and self.shape != "schema":
            fits = "" if request.shape_varies else f" that fits this schema: {json.dumps(request.schema)}"
            content += f"\n\nThe reply is json{fits}."
        if cache_mark and request.shared and self.marks_cache:
            opening, rest = content[: request.shared], content[request.shared :]
            content = [{"type": "text", "text": opening} | cache_mark, {"type": "text", "text": rest}]
        return [*earlier, last | {"content": content}]


def _first_form(model: Model, request: Request) -> Form:
    """Hosted providers put the schema before the prompt, where it would keep requests from sharing a cached opening."""
    is_hosted = model.vendor != "ollama" and (model.vendor != "compatible" or model.priced)
    return Form(shape="object") if request.shape_varies and is_hosted else Form()


def in_an_accepted_form(model: Model, request: Request, send: Callable[[Form], Completion]) -> Completion:
    """A server may take one schema and find another too large, so each has a form of its own."""
    first = _first_form(model, request)
    subject = ids.digest(model.base_url, model.model, request.schema, first)
    form = _accepted.get(subject, first)
    while True:
        try:
            completion = send(form)
        except Rejected as rejection:
            if not (plainer := form.plainer(request, str(rejection))):
                raise
            form = plainer
        else:
            _accepted[subject] = form
            return completion
