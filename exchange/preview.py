"""What an import would make of some files, from their first records alone."""

import base64
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, combinations, islice, pairwise

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from comparisons.precision import cost_of
from exchange.documents.matching import Match
from exchange.documents.parsing import DocumentParser
from exchange.documents.tree import Tree, gathered
from exchange.parsing import Parsed, Parser, QueriesById
from exchange.reading import BadRecord
from exchange.records import PairRecord, QueryRecord, ReportRecord
from exchange.spellings import Spellings
from exchange.storing.extras import figures_in
from exchange.storing.pairing import may_meet, pairable, sample_size
from exchange.storing.queries import query_key
from pairmark.errors import UserError
from pairmark.input_files import InputFile
from pairmark.markdown import render_prose, render_report
from pairmark.wire.comparing import ComingMatchUp
from pairmark.wire.files import AsRead, Document, FirstPair, Preview
from pairmark.wire.options import Options
from studies.display import beside_of, html_for_owner, rendered
from studies.models import Report, Study
from studies.models.content import Extras

LOOKED_AT = 200
SHOWN_QUERIES = 5
SHOWN_FIGURES = 30
SHOWN_MATCH_UPS = 45


def _stored_on(study: Study, query_keys: Iterable[int], baselines: Sequence[str]) -> QuerySet[Report]:
    """The study's reports that new ones on these queries could be paired with."""
    return pairable(baselines).filter(query__study=study, query__key__in=query_keys, batch__published=True)


def _pairs_among(systems: Set[str], baselines: Sequence[str]) -> int:
    return math.comb(len(systems), 2) - (math.comb(len(systems - set(baselines)), 2) if baselines else 0)


def _match_ups(study: Study, brought: dict[str, set[int]], options: Options) -> list[ComingMatchUp]:
    """From the queries on which each system brings a lone report."""
    baselines = options.baseline
    written = defaultdict(set, {system: set(keys) for system, keys in brought.items()})
    stored = _stored_on(study, set().union(*brought.values()), baselines)
    for system, key in stored.values_list("system", "query__key"):
        written[system].add(key)
    possible = (both for both in combinations(sorted(written), 2) if may_meet(both, baselines))
    wanted = list(islice((both for both in possible if brought.keys() & both), SHOWN_MATCH_UPS))
    on_a_query = _pairs_among(written.keys(), baselines)
    new = on_a_query - _pairs_among(written.keys() - brought.keys(), baselines)
    sampled = sample_size(options.sample, new, on_a_query) / new if options.sample and new else 1
    # Rounding the running total keeps the sum right.
    totals = accumulate((sampled * len(written[one] & written[other]) for one, other in wanted), initial=0)
    return [
        ComingMatchUp(systems=list(both), queries=queries, cost=cost_of(study, queries))
        for both, (before, after) in zip(wanted, pairwise(map(round, totals)), strict=True)
        if (queries := after - before)
    ]


def _shown(study: Study, tree: Tree, parsed: Parsed, record: ReportRecord | PairRecord, side: str = "") -> str:
    """Nothing is stored yet, so its figures are in the page itself."""
    text, system = getattr(record, f"report{side}"), getattr(record, f"system{side}")
    extras = Extras(citations=getattr(record, f"citations{side}"), annotations=getattr(record, f"annotations{side}"))
    with suppress(ValueError):
        for reference, image in islice(figures_in(parsed, record, side, tree), SHOWN_FIGURES):
            if image:
                address = f"{image.suffix.replace('svg', 'svg+xml')};base64,{base64.b64encode(image.data).decode()}"
                extras.setdefault("figures", {})[reference] = (address, image.width, image.height)
    masks = replace(study.masks, systems=(*study.masks.systems, system))
    return render_report.__wrapped__(text, masks, beside_of(extras)).html_with("data:image/")


class _Looking:
    """What has been seen in the files so far."""

    def __init__(self, study: Study, tree: Tree, options: Options) -> None:
        self.study, self.tree, self.options = study, tree, options
        self.queries = QueriesById()
        self.bare: list[str] = []
        self.lone: dict[str, tuple[Parsed, ReportRecord]] = {}
        self.brought: defaultdict[str, set[int]] = defaultdict(set)
        self.spellings = Spellings(study, options.system)
        self.pair: FirstPair | None = None

    def at_tables(self) -> list[AsRead]:
        files = [AsRead(name=each.name, layout="", mapping={}, columns=[], problem="") for each in self.tree.tables]
        parsers = []
        for source, file in zip(self.tree.tables, files, strict=True):
            try:
                parsers.append((Parser(self.study, source, self.options), file))
            except UserError as error:
                file["problem"] = str(error)
        for parser, file in sorted(parsers, key=lambda each: each[0].turn()):
            seen = parser.recogniser.columns_seen
            file["columns"] = list(seen.values())
            for row in parser.sample[:1]:
                file["mapping"] = {name: seen[column] for name, column in parser.recogniser.columns(row).items()}
            try:
                # Every query is read, since a report may name any of them.
                for parsed in islice(
                    parser.parse(self.queries), LOOKED_AT if parser.turn() and not self.tree.documents else None
                ):
                    if isinstance(parsed, BadRecord):
                        file["problem"] = file["problem"] or str(parsed)
                    else:
                        file["layout"] = file["layout"] or _(parsed.layout.name)
                        self._take(parsed)
            except UserError as error:
                file["problem"] = str(error)
        return files

    def at_documents(self) -> list[Document]:
        """Only the first pair's are converted."""
        parser = DocumentParser(self.study, self.tree, self.options)
        matches = parser.matches(self.queries)
        texts = self._texts({match.query_id for match in matches})
        by_query: defaultdict[str, list[Match]] = defaultdict(list)
        for match in matches:
            if not (match.left_out or match.problem):
                by_query[match.query_id].append(match)
                self._bring(match.system, match.file, texts[match.query_id])
        fullest = [] if self.pair else max(by_query.values(), key=len, default=[])
        for match in sorted(fullest, key=lambda match: match.system not in self.options.baseline)[:2]:
            for parsed in parser.parse([match], self.queries):
                if isinstance(parsed, BadRecord):
                    match.problem = str(parsed).removeprefix(f"{match.file.name}: ")
                else:
                    self._take(parsed)
        return [
            Document(
                name=match.file.name,
                system=self.options.system or match.system,
                query_id=match.query_id,
                query=texts.get(match.query_id, "")[:200],
                left_out=match.left_out,
                problem=match.problem,
            )
            for match in sorted(matches, key=lambda match: (not match.problem, not match.left_out))
        ]

    def at_stored_reports(self) -> None:
        """Where the files bring only one system, its first pair is with a report that the study has."""
        if self.pair:
            return
        brought, baselines = {query_key(query): each for query, each in self.lone.items()}, self.options.baseline
        others = _stored_on(self.study, brought, baselines).exclude(system__in=self.brought)
        if not may_meet(self.brought, baselines):
            others = others.filter(system__in=baselines)
        if other := others.select_related("query").first():
            parsed, record = brought[other.query.key]
            shown = [
                _shown(self.study, self.tree, parsed, record),
                html_for_owner(rendered(self.study, other), self.study),
            ]
            self.pair = FirstPair(query=render_prose(record.text), reports=shown)

    def _texts(self, query_ids: Iterable[str]) -> dict[str, str]:
        stored = self.study.queries.filter(batch__published=True, external_id__in=set(query_ids) - {""})
        return dict(stored.values_list("external_id", "text")) | {
            key: query.text for key, query in self.queries.items() if key
        }

    def _bring(self, system: str, source: InputFile, query: str) -> None:
        self.brought[self.spellings.of_report(system, source)].add(query_key(query))

    def _take(self, parsed: Parsed) -> None:
        for record in parsed.records:
            if isinstance(record, PairRecord):
                self._show(record, (parsed, record, "_a"), (parsed, record, "_b"))
            elif isinstance(record, ReportRecord):
                self._bring(record.system, parsed.source, record.text)
                if self.tree.documents:
                    self.queries.add_that_of(record)
                if not self.pair:
                    self._pair_with_the_first(parsed, record)
            elif isinstance(record, QueryRecord):
                self.queries.add(record)
                self.bare.append(record.text[:300])

    def _pair_with_the_first(self, parsed: Parsed, report: ReportRecord) -> None:
        """With the first report on its query, if the two would meet."""
        first_parsed, first = self.lone.setdefault(report.text.strip(), (parsed, report))
        name_of = self.spellings.of_report
        systems = {name_of(first.system, first_parsed.source), name_of(report.system, parsed.source)}
        if len(systems) == 2 and may_meet(systems, self.options.baseline):
            self._show(report, (first_parsed, first, ""), (parsed, report, ""))

    def _show(self, query: QueryRecord, *reports: tuple[Parsed, ReportRecord | PairRecord, str]) -> None:
        if not self.pair:
            shown = [_shown(self.study, self.tree, *each) for each in reports]
            self.pair = FirstPair(query=render_prose(query.text), reports=shown)


def preview(study: Study, sources: Sequence[InputFile], options: Options) -> Preview:
    with gathered(sources) as tree:
        looking = _Looking(study, tree, options)
        files, documents = looking.at_tables(), looking.at_documents()
        looking.at_stored_reports()
    return Preview(
        files=files,
        documents=documents,
        pair=looking.pair,
        queries=looking.bare[:SHOWN_QUERIES],
        systems=sorted({*study.systems, *looking.brought}) if looking.brought else [],
        match_ups=_match_ups(study, looking.brought, options),
    )
