"""Recognising the traits of a row, and turning it into our own records' fields."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop as N_
from pydantic import BaseModel

from exchange.layouts import chats, conversations, mt_bench, names, plain
from exchange.layouts.label_studio import columns_of, flattened, questions_in
from exchange.layouts.names import Fields, FileTraits
from exchange.layouts.unflattening import from_cells
from exchange.reading import Row, field_name
from exchange.records import RUBRIC_NAMES, PairRecord, QueryRecord, ReportRecord, VoteRow, own_rubric
from pairmark.errors import with_flags
from studies.dimensions import Dimension


@dataclass(frozen=True)
class Layout:
    name: str
    record: type[BaseModel] | None
    """None for a rubric."""
    matches: Callable[[Fields, FileTraits], object]
    convert: Callable[[Fields, FileTraits], Iterator[Fields]] = lambda fields, traits: iter([fields])
    reads: str = ""
    """The fields that it takes, beside those that its record has."""


def _has(*wanted: str) -> Callable[[Fields, FileTraits], bool]:
    return lambda fields, traits: all(name in fields for name in wanted)


def _is_wide(fields: Fields, traits: FileTraits) -> bool:
    """Beside a column that is named as a report, only columns that are named as models are systems."""
    systems = [name for name in traits.systems if "report" not in fields or names.MODEL.search(name)]
    return "query" in fields and len(systems) > 1 and fields.keys().isdisjoint(RUBRIC_NAMES)


def _is_duel(fields: Fields, traits: FileTraits) -> bool:
    return _is_wide(fields, traits) and len(traits.systems) == 2 and "preference" in fields


def _is_votes(fields: Fields, traits: FileTraits) -> bool:
    return fields.keys() >= {"annotator", "preference"} or (
        "query" not in fields and any(map(plain.RATER.fullmatch, fields))
    )


def _is_task(fields: Fields, traits: FileTraits) -> bool:
    return "query" in fields and "rubric" not in fields and bool(own_rubric(fields))


def _is_pair(fields: Fields, traits: FileTraits) -> bool:
    return "report_a" in fields or "report_b" in fields


_ASKED = "input instruction messages query_id import_error import_file"
_VOTED = "preference label annotator reason confidence seconds shown_left dimensions rubric"
_ARENA, _PAIRS = N_("Chatbot Arena battles"), N_("Pairs")
LAYOUTS = [
    Layout(
        _ARENA,
        PairRecord,
        _has("conversation_a", "conversation_b"),
        conversations.battle,
        f"{_VOTED} conversation_a conversation_b",
    ),
    Layout(
        _ARENA,
        PairRecord,
        _has("winner_model_a", "report_a"),
        conversations.listed_battle,
        "winner_model_a winner_model_b winner_tie",
    ),
    Layout(_PAIRS, PairRecord, _is_pair, plain.pair, _VOTED),
    Layout(
        N_("Chosen and rejected replies"),
        PairRecord,
        _has("chosen", "rejected"),
        conversations.preference,
        "chosen rejected conversations system system_prompt",
    ),
    Layout(N_("MT-Bench answers"), ReportRecord, _has("choices", "query_id"), mt_bench.answer, "choices"),
    Layout(N_("MT-Bench questions"), QueryRecord, _has("turns"), mt_bench.question, "turns"),
    Layout(N_("Batch requests"), QueryRecord, chats.is_request, chats.request, "body params method url"),
    Layout(N_("Batch results"), ReportRecord, chats.is_result, chats.result, "result"),
    Layout(N_("One system's chats"), ReportRecord, chats.is_chat, chats.chat, "conversations"),
    Layout(N_("Queries with rubrics"), QueryRecord, _is_task, plain.task, "content idx"),
    Layout(
        N_("A list of reports for each query"),
        ReportRecord,
        _has("query", "responses"),
        plain.listed_reports,
        "responses models systems",
    ),
    Layout(_PAIRS, PairRecord, _is_duel, plain.duel, _VOTED),
    Layout(N_("A column for each system"), ReportRecord, _is_wide, plain.wide),
    Layout(N_("Votes"), VoteRow, _is_votes, plain.vote, f"{_VOTED} system excluded_because"),
    Layout(N_("One system's reports"), ReportRecord, _has("report"), plain.report, "sheet"),
    Layout(N_("Rubrics"), None, lambda fields, _: not fields.keys().isdisjoint(RUBRIC_NAMES)),
    Layout(N_("Queries"), QueryRecord, lambda fields, file: "query" in fields and not file.has_long_text, plain.query),
    Layout(N_("Queries"), QueryRecord, chats.is_unanswered, plain.query),
]


class Recogniser:
    """For one file. What depends on the file as a whole is settled from its first rows."""

    def __init__(
        self, stem: str, sample: Sequence[Row], mapping: Mapping[str, str], dimensions: Sequence[Dimension]
    ) -> None:
        self.columns_seen = {name: row.columns.get(name, name) for row in sample for name in columns_of(row.fields)}
        given = {names.our_name(field_name(field)): field_name(column) for field, column in mapping.items()}
        self.mapping = {field: column for field, column in given.items() if column in ("_", *self.columns_seen)}
        """Without what names another file's columns."""
        self.traits = FileTraits(stem, dimensions, mapping=self.mapping, spelling=dict(self.columns_seen))
        self.used: set[str] = {"system_prompt"}
        self.unused: dict[str, None] = {}
        """The columns that held something of which nothing was taken."""
        self.traits.questions = questions_in((row.fields for row in sample), self.mapping)
        longest: dict[str, int] = {}
        for row in sample:
            with suppress(ValueError):
                fields = self.fields(row)
                first = self.columns(row).get("report_a", "")
                self.traits.counts_from_zero |= str(fields.get("preference")) in ("0", "0.0") or first.endswith("_0")
                for name, value in fields.items():
                    if names.may_be_a_system(name, value):
                        longest[name] = max(len(value or ""), longest.get(name, 0))
        self.traits.systems = [name for name in longest if names.is_system(name, longest[name])]
        self.traits.has_long_text = any(length > 200 for length in longest.values())

    def columns(self, row: Row) -> dict[str, str]:
        """The column that each field is taken from."""
        return names.columns_for(tuple(columns_of(row.fields)), tuple(self.mapping.items()))

    def fields(self, row: Row) -> Fields:
        given = flattened(row.fields, self.traits)
        columns = names.columns_for(tuple(given), tuple(self.mapping.items()))
        taken = set(columns.values()) | set(self.mapping)
        fields = {name: value for name, value in given.items() if name not in taken}
        fields |= {name: given[column] for name, column in columns.items()}
        fields["system_prompt"] = given.get("system_prompt") or given.get("system")
        return from_cells(fields, has_nulls=row.place.unit == "record") if row.from_table else fields

    def recognise(self, row: Row) -> tuple[Layout, list[Fields]]:
        try:
            fields = self.fields(row)
            layout = self._layout(row, fields)
            try:
                converted = list(layout.convert(fields, self.traits))
            except TypeError, KeyError, IndexError, AttributeError:
                problem = _("it looks like “%(layout)s”, but is not laid out that way.")
                raise ValueError(problem % {"layout": _(layout.name)}) from None
        except ValueError as error:
            raise row.place.error(str(error)) from None
        if layout.record and not self.used.issuperset(fields):
            self._note_unused(row, fields, layout)
        return layout, converted

    def _layout(self, row: Row, fields: Fields) -> Layout:
        if layout := next((layout for layout in LAYOUTS if layout.matches(fields, self.traits)), None):
            return layout
        problem = _(
            "its fields (%(names)s) are not those of a pair (query, report_a, report_b), a report (query, report) "
            "or a query. Say which column holds what."
        )
        raise ValueError(with_flags(problem % {"names": ", ".join(row.columns.values())[:300]}, "--map report=COLUMN"))

    def _note_unused(self, row: Row, fields: Fields, layout: Layout) -> None:
        read = {*layout.record.model_fields, *f"{_ASKED} {layout.reads}".split()}  # type: ignore[union-attr]
        if layout.convert in (plain.wide, plain.duel):
            read |= set(self.traits.systems)
        if layout.record in (PairRecord, VoteRow):
            read |= {*filter(plain.RATER.fullmatch, fields), *plain.dimension_columns(fields, self.traits)}
        for name, value in fields.items():
            if name not in self.used and (name in read or value not in (None, "", [], {})):
                self.used.add(name)
                if name not in read:
                    column = self.columns(row).get(name, name)
                    self.unused[row.columns.get(column, column)] = None
