"""A file as validated records. The import and its preview both read through this."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Any

from django.utils.translation import gettext as _

from exchange.layouts import Layout, Recogniser
from exchange.layouts.names import HEADINGS
from exchange.reading import BadRecord, Place, Row, field_name, read_rows
from exchange.records import PairRecord, QueryRecord, ReportRecord, VoteRow, validated
from exchange.voters import Voters
from pairmark.errors import UserError
from pairmark.input_files import InputFile
from pairmark.wire.options import Options
from studies.models import Study

SAMPLE_ROWS = 30
SAMPLE_CHARACTERS = 2_000_000


@dataclass
class Parsed:
    row: Row
    layout: Layout
    records: list[Any]
    source: InputFile
    figures: Mapping[str, bytes] | None = None
    """Those inside it, if it is a document."""


class QueriesById(dict[str, QueryRecord]):
    """Those of one import."""

    def __init__(self) -> None:
        super().__init__()
        self.ambiguous: set[str] = set()

    def add_that_of(self, report: ReportRecord) -> None:
        """A file of queries outranks it. Its text is not kept in memory."""
        if isinstance(self.get(report.id, report), ReportRecord):
            self.add(report.model_copy(update={"report": ""}))

    def add(self, query: QueryRecord) -> None:
        if query.id and self.setdefault(query.id, query).text.split() != query.text.split():
            self.ambiguous.add(query.id)


def query_by_id(study: Study, place: Place, wanted: str, queries: QueriesById) -> dict[str, Any]:
    if wanted in queries.ambiguous:
        raise place.error(_("different queries in this import have its id “%(id)s”.") % {"id": wanted[:60]})
    if wanted in queries:
        return {"query": queries[wanted].messages or queries[wanted].text}
    stored = list(study.queries.filter(external_id=wanted, batch__published=True)[:2])
    if len(stored) != 1:
        problem = _(
            "it has no query, and its id “%(id)s” does not name exactly one. Import it together with its file of "
            "queries."
        )
        raise place.error(problem % {"id": wanted[:60]})
    return {"query": stored[0].messages or stored[0].text}


class Parser:
    def __init__(self, study: Study, source: InputFile, options: Options) -> None:
        self.study, self.source, self.options = study, source, options
        self.is_model = cache(Voters(study, options).is_model)
        mapping = options.mapping_for(source.name)
        self.rows = read_rows(source, options.encoding, frozenset({*HEADINGS, *map(field_name, mapping.values())}))
        self.head: list[Row | BadRecord] = []
        size = 0
        for row in self.rows:
            self.head.append(row)
            size += row.size if isinstance(row, Row) else 0
            if len(self.head) == SAMPLE_ROWS or size > SAMPLE_CHARACTERS:
                break
        if not self.head:
            raise UserError(_("%(file)s has no records.") % {"file": source.name})
        self.sample = [row for row in self.head if isinstance(row, Row)]
        self.recogniser = Recogniser(source.stem, self.sample, mapping, study.protocol.dimensions)

    def first_layout(self) -> Layout | None:
        try:
            return self.recogniser.recognise(self.sample[0])[0] if self.sample else None
        except BadRecord:
            return None

    def turn(self) -> int:
        """Queries are read before the reports that name them by id, and votes after their pairs."""
        layout = self.first_layout()
        kind = layout and layout.record
        return 0 if kind is QueryRecord else 2 if kind is VoteRow else 1

    def parse(self, queries: QueriesById) -> Iterator[Parsed | BadRecord]:
        """`queries` are those of this import, by id."""
        seen: set[type | None] = set()
        for row in chain(self.head, self.rows):
            try:
                if isinstance(row, BadRecord):
                    raise row
                layout, converted = self.recogniser.recognise(row)
                kinds = seen | {layout.record}
                if QueryRecord in kinds and kinds & {PairRecord, ReportRecord}:
                    raise row.place.error(_("some records in this file have a report and others lack it."))
                records = (
                    [self._record(row, layout.record, fields, queries) for fields in converted] if layout.record else []
                )
            except BadRecord as error:
                yield error
            else:
                seen.add(layout.record)
                yield Parsed(row, layout, records, self.source)

    def _record(self, row: Row, kind: Any, fields: dict[str, Any], queries: QueriesById) -> Any:
        if kind is ReportRecord and fields.get("query") is None and fields.get("id") is not None:
            fields = fields | query_by_id(self.study, row.place, str(fields["id"]).removesuffix(".0"), queries)
        record = validated(kind, fields, row.place, self.is_model)
        if kind is PairRecord and self.options.preference == "gold" and not record.gold:
            record.gold = record.prior
        return record
