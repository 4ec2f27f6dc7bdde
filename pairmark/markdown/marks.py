"""Citations that are no part of Markdown: a tool's own marks, and sources that came beside the text."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote

from pairmark import ids
from pairmark.markdown.changes import Change, Changes

UNNAMED = "unnamed-"
"""How the label of a footnote begins, if it stands for a citation that names no source."""
LONGEST_PASSAGE = 4000
_SIGNS = ("\ue200", "oaicite", "citeturn", "<grok:", "[cite_start", "<cite ", "<citation", "<ref")
_ENTITY = re.compile('\ue200entity\ue202\\["[^"]{0,50}", ?"([^"]{0,200})"[^\ue200\ue201]{0,500}\ue201')
_MARK = re.compile(
    r" ?(?:\ue200(?:file)?cite([^\ue200\ue201]{0,500}+)\ue201|:contentReference\[oaicite:(\d+)\](?:\{index=\d+\})?"
    r"|(?:file)?cite((?:turn\d+[a-z]+\d+)+)|<grok:render\b[^<>]{0,300}citation[^<>]{0,300}>\s*<argument[^<>]{0,100}>"
    r"([^<>]{0,100})</argument>\s*</grok:render>"
    r"|<(?:cite|citation|ref) [^<>\"]{1,20}\"([^<>\"]{0,300})\"[^<>]{0,300}/>)"
)
_AROUND = re.compile(
    r"<(cite|citation|ref) [^<>\"]{1,20}\"([^<>\"]{0,500})\"[^<>]{0,300}>((?:(?!</?\1).){0,5000})</\1>", re.S
)
_NO_CITATION = re.compile(
    r" ?(?:\ue200[^\ue200\ue201]{0,500}+\ue201|<grok:render\b(?:(?!<grok:).){0,500}?</grok:render>)|\[cite_start\]",
    re.S,
)
_ID = re.compile(r"https?://[^\s,]+|turn\d+[a-z]+\d+|(?!L\d)[\w-]+")


class Cited(NamedTuple):
    """A source that came beside a report."""

    url: str
    title: str = ""
    end: int | None = None
    """Where in the text it is cited. Without that, it is the source of its number in the list."""
    passage: str = ""
    """The words of the source that are cited."""


def _cited(entry: object, placed: bool) -> Cited:
    if not isinstance(entry, dict):
        return Cited(str(entry or ""))
    entry = entry["url_citation"] if isinstance(entry.get("url_citation"), dict) else entry
    url, end = entry.get("url") or entry.get("link") or entry.get("source") or "", entry.get("end_index")
    place, passage = end if placed and isinstance(end, int) and url else None, str(entry.get("passage") or "")
    return Cited(str(url), str(entry.get("title") or ""), place, passage[:LONGEST_PASSAGE])


def cited_in(citations: object, annotations: object) -> tuple[Cited, ...]:
    """From a numbered list of addresses or of objects with one, and from annotations that say where each is cited."""
    listed = [_cited(each, placed=False) for each in citations] if isinstance(citations, list) else []
    placed = [_cited(each, placed=True) for each in annotations] if isinstance(annotations, list) else []
    by_number = [] if listed else [each for each in placed if each.url and not each.end]
    return (*listed, *(each._replace(end=None) for each in by_number), *(each for each in placed if each.end))


def _link(url: str) -> str:
    return f"[^]({quote(url, safe='%/:=&?~#+!$,;@')})"


def _footnotes(named: str) -> str:
    found = _ID.findall(named)[:20] or [""]
    return "".join(_link(each) if "://" in each else f"[^{UNNAMED}{ids.digest(each)[:8]}]" for each in found)


def mark_citations(text: str, changes: Changes) -> str:
    if not any(sign in text for sign in _SIGNS):
        return text

    def noted(mark: re.Match[str], replacement: str) -> str:
        changes[Change.CITATION].append(mark[0].strip())
        return replacement

    text = changes.replace(Change.DECORATION, _ENTITY, text, r"\1")
    text = _MARK.sub(lambda mark: noted(mark, _footnotes(mark[mark.lastindex or 0])), text)
    text = _AROUND.sub(lambda mark: noted(mark, mark[3].rstrip() + _footnotes(mark[2])), text)
    return changes.replace(Change.DECORATION, _NO_CITATION, text)


def cite_in_place(text: str, cited: Iterable[Cited]) -> str:
    """Call on the text as it came. Most such sources are links in it already."""
    pieces, done = [], 0
    for end, url in sorted({(each.end, each.url) for each in cited if each.end is not None}):
        if (
            done <= end <= len(text)
            and url.partition("?")[0].partition("#")[0] not in text[max(0, end - 3000) : end + 300]
        ):
            pieces += [text[done:end], _link(url)]
            done = end
    return "".join([*pieces, text[done:]])
