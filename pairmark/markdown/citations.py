"""Every style of citation in one house style: a bracketed number after the punctuation, with no space before it.

This works on sanitised HTML, whose tags have one spelling. A citation is first reduced to a token, then runs of
tokens are placed and written out together.
"""

import html
import re
from collections.abc import Callable

from pairmark.markdown.changes import Change, Changes
from pairmark.markdown.links import URL, site_of
from pairmark.markdown.marks import UNNAMED
from pairmark.markdown.references import Source, Sources
from pairmark.markdown.tags import TAG
from pairmark.text import HAN

_TOKEN = "\ue000\\d+\ue001"
_ANCHOR = r'<a(?: href="([^"]*)")?>((?:[^<]++|<(?!/?a\b))*+)</a>'
_LINKS = re.compile(_ANCHOR)
_ASIDE = re.compile(
    r'[(（](?:(?i:sources?|see|来源|参见)[:：]? ?)?(?:(?:<a href="http[^"]*">(?:[^<]++|<(?!/?a\b))*+</a>|'
    rf"{URL})[ ,;，；、]*+)++[)）]"
)
_ASIDE_OR_LINK = re.compile(f"{_ASIDE.pattern}|{_ANCHOR}")
_STRAY_ANCHOR = re.compile(r"</?a\b[^>]*>")
_TAKEN = re.compile(r"[\[【]\^?(\d{1,3})[\]】]|>\(?(\d{1,3})\)?</a>")
_ASIDE_PART = re.compile(rf"{_ANCHOR}|({URL})")
# A site's name is a word of the sentence in "book at [a.org]" and in "[a.org] is cheap".
_LEADS_IN = re.compile(r"(?:\b(?:at|on|from|via|to|is|see|visit|use|and|or|like|as|by)|[在是如和])[: ]*\Z", re.I)
_GOES_ON = re.compile(rf" [a-z]| ?[{HAN}]|['’:：]")
_NUMBERED = re.compile(r"[\[(（【^ ]{0,3}(\d{1,3})[\])）】 ]{0,3}")
_LABELLED = re.compile(r"(?:citation|cite|source|ref|来源)(?:[:：] ?|\Z)", re.I)
_NUMBERS = r"\d{1,3}(?: ?[,，、;–-] ?\^?\d{1,3}){0,40}"
_BRACKETED = re.compile(
    rf"[\[【](?:\^(?P<note>[\w-]{{1,30}}?)\^?|(?P<word>(?i:cite|citation|source|ref|web|doc|来源)[:：_ ]{{0,2}})?"
    rf"(?P<numbers>{_NUMBERS})(?P<dagger>(?::\d+)?†[^\]】]{{0,100}})?)[\]】]"
)
_INTERVAL = re.compile(
    r"(?:\b(?:interval|range|scale|in|within|on|over|to|of|is|CI|IQR|[A-Za-z])|[∈=~⊂]|区间|范围|[为在是])\s?\Z"
)
_INDEXED = re.compile(r"(?<![\w'’/.&-])(?<!\d )[a-z]\Z")
_RAISED = re.compile(rf"(?:(?<=[a-z]{{4}})|(?<=[.,。，{HAN}])(?<![米里]))[⁰¹²³⁴⁵⁶⁷⁸⁹]{{1,3}}")
_LOWERED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_SUPERSCRIPT = re.compile(rf"<sup>({_NUMBERS})</sup>")
_QUANTITY = re.compile(r"(?:[\d)]|(?<![A-Za-z])[A-Za-z]{1,2}|米)\Z")
_GLUED = re.compile(
    r"(?=[\d ])(?:"
    r"(?:(?<=[a-z]{2}\.)|(?<=[A-Z]{2}\.)|(?<=[)%”\">]\.)|(?<=\b(?:19|20)\d\d\.)|(?<=\.[”\"])|(?<=。))"
    r"(?<!\bNo\.)(?<!Fig\.)(?<!Vol\.)(?<!Art\.)(?<!\bpp\.)"
    rf"(\d{{1,3}}(?:, ?\d{{1,3}})*)(?=<|$| [A-Z{HAN}“\"(])"
    rf"|(?<=[{HAN}）”])(?<![为是达至到约于第了]) (\d{{1,3}})(?=。))",
    re.M,
)
_WRAPPED = re.compile(
    rf"<sup>((?:{_TOKEN}[ ,]?)++)</sup>|[\[(（]((?:{_TOKEN}[ ,，;]{{0,2}})++)[\])）]|\^((?:{_TOKEN})++)\^?"
)
_RUN = re.compile(rf"(\ue000\d+\ue001(?:[ ,，、]{{0,2}}{_TOKEN})*+)([.,;:!?。，；：！？](?![\w.])|[。，；：！？])?")
_CODE = re.compile(r"(<code>.*?</code>|<pre>.*?</pre>)", re.S)
_DIGITS = re.compile(r"\d+")


def _token(number: int) -> str:
    return f"\ue000{number}\ue001"


class _Citer:
    def __init__(self, sources: Sources, changes: Changes) -> None:
        self.sources, self.changes = sources, changes
        self.listed = frozenset(sources.by_number)

    def noted(self, match: re.Match[str], tokens: str) -> str:
        self.changes[Change.CITATION].append(match[0])
        return tokens

    def link(self, url: str, label: str, before: str = "", after: str = "") -> tuple[Source, str]:
        """The link's source, and its words if they say something that a citation does not."""
        url, words = html.unescape(url), html.unescape(TAG.sub("", label) if "<" in label else label).strip()
        if numbered := _NUMBERED.fullmatch(words):
            return self.sources.at(url, label=numbered[1]), ""
        if labelled := _LABELLED.match(words):
            return self.sources.at(url, words[labelled.end() :]), ""
        if words.startswith(("http://", "https://")) or not words.strip("^†↗🔗"):
            words = ""
        elif " " not in words and not _GOES_ON.match(after):
            site, name = site_of(url), words.removeprefix("www.").partition("+")[0]
            ends_sentence = not before or before.rstrip().endswith((".", "。", "</a>"))
            if (name == site and not _LEADS_IN.search(before)) or (ends_sentence and name in site.split(".")):
                words = ""
        return self.sources.at(url, words), words

    def aside(self, match: re.Match[str]) -> str:
        tokens = ""
        for href, label, bare in _ASIDE_PART.findall(match[0][1:-1]):
            source, words = self.link(href or bare, label)
            source.also_called(words)
            tokens += _token(source.number)
        return self.noted(match, tokens)

    def anchor(self, match: re.Match[str]) -> str:
        if match[0][0] != "<":
            return self.aside(match)
        if not (match[1] or "").startswith(("http://", "https://")):
            return f"[{number[1]}]" if (number := _NUMBERED.fullmatch(match[2])) else match[2]
        text, (start, end) = match.string, match.span()
        source, words = self.link(match[1], match[2], text[max(0, start - 8) : start], text[end : end + 2])
        return self.noted(match, (match[2] if words else "") + _token(source.number))

    def bracketed(self, match: re.Match[str]) -> str:
        if label := match["note"]:
            source = self.sources.by_label.get(label)
            if not source and not re.fullmatch(rf"\d{{1,3}}(?:[-_]\d{{1,3}})?|{UNNAMED}\w+", label):
                return match[0]
            number = int(label) if label.isdecimal() and not source else 0
            return self.noted(match, _token(number or (source or self.sources.add(label, "", "")).number))
        numbers, at = _expand(match["numbers"]), match.start()
        if not numbers:
            return match[0]
        if len(numbers) > 1 and not match["word"] and not match["dagger"]:
            unknown = self.listed and not self.listed.issuperset(numbers)
            is_pair = len(_DIGITS.findall(match["numbers"])) == 2
            if unknown or (is_pair and _INTERVAL.search(match.string, max(0, at - 12), at)):
                return match[0]
        elif at and "a" <= match.string[at - 1] <= "z" and _INDEXED.search(match.string, at - 1, at):
            return match[0]
        return self.noted(match, "".join(map(_token, numbers)))

    def bare(self, match: re.Match[str]) -> str:
        numbers = _expand(match[match.lastindex or 0].translate(_LOWERED))
        if not numbers or not self.listed.issuperset(numbers):
            return match[0]
        return self.noted(match, "".join(map(_token, numbers)))

    def superscript(self, match: re.Match[str]) -> str:
        exponent = _QUANTITY.search(match.string, max(0, match.start() - 3), match.start())
        return match[0] if exponent else self.bare(match)

    def write(self, text: str) -> str:
        parts = _RUN.split(text)
        for at in range(1, len(parts), 3):
            parts[at - 1] = parts[at - 1].rstrip(" ")
            parts[at], parts[at + 1] = parts[at + 1] or "", _marks(parts[at])
        return "".join(parts)


def _marks(run: str) -> str:
    numbers = dict.fromkeys(_DIGITS.findall(run))
    return "".join(f'<a class="cite" data-source="{number}">[{number}]</a>' for number in numbers)


def _expand(numbers: str) -> list[int]:
    """The numbers of a list such as `1, 3-5`, or none if it cannot be a citation."""
    if numbers.isdecimal():
        return [int(numbers)] if int(numbers) else []
    found: list[int] = []
    for first, last in re.findall(r"(\d+)(?: ?[–-] ?\^?(\d+))?", numbers):
        if not 0 < int(first) <= int(last or first) <= int(first) + 20:
            return []
        found += range(int(first), int(last or first) + 1)
    return found


def restyle(markup: str, sources: Sources, changes: Changes) -> str:
    citer = _Citer(sources, changes)
    if ("<a" in markup or UNNAMED in markup) and not citer.listed and ("[" in markup or "【" in markup):
        # A link must not take a number that the report already uses for something else.
        sources.highest = max((int(plain or linked) for plain, linked in _TAKEN.findall(markup)), default=0)
    if "http" in markup and _ASIDE.search(markup):
        markup = _outside_code(markup, _ASIDE_OR_LINK, citer.anchor)
    if "<a" in markup:
        # One link can hold another by way of a table. No attribute may be left for the next steps to write into.
        markup = _STRAY_ANCHOR.sub("", _LINKS.sub(citer.anchor, markup))
    if "[" in markup or "【" in markup:
        markup = _outside_code(markup, _BRACKETED, citer.bracketed)
    if citer.listed and "<sup>" in markup:
        markup = _SUPERSCRIPT.sub(citer.superscript, markup)
    if citer.listed and "¹" in markup:
        markup = _outside_code(markup, _RAISED, citer.bare)
    # Bare digits are taken for citations only in a report that lists sources and hardly cites them any other way.
    cited = markup.count("\ue000")
    if citer.listed and cited < 5 and cited < len(_GLUED.findall(markup)):
        markup = _outside_code(markup, _GLUED, citer.bare)
    if "\ue000" not in markup:
        return markup
    for _layer in range(2):
        if any(f"{opening}\ue000" in markup for opening in ">[(（^"):
            markup = _WRAPPED.sub(lambda match: match[match.lastindex or 0].rstrip(" ,，;"), markup)
    return citer.write(markup)


def _outside_code(markup: str, pattern: re.Pattern[str], change: Callable[[re.Match[str]], str]) -> str:
    parts = _CODE.split(markup) if "<code>" in markup or "<pre>" in markup else [markup]
    parts[::2] = [pattern.sub(change, part) for part in parts[::2]]
    return "".join(parts)
