"""Finding a quotation in a report's rendered text, whatever happened to its spacing, markup and citations."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from pairmark.markdown.rendering import Rendered

# Words and numbers, with a citation or an address matched first so that it is passed over.
_PIECE = re.compile(r"\[\^?\d{1,3}(?:[,_–-] ?\d{1,3}){0,20}\]|【\d{1,3}】|\]\(http[^)]{0,2000}+\)|([^\W_]+)")
CLOSE_ENOUGH = 88
SHORTEST_REPAIRED = 16
LONGEST_REPAIRED = 400
MOST_OCCURRENCES = 5000


@dataclass(frozen=True)
class Span:
    """Positions in code points, as Python counts them."""

    start: int
    end: int


def _fold(word: str) -> str:
    """Lower case, letter for letter, so that positions hold."""
    return word.replace("İ", "i").lower().replace("ς", "σ")


def letters(text: str) -> str:
    return _fold("".join(_PIECE.findall(text)))


class Finder:
    def __init__(self, report: Rendered) -> None:
        self.report = report

    @property
    def text(self) -> str:
        return self.report.text

    @cached_property
    def _index(self) -> tuple[str, list[int], list[int]]:
        """The text's letters alone, and where each word starts among them and in the text."""
        words = [match for match in _PIECE.finditer(self.text) if match[1]]
        offsets = [0, *accumulate(len(word[1]) for word in words)]
        return _fold("".join(word[1] for word in words)), offsets[:-1], [word.start() for word in words]

    def _span(self, start: int, end: int) -> Span:
        _letters, offsets, positions = self._index
        first, last = bisect_right(offsets, start) - 1, bisect_left(offsets, end) - 1
        return Span(positions[first] + start - offsets[first], positions[last] + end - offsets[last])

    def find(self, quote: str, near: int = 0, before: str = "") -> Span | None:
        """Of several occurrences, the one that follows the words `before`, then the one nearest to `near`."""
        if not quote.strip():
            return None
        if not (near or before) and (first := self.text.find(quote)) >= 0:
            return Span(first, first + len(quote))
        spans = [Span(at, at + len(quote)) for at in _occurrences(self.text, quote, near)]
        if not spans and (wanted := letters(quote)):
            spans = [self._span(at, at + len(wanted)) for at in _occurrences(self._index[0], wanted)]
        if len(spans) > 1 and (lead := letters(before)[-12:]):
            spans = [span for span in spans if self._follows(span, lead)] or spans
        return min(spans, key=lambda span: abs(span.start - near), default=None)

    def _follows(self, span: Span, lead: str) -> bool:
        return letters(self.text[max(0, span.start - 80) : span.start]).endswith(lead)

    def find_similar(self, quote: str) -> Span | None:
        """The passage that a slightly misquoted one was taken from."""
        from rapidfuzz.fuzz import partial_ratio_alignment

        wanted = letters(quote)
        if not SHORTEST_REPAIRED <= len(wanted) <= min(LONGEST_REPAIRED, len(self._index[0])):
            return None
        found = partial_ratio_alignment(wanted, self._index[0], score_cutoff=CLOSE_ENOUGH)
        return self._span(found.dest_start, found.dest_end) if found else None


def _occurrences(text: str, wanted: str, near: int = 0) -> list[int]:
    """Of a very common one, those from just before `near`."""
    found: list[int] = []
    at = text.find(wanted)
    if near and text.count(wanted, 0, near) > MOST_OCCURRENCES // 2:
        at = text.rfind(wanted, 0, near)
    while at >= 0 and len(found) < MOST_OCCURRENCES:
        found.append(at)
        at = text.find(wanted, at + 1)
    return found
