"""A PDF's letters as lines of Markdown. Lengths are in points."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import mode
from typing import Any, NamedTuple

Letter = dict[str, Any]
WIDEST_SPACE = 0.8
"""In letters' heights."""
_BETWEEN_HAN = re.compile("(?<=[\u2e80-\u9fff\uff00-\uffef]) (?=[\u2e80-\u9fff\uff00-\uffef])")
BROKEN = "\u00ad"
"""Stands for a hyphen at the end of a line, which may or may not belong to its word."""
_UNNAMED_LETTER = re.compile(r"\(cid:\d+\)")
_BOLD = re.compile("bold|black|heavy|cmbx|-medi", re.I)


class Box(NamedTuple):
    x0: float
    top: float
    x1: float
    bottom: float

    @classmethod
    def of(cls, *things: Letter) -> Box:
        sides = zip(cls._fields, (min, min, max, max), strict=True)
        return cls(*(furthest(thing[side] for thing in things) for side, furthest in sides))

    @property
    def area(self) -> float:
        return (self.x1 - self.x0) * (self.bottom - self.top)

    def holds(self, thing: Letter) -> bool:
        across, down = (thing["x0"] + thing["x1"]) / 2, (thing["top"] + thing["bottom"]) / 2
        return self.x0 <= across <= self.x1 and self.top <= down <= self.bottom

    def is_near(self, other: Box, gap: float) -> bool:
        return max(self.x0 - other.x1, other.x0 - self.x1, self.top - other.bottom, other.top - self.bottom) <= gap

    def joined(self, other: Box) -> Box:
        return Box.of(self._asdict(), other._asdict())


Links = list[tuple[Box, str]]


@dataclass
class Piece:
    """A line, or with no size a whole table or figure."""

    text: str
    box: Box
    size: float = 0
    bold: bool = False
    in_margin: bool = False


def lines_of(letters: Iterable[Letter]) -> Iterator[list[Letter]]:
    """In the order that they were drawn, which keeps columns apart."""
    lines: list[list[Letter]] = []
    for letter in letters:
        if not lines or min(letter["bottom"], lines[-1][-1]["bottom"]) - max(letter["top"], lines[-1][-1]["top"]) < 1:
            lines.append([])
        lines[-1].append(letter)
    return (sorted(line, key=lambda letter: round(letter["x0"])) for line in lines)


def parts_of(line: list[Letter]) -> Iterator[list[Letter]]:
    """Cut at each gap that is wider than a space can be."""
    cuts = [at for at in range(1, len(line)) if line[at]["x0"] - line[at - 1]["x1"] > WIDEST_SPACE * line[at]["size"]]
    return (line[start:end] for start, end in pairwise([0, *cuts, len(line)]))


def written(line: list[Letter], links: Links) -> Piece:
    seen = [letter for letter in line if letter["text"].strip()] or line
    size, floor = mode(round(each["size"], 1) for each in seen), mode(round(each["bottom"]) for each in seen)
    all_bold, box = all(_BOLD.search(each["fontname"]) for each in seen), Box.of(*seen)
    links = [link for link in links if link[0].is_near(box, 0)]

    def style(letter: Letter) -> tuple[str, bool, bool]:
        raised = letter["size"] < 0.9 * size and letter["bottom"] < floor - 0.2 * size
        bold = not all_bold and bool(_BOLD.search(letter["fontname"]))
        return next((url for area, url in links if area.holds(letter)), ""), raised, bold

    text, right = "", line[0]["x0"]
    for (url, raised, bold), letters in groupby(line, style):
        run = ""
        for letter in letters:
            run, right = run + " " * (letter["x0"] - right > 0.15 * size) + letter["text"], letter["x1"]
        if words := run.strip():
            marked = words.replace("<", "&lt;").replace("*", r"\*")
            marked = f"[{marked}](<{url}>)" if url else f"<sup>{marked}</sup>" if raised else marked
            run = run.replace(words, f"**{marked}**" if bold and not raised and re.search(r"\w", words) else marked)
        text += run
    text = _UNNAMED_LETTER.sub(lambda letter: "\ufffd" if letter.start() else "•", text)
    return Piece(_BETWEEN_HAN.sub("", " ".join(text.split())), box, size, all_bold)


def joined(one: str, other: str) -> str:
    """Two lines of one paragraph."""
    if (link := re.search(r"\](\(<[^<>]*>\))\Z", one)) and re.match(rf"\[[^\[\]]*\]{re.escape(link[1])}", other):
        words = one[: link.start()]
        return words + other[1:] if "://" in words.rpartition("[")[2] else joined(words, other[1:])
    if re.search(r"[a-z]-\Z", one) and other[:1].islower():
        return one[:-1] + BROKEN + other
    unbroken = re.search(r"(?:[\u2e80-\u9fff\uff00-\uffef]|\w[-‐]|://\S*[/_=.?&])\Z", one)
    return one + other if unbroken or not one else f"{one} {other}"
