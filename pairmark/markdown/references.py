"""Lifting a report's reference list, in whatever layout, into one list of sources."""

import html
import re
from dataclasses import dataclass, field

from pairmark.markdown.changes import Change, Changes
from pairmark.markdown.formulas import FormulaShelf, shelve_formulas
from pairmark.markdown.links import URL, site_of

_PLAINLY_ELSEWHERE = (
    r"références(?: bibliographiques)?|bibliographie|sources citées|refer[eê]ncias(?: bibliográficas)?|bibliograf[ií]a"
    r"|(?:obras|fuentes|fontes) (?:citadas|consultadas)|riferimenti(?: bibliografici)?"
    r"|literatur(?:verzeichnis)?|referenzen"
    r"|quellen(?:verzeichnis|angaben)|список (?:\w+ )?(?:литературы|источников)|литература|ссылки"
    r"|(?:قائمة |المصادر و)?المراجع|संदर्भ(?: सूची)?|referensi|daftar pustaka"
    r"|tài liệu tham khảo|kaynakça|참고 ?(?:문헌|자료)"
    r"|參考(?:文獻|資料)|参考資料|তথ্যসূত্র"
)
_PASSAGE = re.compile(r'<span data-passage="[^"]*"></span>')
_TITLES = (
    r"(?:(?:key|main|selected|primary|full|cited|data|list of) )?"
    r"(?:sources?|references?|citations?|bibliography|works cited|footnotes|endnotes)"
    r"(?: (?:cited|list|used|consulted)| (?:and|&) [\w ]{3,20})?"
    r"|(?:主要|相关|核心|权威|重要|部分)?(?:(?:参考|引用)(?:文献|资料|来源|链接|的著作)?|(?:资料|数据|信息|文献)?来源)"
    r"(?:列表|清单|[与及和/]\w{2,8})?"
    rf"|{_PLAINLY_ELSEWHERE}|fuentes|fontes|fonti|quellen|источники|المصادر|स्रोत|sumber|nguồn"
    rf"|kaynaklar|出典|情報源|출처"
    r"|資料來源|bronnen|źródła"
)
_HEADING = re.compile(
    rf"(\n[ #*_]{{0,14}}+(?:[\d一二三四五六七八九十]{{1,3}}[.、．] ?|[^\w\s\[-]{{1,2}} ?)?(?:{_TITLES})"
    r"(?: ?[(（/][^\n]{1,30})?[ *_:：]{0,8}+(?=\n))",
    re.I,
)
_ANY_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]")
_ENTRY = re.compile(
    r"[ \t]{0,8}(?P<bullet>[-*+•][ \t]{1,4})?\**"
    r"(?:\\?[\[【]{1,2}\^?(?P<label>\d{1,3}(?:[-_]\d{1,3})?)\\?[\]】]{1,2}(?!\()|\[(?P<linked>\d{1,3})\](?=\()"
    r"|[(（]?(?P<number>\d{1,3})(?:\\?[.．](?!\d)|[)）、]))?(?:\*\*(?=\s))?"
)
_DEFINITION = re.compile(r"^ {0,3}\[(?:\^([\w-]{1,30})\]:|(\d{1,3})\]:(?= *<?http))(.*(?:\n {4}\S.*)*)", re.M)
_LINK = re.compile(rf"\[((?:[^\[\]]++|\[[^\[\]]{{0,300}}+\]){{0,20}}+)\]\(<?({URL})[^()]{{0,300}}+\)")
_BY_NUMBER = re.compile(r"\[(?![\d^])([^\[\]\n]{1,300}+)\]\[(\d{1,3})\]")
_URL = re.compile(f"({URL})")
_MARKUP = re.compile(r"\*+|\\(?=[^\w\s]|_)|\(\s*\)|（\s*）|<>|\[ ?\]|</?(?:a|b|i|em|strong|br|sup)\b[^<>]{0,300}>")
_ACCESSED = re.compile(r"[,，] ?(?:accessed (?:on )?\w+ \d\d?, |访问时间为 ?\w+ \d\d?, )\d{4}")
_EDGES = " \t-–—:：,，;|"
_PLAINLY_REFERENCES = re.compile(f"reference|cit|biblio|notes|参考|引用|{_PLAINLY_ELSEWHERE}", re.I)
_AUTHOR_YEAR = re.compile(r"[(（](?:19|20)\d\d[a-z]?[),）]|https?://")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_GROUP = re.compile(r"#{1,6} +(.{1,60})|\*\*([^*]{1,60})\*\*[:：]? *")
_TABLE = re.compile(r"^\|.*+\n\|[-:| ]++\n((?:\|(?=.*http).*+(?:\n|\Z))++)(?!\|)", re.M)
LONGEST_ENTRY = 4000


@dataclass
class Source:
    number: int
    title: str
    url: str
    passage: str = ""

    def also_called(self, words: str) -> None:
        if words not in self.title and len(self.title) < LONGEST_ENTRY:
            self.title = f"{self.title} · {words}" if self.title else words


class Sources:
    """A source keeps the number that the report gave it; those without one are numbered after the rest."""

    def __init__(self) -> None:
        self.by_label: dict[str, Source] = {}
        self.by_url: dict[str, Source] = {}
        self.by_number: dict[int, Source] = {}
        self.highest = 0

    def add(self, label: str, title: str, url: str) -> Source:
        free = label.isdecimal() and int(label) not in self.by_number
        source = Source(int(label) if free else self.highest + 1, title, url)
        self.highest = max(self.highest, source.number)
        self.by_number[source.number] = source
        self.by_label.setdefault(label, source)
        self.by_url.setdefault(url, source)
        return source

    def at(self, url: str, title: str = "", label: str = "") -> Source:
        listed = self.by_label.get(label) if label else None
        if listed and listed.url in ("", url):
            listed.url = url
            return listed
        return self.by_url.get(url) or self.add(label, title, url)

    def as_html(self, maths: FormulaShelf) -> str:
        return f'<ol class="sources">{"".join(_item(self.by_number[n], maths) for n in sorted(self.by_number))}</ol>'


def _item(source: Source, maths: FormulaShelf) -> str:
    link = ""
    if source.url:
        site = html.escape(site_of(source.url))
        link = f' <a href="{html.escape(source.url)}" target="_blank" rel="noopener noreferrer">{site}</a>'
    # In an attribute, so that it shows only at a citation, and a report with passages looks like any other.
    passage = f'<span data-passage="{html.escape(source.passage)}"></span>' if source.passage else ""
    return f'<li value="{source.number}">{maths.restore(html.escape(source.title))}{link}{passage}</li>\n'


def _in_place_of(address: re.Match[str]) -> str:
    """Nothing, unless that would leave a hole in a sentence, as in "See … for the data"."""
    before, after = address.string[: address.start()], address.string[address.end() :]
    is_inside = re.search(r"[a-z] <?\Z", before[-3:]) and re.match(r">? [a-z]+ ", after)
    return site_of(address[0]) if is_inside else ""


def _title_and_url(entry: str) -> tuple[str, str]:
    """The first address is the source's link. Any further ones stay in its title."""
    linked = _LINK.search(entry) if "](" in entry else None
    found = linked[2] if linked else bare[0] if (bare := _URL.search(entry)) else ""
    url = found.rstrip(".,;:")
    if linked:
        entry = _LINK.sub(lambda link: link[1] if link[2] == found else f"{link[1]} {link[2]}", entry)
    if "\\" in entry:
        entry, url = entry.replace("\\_", "_"), re.sub(r"\\(?=\W|_)", "", url)
    if url:
        entry = _URL.sub(lambda match: _in_place_of(match) if match[0].rstrip(".,;:") == url else match[0], entry)
    if "accessed" in entry or "访问时间" in entry:
        entry = _ACCESSED.sub("", entry)
    title = " ".join(html.unescape(_MARKUP.sub("", entry)).split()).removesuffix(" .").strip(_EDGES)
    return title[1:-1] if title.count('"') == 2 and title[0] == title[-1] == '"' else title, url.replace("&amp;", "&")


def _lift_definitions(text: str, maths: FormulaShelf) -> tuple[str, list[tuple[str, str]]]:
    """Footnotes, and the numbered addresses of links written as `[words][1]`."""
    entries: list[tuple[str, str]] = []
    urls: dict[str, str] = {}

    def lift(match: re.Match[str]) -> str:
        entries.append((match[1] or match[2], match[3]))
        if match[2]:
            urls[match[2]] = _title_and_url(match[3])[1][:500]
        return ""

    text = _DEFINITION.sub(lift, text)
    if urls:
        text = _BY_NUMBER.sub(lambda link: f"[{link[1]}]({urls[link[2]]})" if link[2] in urls else link[0], text, 5000)
    return text, [(label, shelve_formulas(entry, maths)) for label, entry in entries]


def lift_references(text: str, changes: Changes, maths: FormulaShelf) -> tuple[str, Sources]:
    text, defined = _lift_definitions(text, maths) if "]:" in text else (text, [])
    head, *sections = _HEADING.split(f"\n{text}\n")
    kept, lists = [head], [defined]
    for at, (heading, section) in enumerate(zip(sections[::2], sections[1::2], strict=True), 1):
        found, rest = _lift_section(heading, section, is_last=at * 2 == len(sections))
        if found or not section.strip():
            changes[Change.REFERENCES].append(heading.strip())
            lists.append(found)
            kept.append("\n\n" + rest)
        else:
            kept += [heading, section]
    text = "".join(kept)
    # Where two lists use the same numbers, the citations mean the longer one.
    entries = [entry for found in sorted(lists, key=len, reverse=True) for entry in found]
    if not entries:
        text, entries = _lift_unheaded(text)
    sources = Sources()
    for label, entry in sorted(entries, key=lambda entry: not entry[0].isdecimal()):
        title, url = _title_and_url(entry)
        sources.add(label, "" if title == label else title, url)
    return text, sources


@dataclass
class _Run:
    """Entries with no prose between them, and the line of prose or the subheading that comes before."""

    lead: str = ""
    lines: list[str] = field(default_factory=list)
    entries: list[tuple[str, str]] = field(default_factory=list)
    bracketed: bool = False

    def cites(self, dates_count: bool) -> bool:
        cited = sum(
            "http" in entry or "www." in entry or bool(dates_count and _YEAR.search(entry)) for _, entry in self.entries
        )
        return self.bracketed or cited * 2 > len(self.entries)


def _table_as_list(table: re.Match[str]) -> str:
    rows = [[cell.strip() for cell in row.strip("| ").split("|")] for row in table[1].splitlines()]
    return "".join(
        f"[{number}] {', '.join(row[1:])}\n" if (number := row[0].strip("[]")).isdecimal() else f"- {', '.join(row)}\n"
        for row in rows
    )


def _runs(lines: list[str], level: int, plainly: bool) -> tuple[list[_Run], list[str]]:
    """The runs up to the next heading of this level, and the lines from there on."""
    runs, continues, labelled = [_Run()], False, False
    for at, line in enumerate(lines):
        heading, start, run = _ANY_HEADING.match(line), _ENTRY.match(line), runs[-1]
        assert start
        label = start["label"] or start["linked"] or start["number"] or ""
        if heading and len(heading[1]) <= level:
            return runs, lines[at:]
        last = run.entries[-1][1] if continues else ""
        if not line.strip(" -*_"):
            continues = False
        elif continues and not label and not heading and len(last) < LONGEST_ENTRY and (
            line[0] in " \t" or (line.startswith("http") and "http" not in last)
        ):  # fmt: skip
            run.entries[-1] = (run.entries[-1][0], f"{last} {line[start.end() :]}")
        elif label or start["bullet"] or line.startswith(("http", "[")) or (
            plainly and not labelled and line[0] not in "#|" and _AUTHOR_YEAR.search(line)
        ):  # fmt: skip
            run.entries.append((label, line[start.start("linked") - 1 if start["linked"] else start.end() :]))
            continues, labelled = True, labelled or bool(label)
            run.bracketed |= bool(start["label"])
        else:
            continues = False
            runs.append(_Run(lead=line))
            continue
        run.lines.append(line)
    return runs, []


def _lift_section(heading: str, section: str, is_last: bool) -> tuple[list[tuple[str, str]], str]:
    """The entries under a reference heading, and what is left. Prose among them stays in the report."""
    plainly = bool(_PLAINLY_REFERENCES.search(heading))
    lines = (_TABLE.sub(_table_as_list, section) if "\n|" in section else section).split("\n")
    runs, after = _runs(lines, heading.count("#") or 6, plainly)
    is_last = is_last and not after
    entries: list[tuple[str, str]] = []
    rest: list[str] = []
    for run in runs:
        # Under "Sources" or "数据来源" a list with no address or bracketed number may be part of the argument.
        if not (run.entries and (run.cites(plainly or is_last) or (is_last and len(runs) == 1))):
            rest += [run.lead, *run.lines]
        elif group := _GROUP.fullmatch(run.lead):
            entries += [(label, f"{entry} ({(group[1] or group[2]).strip(' *:：')})") for label, entry in run.entries]
        else:
            entries += run.entries
            rest += [run.lead, ""]
    return entries, "\n".join(rest + after)


def _lift_unheaded(text: str) -> tuple[str, list[tuple[str, str]]]:
    lines, entries = text.rstrip().split("\n"), []
    while lines:
        start = _ENTRY.match(lines[-1])
        if start and start["label"] and "http" in lines[-1]:
            entries.append((start["label"], lines[-1][start.end() :]))
        elif lines[-1].strip():
            break
        lines.pop()
    return ("\n".join(lines), entries[::-1]) if entries else (text, [])


def without_passages(markup: str) -> str:
    return _PASSAGE.sub("", markup)


def has_passages(markup: str) -> bool:
    return bool(_PASSAGE.search(markup, markup.rfind('<ol class="sources">')))
