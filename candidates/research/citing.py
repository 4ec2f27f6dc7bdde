"""Turning a model's marks into citations that all lead to a passage which it was shown."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import quote

from candidates.research.passages import Passage
from pairmark.markdown.changes import Changes
from pairmark.markdown.formulas import FormulaShelf
from pairmark.markdown.links import URL
from pairmark.markdown.references import lift_references

_ITEM = r"\^?S?\d{1,4}(?: ?[-–] ?S?\d{1,4})?"
_CITATION = re.compile(
    r"(?P<code>```.*?```|`[^`\n]+`|\$\$.*?\$\$)"
    rf"|(?P<space> ?)(?:[\[【](?P<marks>{_ITEM}(?:[,，;、] ?{_ITEM}){{0,20}})[\]】](?:\({URL}\))?"
    rf"|[(（](?P<round>S\d{{1,4}}(?:[,，;、] ?S\d{{1,4}}){{0,20}})[)）]"
    rf"|!?\[(?P<words>[^\[\]\n]{{0,300}})\]\((?P<linked>{URL})\)|<?(?P<bare>{URL})(?<![.,;:])>?)",
    re.S,
)
_NO_CITATION = re.compile(r"0\b.*|.*\b\d{4}\b.*")
"""An interval from 0, or a year."""
_OPENS_A_LINE = re.compile(r"^([ \t*-]{0,8})\[S(\d{1,3})\]", re.M)
_WRAPPER = re.compile(r"\A\s*<[a-z][\w-]{0,80}>[ \t]*\n|\n[ \t]*</[a-z][\w-]{0,80}>\s*\Z")
"""A small model copies the tags that fence off its material, which would tell of the workflow."""
_MARKUP = re.compile(r"[\[\]<>*`|\\]|https?://")


class Cited(NamedTuple):
    text: str
    sources: list[Passage]
    """In the order of their first use, which gives their numbers."""
    dropped: int
    """How many of the model's citations led nowhere."""

    @property
    def citations(self) -> list[dict[str, str]]:
        """As a report's extras hold them."""
        return [{"title": each.title, "url": each.url, "passage": each.text} for each in self.sources]


def _numbers(marks: str, letter: str) -> list[int]:
    """0 for one that lacks the letter, and so is not of our numbering."""
    found: list[int] = []
    for first, last in re.findall(r"(\d+)(?: ?[-–] ?S?(\d+))?", marks):
        found += range(int(first), min(int(last or first), int(first) + 20) + 1) if letter in marks else [0]
    return found


def _without_its_list(report: str) -> str:
    """A list of sources is recognised by its plain numbers, so a mark that opens a line is given one for the while."""
    body, _listed = lift_references(_OPENS_A_LINE.sub(r"\1[\2]\0", report), Changes(), FormulaShelf())
    return re.sub(r"\[(\d+)\]\0", r"[S\1]", body)


def _entry(number: int, source: Passage) -> str:
    title = " ".join(_MARKUP.sub(" ", source.title).split())[:200]
    return f"[{number}] {title} {quote(source.url, safe='%/:=&?~#+!$,;@')}".strip()


def with_sources(report: str, shown: Mapping[int, Passage], letter: str = "S") -> Cited:
    """`shown` are by the numbers that the model knew them under, after `letter`."""
    by_url = {passage.url: number for number, passage in reversed(list(shown.items()))}
    used: dict[int, int] = {}
    dropped = 0

    def renumbered(found: re.Match[str]) -> str:
        nonlocal dropped
        marks = found["marks"] or found["round"]
        if found["code"] or (marks and "S" not in marks and _NO_CITATION.fullmatch(marks)):
            return found[0]
        numbers = _numbers(marks, letter) if marks else [by_url.get(found["linked"] or found["bare"], 0)]
        known = [used.setdefault(each, len(used) + 1) for each in dict.fromkeys(numbers) if each in shown]
        dropped += len(set(numbers)) - len(known)
        kept = (found["words"] or "") + "".join(f"[{each}]" for each in known)
        return kept and found["space"] + kept

    text = _CITATION.sub(renumbered, _without_its_list(_WRAPPER.sub("", report))).strip()
    sources = [shown[number] for number in used]
    listed = "\n".join(_entry(number, source) for number, source in enumerate(sources, 1))
    return Cited(f"{text}\n\n## Sources\n\n{listed}" if listed else text, sources, dropped)
