"""Multi-hop paths through a knowledge graph, which is built only as far as a walk goes (arXiv 2602.03619)."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import BaseModel

from candidates.research.passages import Finder, Passage
from pairmark import ids
from pairmark.errors import Unusable
from pairmark.llm.asking import Question
from pairmark.llm.framing import framed, prompt
from pairmark.wire.research import Hop, Source
from rubrics.content import Words

MOST_LOOKS = 25
"""Sets of passages that one walk may have read, which bounds what one query can cost."""


class _Relation(BaseModel):
    subject: Words
    relation: Words
    object: Words
    passage: int


class Relations(BaseModel):
    relations: list[_Relation]


class Link(NamedTuple):
    """A stated relation, walked from `start` to `end`, which may be against its direction."""

    start: str
    end: str
    hop: Hop


Path = tuple[Link, ...]


def digest_of(path: Path) -> str:
    """The same for a path and its reverse."""
    return ids.digest(sorted(name.casefold() for name in (path[0].start, *(link.end for link in path))))


def relations_question(passages: Sequence[Passage]) -> Question[Relations]:
    numbered = "\n\n".join(f"[{at}] {each.title}\n{each.text}" for at, each in enumerate(passages, 1))
    return framed([prompt("graph_relations")], [("passages", numbered)], Relations)


def _is_same(one: str, other: str) -> bool:
    """ "Curie" is "Marie Curie"."""
    shorter, longer = sorted((f" {one.casefold()} ", f" {other.casefold()} "), key=len)
    return shorter in longer


@dataclass
class Walk:
    find: Finder
    extract: Callable[[Question[Relations]], Relations]
    chance: random.Random
    looks: int = 0

    def _links(self, passages: Sequence[Passage]) -> list[Link]:
        """Both ways, and only between names that their passage really holds."""
        self.looks += 1
        if not passages or self.looks > MOST_LOOKS:
            return []
        try:
            stated = self.extract(relations_question(passages)).relations
        except Unusable:
            return []
        links = []
        for each in (each for each in stated if 0 < each.passage <= len(passages)):
            title, url, text = passages[each.passage - 1]
            ends = (each.subject, each.object)
            if all(len(name) > 1 and name.casefold() in f"{title} {text}".casefold() for name in ends) and not _is_same(
                *ends
            ):
                source = Source(title=title, url=url, text=text)
                hop = Hop(subject=each.subject, relation=each.relation, object=each.object, source=source)
                links += [Link(*ends, hop), Link(*ends[::-1], hop)]
        return self.chance.sample(links, len(links))

    def _onward(self, path: Path, hops: int) -> Iterator[Path]:
        if len(path) == hops:
            yield path
            return
        if self.looks >= MOST_LOOKS:
            return
        here, names = path[-1].end, [path[0].start, *(link.end for link in path)]
        for link in self._links(self.find(here)):
            is_new = not any(_is_same(link.end, name) for name in names)
            # One source that stated two links would spare a search.
            if _is_same(link.start, here) and is_new and all(link.hop["source"] != each.hop["source"] for each in path):
                yield from self._onward((*path, link), hops)

    def paths(self, passages: Sequence[Passage], hops: int) -> Iterator[Path]:
        """That begin with something which these passages state, in a random order."""
        for link in self._links(passages):
            yield from self._onward((link,), hops)
