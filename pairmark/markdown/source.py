"""Repairs to a report's Markdown, so that it parses as its writer meant it to."""

import re
from collections import Counter

from pairmark.markdown.shelf import Shelf

_WRAPPED = re.compile(r"\A\s*(`{3,})(?:markdown|md)[ \t]*\n(.*)\n\1\s*\Z", re.S | re.I)
_FENCE = re.compile(r"[ \t>]{0,24}(?:(?:[-*+]|\d{1,3}[.)]) {1,4})?(`{3,}(?=[^`]*$)|~{3,})(.*)")
_ONLY_CITATIONS = re.compile(r"(?:\s|\[\d{1,3}\])*+")
_CODE_SPAN = re.compile(r"(?<![`\\])(`{1,3})(?!`)[^\n]{1,500}?(?<!`)\1(?!`)")
_INDENTED = re.compile(r"^((?![-*+•]\s|\d{1,9}[.)]\s|[\s<]).++\n\n++)( {4}.*+(?:\n++ {4}.*+)*+)", re.M)
_ATTRIBUTE = r"""\s++(?:[\w:-]++ ?= ?(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++)|open|border|nowrap)"""
_TAG = re.compile(
    rf"<(?<!\\<)(?:(/?)([A-Za-z][\w-]{{0,40}}+)(?:{_ATTRIBUTE})*+\s*+/?>(\s*+)|(?=[A-Za-z/!?])(?!https?://[^\s<>]+>))"
)
_CLOSING = re.compile(r"</(\w{1,10})>")
_INDENTED_TAG = re.compile(r"^[ \t]++(?=</?(?:t[rdh]|table|thead|tbody|caption|[uo]l|li|h\d|img)\b)", re.M)
_HTML_BLOCK_END = re.compile(
    r"^((?=<).*</(?:table|h\d|[uo]l|blockquote|pre)>|<(?:br|hr|img)\b[^<>]*+>) *+\n(?=[^<\n])", re.M
)
_BLOCK_WRAPPERS = {"p", "div", "center", "section", "article", "figure", "figcaption", "details", "summary"}
_WRAPPERS = _BLOCK_WRAPPERS | {"span", "font", "small", "big", "mark", "u", "ins", "cite", "html", "body", "tfoot"}
_NEVER_CLOSED = {"br", "hr", "img", "p", "li", "tr", "th", "td"}
_KEPT = {"a", "b", "i", "em", "strong", "sub", "sup", "br", "hr", "img", "del", "s", "code", "pre", "blockquote"}
_KEPT |= {"table", "thead", "tbody", "tr", "th", "td", "caption", "ul", "ol", "li", "h1", "h2", "h3", "h4", "h5", "h6"}
_LONE_TILDE = re.compile(r"~(?<![~\\]~)(?!~)")
_TIMES = re.compile(r"\*(?<=\d\*)(?=\d)")
_STARRED_NAME = re.compile(r"\*(?<=[A-Z]\*)(?=[/、），,)-])")
_OPENS_ITALICS = re.compile(r"\*(?<![A-Z*]\*)[^\s*]")
_RULE_UNDER_SENTENCE = re.compile(r"\n(?=-{3,} *$)(?<=[.。!！\]]\n)", re.M)
_BULLET = re.compile(r"\n([ \t]{0,12}+)[•●▪◦][ \t]*")
_ALERT = re.compile(r"(\n {0,8}> ?)\[!([A-Za-z]{3,12})\][-+]?")
_TASK = re.compile(r"(\n[ \t>]{0,24}+(?:[-*+]|\d{1,3}[.)]) )\[([ xX])\](?= )")
_TIGHT_HEADING = re.compile(r"\n(#{2,6}+)(?=[^\x00-\x7f])")
_DELIMITER_ROW = re.compile(r"([ \t>]*+)\|?(?:[ \t]*+:?-++:?[ \t]*+\|)++(?:[ \t]*+:?-++:?)?[ \t]*+")
_SPACED_TABLE = re.compile(r"^\|.*+\n\n\|[-:| ]++(?:\n\n\|.*+(?!\n\n?\|[-:| ]++$))++", re.M)
_PIPE = re.compile(r"(?<!\\)\|")
_DEEP = re.compile(r"\n(?![-* \t]++(?:\n|\Z))(?=(?:[ \t]*+(?:>|[-*+][ \t]|\d{1,9}[.)][ \t])){16})")
MOST_TAGS = 20_000
DEEPEST_TAG = 40
MOST_PIECES = 100_000
"""Of lines, table cells, bold marks or ampersands. The parser needs time and memory for each."""


def unwrap(text: str) -> str:
    """Some systems hand over the whole report inside a code fence."""
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return match[2] if (match := _WRAPPED.match(text)) else text


def shelve_code(text: str, shelf: Shelf) -> str:
    if "```" in text or "~~~" in text:
        text = _shelve_fences(text, shelf)
    if "\n\n    " in text:
        text = _INDENTED.sub(lambda match: match[1] + shelf.put(match[2]), text)
    if "`" not in text:
        return text

    def shelve_spans(line: str) -> str:
        pipe = r"\\|" if line.lstrip(" >").startswith("|") else "|"  # In a table, a bare pipe would end the cell.
        return _CODE_SPAN.sub(lambda match: shelf.put(_PIPE.sub(pipe, match[0])), line)

    return "\n".join(shelve_spans(line) if "`" in line else line for line in text.split("\n"))


def _shelve_fences(text: str, shelf: Shelf) -> str:
    lines: list[str] = []
    block: list[str] = []
    opening = ""
    for line in text.split("\n"):
        fence = _FENCE.match(line)
        if block:
            if fence and fence[1].startswith(opening) and _ONLY_CITATIONS.fullmatch(fence[2]):
                lines.append(shelf.put("\n".join([*block, line[: fence.end(1)]])))
                lines += [fence[2]] if fence[2].strip() else []
                block = []
            else:
                block.append(line)
        elif fence:
            block, opening = [line], fence[1]
        else:
            lines.append(line)
    return "\n".join([*lines, shelf.put("\n".join(block))] if block else lines)


def tame_html(text: str) -> str:
    """Keep formatting tags, drop mere wrappers, and show anything else, such as `List<String>`, as text."""
    if "<" not in text:
        return text
    if text.count("<") > MOST_TAGS:
        return text.replace("<", "&lt;")
    # A tag that nothing closes is one that the report speaks of.
    used = _NEVER_CLOSED | {name.lower() for name in _CLOSING.findall(text)}
    depths: Counter[str] = Counter()

    def tame(match: re.Match[str]) -> str:
        name = (match[2] or "").lower()
        if name in used and name in _BLOCK_WRAPPERS:
            return " " if text.startswith("|", text.rfind("\n", 0, match.start()) + 1) else "\n\n"
        if name in used and name in _WRAPPERS:
            return match[3]
        if name in used and name in _KEPT and (match[1] or depths.total() < DEEPEST_TAG):
            if name not in _NEVER_CLOSED:
                depths[name] = max(0, depths[name] + (-1 if match[1] else 1))
            return match[0]
        return "&lt;" + match[0][1:]

    text = _TAG.sub(tame, text)
    return _HTML_BLOCK_END.sub("\\1\n\n", _INDENTED_TAG.sub("", text)) if "<" in text else text


def _literal_star(match: re.Match[str]) -> str:
    """The stars of "A*/RRT*" are part of the names, unless italics are open."""
    before = match.string[max(0, match.start() - 300) : match.start()].rpartition("\n")[2]
    return "*" if _OPENS_ITALICS.search(before) else r"\*"


def repair(text: str) -> str:
    text = _STARRED_NAME.sub(_literal_star, _TIMES.sub(r"\\*", f"\n{text}"))
    if "[!" in text:
        text = _ALERT.sub(lambda alert: f"{alert[1]}**{alert[2].capitalize()}**", text)
    if "[ ] " in text or "[x] " in text or "[X] " in text:
        text = _TASK.sub(lambda task: task[1] + ("☐" if task[2] == " " else "☑"), text)
    if "~" in text:
        text = _LONE_TILDE.sub(r"\\~", text)  # "10~20 or 30~40" is two ranges, not struck-out text.
    if "\n---" in text:
        text = _RULE_UNDER_SENTENCE.sub("\n\n", text)
    if not text.isascii():
        text = _TIGHT_HEADING.sub("\n\\1 ", _BULLET.sub("\n\\1- ", text))
    if "|\n\n|" in text:
        text = _SPACED_TABLE.sub(lambda match: match[0].replace("\n\n", "\n"), text)
    return _square_tables(text) if "|" in text else text


def too_complex(text: str) -> bool:
    if len(text) > MOST_PIECES and max(map(text.count, ("**", "&", "\n"))) > MOST_PIECES:
        return True
    # The parser pads every row of a table to the width of its header.
    tables = [block.split("\n") for block in text.split("\n\n") if "|" in block] if "|" in text else []
    cells = sum(len(rows) * max(row.count("|") for row in rows) for rows in tables)
    return cells > MOST_PIECES


def unnested(text: str) -> str:
    """A line that opens 16 lists or quotations stays as it is written, behind a character that does not show."""
    return _DEEP.sub("\n\u2060", text)


def _cells(row: str) -> list[str]:
    row = row.lstrip(" \t>").rstrip().removeprefix("|").removesuffix("|")
    return _PIPE.split(row) if "\\" in row else row.split("|")


def _square_tables(text: str) -> str:
    """Widen a header to the longest row: the parser would drop the extra cells, or not see a table at all."""
    lines = text.split("\n")
    end = 0
    for at, line in enumerate(lines):
        if at <= end or "|" not in line or not (found := _DELIMITER_ROW.fullmatch(line)) or "|" not in lines[at - 1]:
            continue
        end, indent = at + 1, found[1]
        while end < len(lines) and "|" in lines[end]:
            end += 1
        header, rule = _cells(lines[at - 1]), _cells(line)
        width = max(len(_cells(row)) for row in [lines[at - 1], *lines[at + 1 : end]])
        if not len(header) == len(rule) == width:
            lines[at - 1] = f"{indent}|{'|'.join(header + [' '] * (width - len(header)))}|"
            lines[at] = f"{indent}|{'|'.join((rule + ['---'] * width)[:width])}|"
        if not indent:  # Without blank lines, a list above would swallow the table, and the table the text below.
            lines[at - 1] = f"\n{lines[at - 1]}"
            lines[end - 1] += "\n"
    return "\n".join(lines)
