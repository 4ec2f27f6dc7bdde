"""Which system wrote a document, and on which query, from the paths alone."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from django.utils.translation import gettext as _

from exchange.documents.paths import DATE, PART, RUN, WORKING, Ids, telling, with_whole_dates
from exchange.documents.tree import DOCUMENTS, Tree
from pairmark.input_files import InputFile, suffix_of


@dataclass
class Match:
    file: InputFile
    query_id: str = ""
    above: tuple[str, ...] = ()
    """The names in its path before the query's id, without those such as "reports"."""
    below: str = ""
    """The first such name after it."""
    system: str = ""
    left_out: str = ""
    """Why it is not imported, if it is not."""
    problem: str = ""
    """Why it cannot be, if the import should not go on without it."""

    @property
    def is_working_file(self) -> bool:
        return any(WORKING.match(name) for name in (*self.above[1:][-1:], self.below))

    @property
    def is_part(self) -> bool:
        return bool(PART.match(self.below))


def _placed(file: InputFile, ids: Ids) -> Match:
    path = PurePosixPath(with_whole_dates(file.name))
    folders = list(path.parts[:-1]) if file.lay_in is None else [file.lay_in]
    by_name = ids.named(path.stem)
    for at, folder in enumerate(folders):
        # In "4/51.md", 4 is a system.
        if (query := ids.named(folder)) and (telling(folders[:at]) or not by_name):
            below = telling([*folders[at + 1 :], *([] if by_name else [path.stem])])
            match = Match(file, query, telling(folders[:at]), "".join(below[:1]))
            if by_name not in ("", query) and not match.is_working_file:
                problem = _(
                    "it could be on query %(one)s or on %(other)s. Rename the folder or the file that is no id."
                )
                match.problem = problem % {"one": query, "other": by_name}
            return match
    query, rest = ids.within(path.stem)
    return Match(file, query, telling(folders) or tuple(folders[-1:]), "".join(telling([rest])))


def _join_dated_folders(matches: Sequence[Match]) -> None:
    """Dated folders are runs of their own only where most queries are in several. A retry makes no new system."""
    groups = defaultdict(list)
    for each in matches:
        groups[tuple(name for name in each.above if not DATE.fullmatch(name))].append(each)
    for undated, theirs in groups.items():
        folders = Counter(query for query, _above in {(each.query_id, each.above) for each in theirs})
        if undated and 2 * sum(count > 1 for count in folders.values()) <= len(folders):
            for each in theirs:
                each.above = undated


def _varies_on_a_query(matches: Sequence[Match], name: Callable[[Match], Hashable]) -> bool:
    return len({(each.query_id, name(each)) for each in matches}) > len({each.query_id for each in matches})


def _name_systems(matches: Sequence[Match]) -> None:
    """A system is the outermost name that tells the documents on one query apart."""
    shared = os.path.commonprefix([each.above for each in matches])
    if len(shared) and not _varies_on_a_query(matches, lambda each: each.above):
        wholes = [each for each in matches if not each.is_part]
        by_below = all(each.below for each in matches) and _varies_on_a_query(wholes, lambda each: each.below)
        innermost = ([name for name in shared if not RUN.fullmatch(name)] or shared)[-1]
        for each in matches:
            each.system = each.below if by_below else innermost
            each.left_out = _("it is no report.") if by_below and each.is_part else ""
        return
    by_first: defaultdict[str, list[Match]] = defaultdict(list)
    for each in matches:
        by_first["".join(each.above[len(shared) :][:1] or shared[-1:]) or each.below].append(each)
    for first, theirs in by_first.items():
        has_runs = _varies_on_a_query(theirs, lambda each: each.above)
        for each in theirs:
            each.system = "/".join(each.above[len(shared) :]) or first if has_runs else first


def _claim(match: Match) -> tuple[bool, bool, bool]:
    """To be the report. Lower is stronger."""
    return not match.file.size, match.is_part, match.below not in ("", match.system)


def _rank(match: Match) -> tuple[object, ...]:
    return _claim(match), match.file.name.count("/"), DOCUMENTS.index(suffix_of(match.file.name))


def _choose(rivals: list[Match]) -> None:
    best, *others = sorted(rivals, key=_rank)
    for other in others:
        same_name = other.file.name.rpartition(".")[0] == best.file.name.rpartition(".")[0]
        if same_name or _claim(best) < _claim(other):
            other.left_out = _("its report is %(file)s.") % {"file": best.file.name}
        else:
            problem = _(
                "it and %(file)s are by one system on one query, %(id)s. Remove one or join them. "
                "If two systems wrote them, give each a folder."
            )
            other.problem = problem % {"file": best.file.name, "id": best.query_id}


def match_documents(tree: Tree, query_ids: Iterable[str]) -> list[Match]:
    ids, rivals = Ids(query_ids), defaultdict(list)
    documents, others = ([_placed(file, ids) for file in files] for files in (tree.documents, tree.others))
    for match in documents:
        if match.is_working_file:
            match.left_out = _("it is no report.")
        elif not match.query_id:
            match.left_out = _("its name is no query's id.")
    wanted = [match for match in documents if not (match.left_out or match.problem)]
    covered = {(match.above, match.query_id) for match in wanted}
    _join_dated_folders(wanted)
    _name_systems(wanted)
    for match in (each for each in wanted if not each.left_out):
        if match.system:
            rivals[match.system.casefold(), match.query_id].append(match)
        else:
            match.problem = _("put it in a folder that is named after its system, and import the folder.")
    for each in rivals.values():
        _choose(each)
    for match in others:
        match.problem = ""
        if match.query_id and not match.is_working_file and (match.above, match.query_id) not in covered:
            match.problem = _("this type of file cannot be read. Save it as Markdown, text, HTML, Word (.docx) or PDF.")
        else:
            match.left_out = _("it is no report.")
    return [*documents, *others]
