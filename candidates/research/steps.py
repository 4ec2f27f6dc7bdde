"""What a workflow is given, what it asks for, and what it keeps on the way."""

import re
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from functools import cache
from string import Template
from typing import Any, NamedTuple, TypedDict

from candidates.research.citing import Cited, with_sources
from candidates.research.passages import Finder, Passage, cut, grouped
from pairmark.errors import Unusable
from pairmark.folders import assets_folder
from pairmark.llm import tokens
from pairmark.llm.fencing import Parts, fenced
from pairmark.llm.messages import Turn
from pairmark.translation import gettext as _

LONGEST_SEARCH = 300
LONGEST_TRACED = 6000
_SEARCH = re.compile(r"<search>((?:(?!<search>).)*?)</search>", re.S | re.I)


@cache
def _template(name: str) -> Template:
    return Template((assets_folder() / "templates" / "prompts" / f"research_{name}.txt").read_text("utf-8").strip())


def wording(name: str, **values: object) -> str:
    return _template(name).substitute(values)


@dataclass(frozen=True)
class Task:
    query: str
    style: str = field(default_factory=lambda: wording("style"))
    """What kind of report is wanted."""
    turns: int = 10
    searches: int = 5
    """In each turn."""
    window: int = 32_768
    """The tokens that the model can hold, with its reply."""

    def share(self, part: float, most: int) -> int:
        """Tokens, of what the instructions and the query leave. A tenth is kept back, as counts are estimates."""
        free = 0.9 * self.window - tokens.estimate(self.query + self.style) - 400
        if free < 500:
            raise Unusable(_("The model's context is too small for research on this query."))
        return min(most, int(free * part))


class Ask(NamedTuple):
    role: str
    messages: list[Turn]
    is_vital: bool = True
    """Otherwise a reply that cannot be used may be sent as an empty one."""


class Search(NamedTuple):
    words: str


class Traced(TypedDict):
    role: str
    text: str
    passages: list[int]


class Researched(NamedTuple):
    report: Cited
    trace: list[Traced]
    passages: dict[int, Passage]


type Steps[Result] = Generator[Ask | Search, Any, Result]
"""It is sent a string for each `Ask`, and a list of passages for each `Search`."""


def searches_in(reply: str, most: int) -> list[str]:
    asked = (" ".join(each.split())[:LONGEST_SEARCH] for each in _SEARCH.findall(reply))
    return list(dict.fromkeys(filter(None, asked)))[:most]


def without_searches(reply: str) -> str:
    return _SEARCH.sub("", reply).strip()


def words_for(room: int) -> int:
    """Few enough to fit so many tokens in Chinese too."""
    return room // 2


def clipped(text: str, room: int) -> str:
    return next(cut(text, room)).strip()


def briefing(instructions: Sequence[str], parts: Parts) -> list[Turn]:
    system = "\n\n".join([*instructions, wording("data")])
    return [
        {"role": "system", "content": system},
        {"role": "user", "content": fenced([each for each in parts if each[1]])},
    ]


class Notebook:
    """The passages that one piece of research has found, under their marks, and its trace."""

    def __init__(self) -> None:
        self.numbers: dict[Passage, int] = {}
        self.trace: list[Traced] = []

    def ask(self, role: str, messages: list[Turn], is_vital: bool = True) -> Steps[str]:
        reply: str = yield Ask(role, messages, is_vital)
        self.trace.append(Traced(role=role, text=reply[:LONGEST_TRACED], passages=[]))
        return reply

    def search(self, words: str) -> Steps[list[Passage]]:
        """Returns those that are new."""
        found = list(dict.fromkeys((yield Search(words))))
        new = [each for each in found if each not in self.numbers]
        numbers = [self.numbers.setdefault(each, len(self.numbers) + 1) for each in found]
        self.trace.append(Traced(role="search", text=words, passages=numbers))
        return new

    def chunks(self, passages: Sequence[Passage], room: int) -> list[str]:
        """Cut at paragraphs' ends. Each piece of a passage has its mark."""
        pieces = [
            f"[S{self.numbers[each]}] {each.title[:100]}\n{piece.strip()}"
            for each in passages
            for piece in cut(each.text, max(50, room - 90))
        ]
        return ["\n\n".join(group) for group in grouped(pieces, lambda piece: tokens.estimate(piece) + 1, room)]

    def close(self, report: str) -> Researched:
        passages = {number: passage for passage, number in self.numbers.items()}
        if not passages:
            raise Unusable(_("No search found anything for this query."))
        if not (cited := with_sources(report, passages)).text:
            raise Unusable(_("The model's reply was empty."))
        return Researched(cited, self.trace, passages)


def follow[Result](steps: Steps[Result], ask: Callable[[Ask], str], find: Finder) -> Result:
    answer: object = None
    while True:
        try:
            step = steps.send(answer)
        except StopIteration as end:
            return end.value
        answer = ask(step) if isinstance(step, Ask) else find(step.words)
