"""An import's documents as report records. It reads them as `Parser` reads one file."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop as N_

from exchange.documents.converting import convert
from exchange.documents.matching import Match, match_documents
from exchange.documents.tree import Tree
from exchange.layouts import Layout
from exchange.parsing import Parsed, QueriesById, query_by_id
from exchange.reading import BadRecord, Place, Row
from exchange.records import ReportRecord, validated
from pairmark.errors import UserError
from pairmark.wire.options import Options
from studies.models import Study

DOCUMENTS = Layout(N_("Documents"), ReportRecord, lambda fields, traits: False)
AT_ONCE = min(4, os.cpu_count() or 1)


class DocumentParser:
    def __init__(self, study: Study, tree: Tree, options: Options) -> None:
        self.study, self.tree, self.options = study, tree, options
        self.size = sum(each.size for each in tree.documents)

    def matches(self, queries: QueriesById) -> list[Match]:
        """`queries` are those of this import, by id."""
        stored = self.study.queries.filter(batch__published=True).values_list("external_id", flat=True)
        return match_documents(self.tree, [*stored, *queries] if self.tree.documents or self.tree.others else [])

    def refuse_if_none_match(self, matches: Sequence[Match]) -> None:
        if self.tree.documents and all(match.left_out for match in matches):
            problem = _(
                "No document is named after a query's id: the first is %(file)s. Import a file of queries with them, "
                "in which each has an id such as 51 for 51.md."
            )
            raise UserError(problem % {"file": matches[0].file.name})

    def parse(self, matches: Sequence[Match], queries: QueriesById) -> Iterator[Parsed | BadRecord]:
        yield from (Place(each.file.name).error(each.problem) for each in matches if each.problem)
        wanted = [each for each in matches if not (each.problem or each.left_out)]
        with ThreadPoolExecutor(AT_ONCE) as pool:
            for start in range(0, len(wanted), 2 * AT_ONCE):
                some = wanted[start : start + 2 * AT_ONCE]
                coming = [pool.submit(copy_context().run, convert, each.file, self.options.encoding) for each in some]
                for at, (match, future) in enumerate(zip(some, coming, strict=True), start + 1):
                    try:
                        found, place = future.result(), Place(match.file.name)
                        fields = {"id": match.query_id, "system": match.system, "report": found.text}
                        fields |= query_by_id(self.study, place, match.query_id, queries)
                        size = len(found.text) + sum(map(len, found.figures.values()))
                        row = Row(place, {}, {}, size, at / len(wanted), repaired=False, from_table=False)
                        yield Parsed(
                            row, DOCUMENTS, [validated(ReportRecord, fields, place)], match.file, found.figures
                        )
                    except BadRecord as error:
                        yield error
