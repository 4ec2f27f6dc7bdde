"""MaMs, as in arXiv 2602.03619: three agents share a memory, a plan and a draft, and none sees an earlier turn.

Each of those and each chunk of results has a fixed share of the window, so no prompt grows with what is found.
"""

import re
from dataclasses import dataclass

from candidates.research.steps import (
    Notebook,
    Researched,
    Steps,
    Task,
    briefing,
    clipped,
    searches_in,
    without_searches,
    wording,
    words_for,
)
from pairmark.llm import tokens

_PLAN = re.compile(r"<plan>(.*?)(?:</plan>|\Z)", re.S | re.I)


@dataclass(frozen=True)
class Rooms:
    """In tokens. The fullest call holds the memory, a chunk and the draft, and returns the draft."""

    memory: int
    chunk: int
    draft: int
    plan: int

    @classmethod
    def of(cls, task: Task) -> Rooms:
        return cls(task.share(0.2, 4000), task.share(0.28, 8000), task.share(0.26, 12_000), task.share(0.1, 800))


@dataclass
class _State:
    memory: str = ""
    plan: str = ""
    draft: str = ""


def _direct(task: Task, book: Notebook, state: _State, turn: int) -> Steps[list[str]]:
    rules = wording("searcher", searches=task.searches, turn=turn, turns=task.turns)
    parts = [("request", task.query), ("known", state.memory), ("plan", state.plan), ("draft", state.draft)]
    reply = yield from book.ask("searcher", briefing([rules], parts))
    plan = found[1] if (found := _PLAN.search(reply)) else reply
    state.plan = clipped(without_searches(plan), Rooms.of(task).plan) or state.plan
    return searches_in(reply, task.searches) or ([] if book.numbers or turn > 1 else [task.query[:300]])


def _take_in(task: Task, book: Notebook, state: _State, chunk: str) -> Steps[None]:
    rooms, material = Rooms.of(task), [("request", task.query), ("memory", state.memory), ("passages", chunk)]
    rules = wording("state", words=words_for(rooms.memory))
    memory = yield from book.ask("memory", briefing([rules], material), is_vital=False)
    revising = [task.style, wording("reviser", words=words_for(rooms.draft)), wording("citing")]
    draft = yield from book.ask("reviser", briefing(revising, [*material, ("draft", state.draft)]), not state.draft)
    state.memory = clipped(memory, rooms.memory) or state.memory
    # A whole draft that is a chunk behind is better than one that breaks off.
    if draft and (tokens.estimate(draft) <= rooms.draft or not state.draft):
        state.draft = clipped(draft, rooms.draft)


def mams(task: Task) -> Steps[Researched]:
    book, state = Notebook(), _State()
    for turn in range(1, task.turns + 1):
        if not (searches := (yield from _direct(task, book, state, turn))):
            break
        found = []
        for words in searches:
            found += yield from book.search(words)
        for chunk in book.chunks(found, Rooms.of(task).chunk):
            yield from _take_in(task, book, state, chunk)
    return book.close(state.draft)
