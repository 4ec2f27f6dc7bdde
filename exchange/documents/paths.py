"""What the names in a document's path say: a query's id, a system, a run, or nothing."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

_REPORT = "final|research|reports?|articles?|answers?|responses?|outputs?|results?|报告"
_WORD = f"{_REPORT}|query|question|prompt|task|idx|id|q|第|问题|任务"
_AROUND = re.compile(rf"\A(?:(?:{_WORD})[ #]*(?![a-z]))*0*(?=.)|(?: (?:{_REPORT})|题)+\Z")
_NUMBER_FIRST = re.compile(rf"(?P<id>(?:(?:{_WORD})[\s_-]?)?\d+)(?:[\s_、-]+|\. )(?P<rest>\D.*)", re.I)
_MONTH = r"(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)(?:r?uary|ch|il|[ety]|ust|(?:tem|o|em)ber)?"
_NO_QUERY = rf"(?:.*[^a-z])?(?:{_MONTH}|table|figure|page|part|chapter|section|step|run)[_-]\d+\Z"
_NUMBER_LAST = re.compile(rf"(?!{_NO_QUERY})(?P<rest>.+)[_-](?P<id>\d+)", re.I)
_SAYS_NOTHING = re.compile(
    rf"(?:(?:{_REPORT}|index|main|runs?|docs?|documents?|data|files|archive|归档|md|markdown|html|pdfs?|docx|txt|en|zh)"
    r"[\s_-]*)*",
    re.I,
)
WORKING = re.compile(
    rf"(?:(?:{_REPORT})[\s_-])*(?:quer(?:y|ies)|question|prompt|task|input|instruction|note|source|todo|plan|draft|"
    r"outline|log|trace|rubric|comparison|screenshot|cache|tmp)s?\b",
    re.I,
)
"""An agent's or an evaluator's working file, or a folder of them."""
PART = re.compile(r"(?:part|chapter|section|appendix|summary)(?![a-z])", re.I)
DATE = re.compile(r"20\d\d[-_.]?\d\d[-_.]?\d\d[\dT_:.-]*")
RUN = re.compile(r"(?:run|attempt|try|trial|seed)[\s_-]?\d+", re.I)
_DATE_IN_FOLDERS = re.compile(r"(?<=/)(20\d\d)/(\d\d)/(?:(\d\d)/)?(?=[^/]*\d)")


def _core(name: str) -> str:
    """The same for "51", "report_051" and "idx-51"."""
    return _AROUND.sub("", re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFKC", name)).strip().casefold())


def telling(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(name for name in names if not _SAYS_NOTHING.fullmatch(name))


def with_whole_dates(path: str) -> str:
    """In "x/2027/03/51.md", 03 is no query."""
    return _DATE_IN_FOLDERS.sub(lambda date: f"{date[1]}-{date[2]}-{date[3] or '01'}/", path)


class Ids:
    def __init__(self, ids: Iterable[str]) -> None:
        self.exact, cores = {each.casefold(): each for each in ids if each}, defaultdict(list)
        for each in self.exact.values():
            cores[_core(each)].append(each)
        self.by_core = {core: alike[0] for core, alike in cores.items() if len(alike) == 1}

    def named(self, name: str) -> str:
        return self.exact.get(name.casefold()) or self.by_core.get(_core(name), "")

    def within(self, name: str) -> tuple[str, str]:
        """The id that a name is, begins with or ends with, and the rest of the name."""
        if query := self.named(name) or self.named(name := DATE.sub("", name).strip(" _-")):
            return query, ""
        for form in (_NUMBER_FIRST, _NUMBER_LAST):
            if (parts := form.fullmatch(name)) and (query := self.named(parts["id"])):
                return query, parts["rest"]
        return "", ""
