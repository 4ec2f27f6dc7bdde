"""What goes to a model and what comes back, whichever server it is on."""

import json
from dataclasses import dataclass, field
from enum import StrEnum

from pairmark.llm import tokens
from pairmark.llm.schemas import Schema
from pairmark.llm.sources import Sources
from pairmark.llm.usage import Usage

Turn = dict[str, str]
"""A message's `role` and `content`."""
TOKENS_AROUND = 50
"""Allowed for what a server's chat template adds."""


def as_said(text: str) -> list[Turn]:
    """A reply, as training sets hold one."""
    return [{"role": "assistant", "content": text}]


@dataclass(frozen=True)
class Request:
    messages: list[Turn]
    schema: Schema | None
    max_tokens: int
    temperature: float | None = None
    shared: int = 0
    """How many characters of the last message other requests begin with too, so that they are worth caching."""
    shape_varies: bool = False
    """Those others have other schemas."""

    @property
    def sampling(self) -> dict[str, object]:
        """Reasoning models refuse a temperature, so none is sent unless somebody asked for one."""
        return {} if self.temperature is None else {"temperature": self.temperature}

    @property
    def size(self) -> int:
        return sum(tokens.estimate(message["content"]) for message in self.messages)

    @property
    def most(self) -> Usage:
        """What it can be billed. A schema counts as input, and dense text takes up to twice the usual tokens."""
        schema = tokens.estimate(json.dumps(self.schema)) if self.schema else 0
        return Usage(2 * (self.size + schema) + TOKENS_AROUND, self.max_tokens)


class Ending(StrEnum):
    WHOLE = "whole"
    CUT_OFF = "cut off"
    REFUSED = "refused"
    BROKEN = "broken"
    """The server stopped it, for a cause of its own."""


@dataclass(frozen=True)
class Completion:
    text: str
    """The cause, if it was refused or broken."""
    usage: Usage
    ending: Ending = Ending.WHOLE
    sources: Sources = field(default_factory=Sources)
