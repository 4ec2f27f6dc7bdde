"""Pieces of documents, of a size that a model can cite and an annotator can check."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from pairmark.llm import tokens

PASSAGE_TOKENS = 300
_ENDS = [
    re.compile(each) for each in (r"(?<=\n\n)", r"(?<=\n)", r"(?<=[.!?] )|(?<=[。！？；])", r"(?<= )", r"(?s)(?<=.)")
]
_OWN_MARKS = re.compile(r"\[\^?S?\d{1,3}\](?!\()|!\[[^\]\n]{0,300}\]\([^)\n]{0,2000}\)|^#{1,6} ", re.M)
_LINK = re.compile(r"\[([^\[\]\n]{0,300})\]\([^)\s]{0,2000}\)")


class Passage(NamedTuple):
    title: str
    url: str
    text: str


Finder = Callable[[str], list[Passage]]
"""The one interface of search: words in, and the best passages out."""


def grouped[Piece](pieces: Iterable[Piece], size: Callable[[Piece], float], room: float) -> Iterator[list[Piece]]:
    """Neighbours together, up to `room`. A piece that is larger stands alone."""
    group: list[Piece] = []
    used = 0.0
    for piece in pieces:
        if group and used + size(piece) > room:
            yield group
            group, used = [], 0
        group.append(piece)
        used += size(piece)
    if group:
        yield group


def cut(text: str, room: int, level: int = 0) -> Iterator[str]:
    """At paragraphs' ends, or inside a paragraph that is too long by itself. Joined, the pieces are the text."""
    if tokens.estimate(text) <= room or level == len(_ENDS):
        return iter([text])
    small = (piece for part in _ENDS[level].split(text) for piece in cut(part, room, level + 1))
    return map("".join, grouped(small, tokens.estimate, room))


def passages_of(title: str, url: str, text: str) -> list[Passage]:
    """Without heading marks, or the document's own citations and links, which a model would take for ours."""
    plain = _OWN_MARKS.sub("", _LINK.sub(r"\1", _OWN_MARKS.sub("", text.replace("\r\n", "\n"))))
    return [Passage(title, url, each.strip()) for each in cut(plain, PASSAGE_TOKENS) if each.strip()]
