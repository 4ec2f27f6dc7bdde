"""Importing files as one batch: all of it appears at once, or none of it."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from itertools import islice
from typing import IO

from django.utils.translation import gettext as _

from exchange.documents.parsing import DocumentParser
from exchange.documents.tree import Tree, gathered
from exchange.layouts import names
from exchange.matching import match_ups_in
from exchange.parsing import Parsed, Parser, QueriesById
from exchange.publishing import hidden_batch, mark_ready, publish
from exchange.reading import BadRecord, field_name
from exchange.records import Chunk, PairRecord, Placed, QueryRecord, ReportRecord, VoteRow, own_rubric
from exchange.spellings import Spellings
from exchange.storing.completing import count_completions
from exchange.storing.draft import DraftBatch, refresh_statistics
from exchange.storing.extras import ExtrasStore
from exchange.storing.pairing import Pairer
from exchange.storing.pairs import pair_of, store_pairs
from exchange.storing.queries import QueryStore, StoredQuery
from exchange.storing.reports import store_lone_reports
from exchange.storing.rubrics import RubricStore
from exchange.storing.votes import VoteStore
from pairmark import db
from pairmark.errors import UserError
from pairmark.input_files import InputFile
from pairmark.wire.options import Options
from pairmark.wire.summary import Summary
from studies.models import Member, Study

CHUNK_CHARACTERS = {"sqlite": 4_000_000, "postgresql": 12_000_000}
"""On SQLite a vote waits while a chunk is written."""
CHUNK_RECORDS = 300
MOST_TABLES = 200


def import_files(
    study: Study,
    sources: Sequence[InputFile],
    options: Options = Options(),  # noqa: B008
    actor: Member | None = None,
    progress: Callable[[float], None] = lambda share: None,
    rejects: IO[str] | None = None,
) -> Summary:
    with gathered(sources) as tree:
        tables, size = _in_turn(study, tree, options), sum(each.size for each in (*tree.tables, *tree.documents))
        with hidden_batch(study, batch_name(sources), size) as batch:
            run = _Import(DraftBatch(study, batch, options.skip_bad, rejects), options, tree, progress)
            with db.unsynced():
                run.read(tables)
                run.complete(actor)
            if not options.dry_run and run.is_news():
                publish(run.draft, actor, adds_votes=bool(run.votes.added_to))
    if study.protocol.compares and run.draft.summary.pairs and not options.dry_run:
        run.draft.summary.match_ups = match_ups_in(batch)
    return run.draft.summary


def given_names(sources: Sequence[InputFile]) -> list[str]:
    """A folder's files go by its name."""
    return list(dict.fromkeys(source.name.partition("/")[0] for source in sources))


def batch_name(sources: Sequence[InputFile]) -> str:
    first, *more = given_names(sources)
    return first + (f" +{len(more)}" if more else "")


def _in_turn(study: Study, tree: Tree, options: Options) -> list[list[InputFile]]:
    """The tables to be read first, second and third, once the mapping is known to fit them."""
    if len(tree.tables) > MOST_TABLES:
        raise UserError(_("An import takes up to %(n)d tables or files of records.") % {"n": MOST_TABLES})
    turns: list[list[InputFile]] = [[], [], []]
    columns: dict[str, set[str]] = {"": set()}
    for source in tree.tables:
        parser = Parser(study, source, options)
        turns[parser.turn()].append(source)
        for name in ("", source.name, source.name.rpartition("/")[2]):
            columns.setdefault(name, set()).update(parser.recogniser.columns_seen)
    for key, column in options.mapping.items():
        file, _colon, name = key.rpartition(":")
        if file not in columns:
            raise UserError(_("The mapping names %(file)s, which is not among the files.") % {"file": file})
        if field_name(name) not in names.KNOWN:
            known = {"name": name, "names": ", ".join(names.ALIASES)}
            raise UserError(_("There is no field called %(name)s. The fields are: %(names)s.") % known)
        if field_name(column) not in ("_", *columns[file]):
            known = {"absent": column, "names": ", ".join(sorted(columns[file]))[:300]}
            raise UserError(_("There is no column called %(absent)s. The columns are: %(names)s.") % known)
    return turns


def _one_ahead(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """Read and hash the next chunk while the database stores this one."""
    with ThreadPoolExecutor(1) as reader:
        in_context = copy_context().run

        def read() -> Chunk | None:
            return in_context(lambda: next(chunks, None))

        coming = reader.submit(read)
        while chunk := coming.result():
            coming = reader.submit(read)
            yield chunk


def _brings_a_rubric(parsed: Parsed) -> bool:
    return parsed.layout.record in (PairRecord, QueryRecord) and bool(own_rubric(parsed.row.fields))


class _Import:
    def __init__(self, draft: DraftBatch, options: Options, tree: Tree, progress: Callable[[float], None]) -> None:
        self.draft, self.options, self.tree, self.progress = draft, options, tree, progress
        self.queries, self.votes, self.extras = QueryStore(draft), VoteStore(draft), ExtrasStore(draft, tree)
        self.rubrics = RubricStore(draft, options.rubric_arm)
        self.queries_by_id = QueriesById()
        self.to_pair: dict[int, StoredQuery] = {}
        self.spellings = Spellings(draft.study, options.system)
        self.bytes_read = self.chunks_stored = self.preferences = 0

    def read(self, tables: list[list[InputFile]]) -> None:
        queries, reports, votes = tables
        for source in (*queries, *reports):
            self._read_table(source)
        documents = DocumentParser(self.draft.study, self.tree, self.options)
        documents.refuse_if_none_match(matches := documents.matches(self.queries_by_id))
        self.draft.summary.left_out = [
            f"{each.file.name} ({each.left_out.rstrip('.。')})" for each in matches if each.left_out
        ]
        self._store_all(self._chunks(documents.parse(matches, self.queries_by_id)), documents.size)
        self._pair_reports()
        for source in votes:
            self._read_table(source)
        self._pair_reports()

    def _read_table(self, source: InputFile) -> None:
        parser, summary, before = Parser(self.draft.study, source, self.options), self.draft.summary, self.preferences
        chunks = self._chunks(parser.parse(self.queries_by_id))
        # Only pairs, since reading a report may consult the database. SQLite leaves no wait to fill.
        ahead = getattr(parser.first_layout(), "record", None) is PairRecord and not db.on_sqlite()
        self._store_all(_one_ahead(chunks) if ahead else chunks, source.size)
        summary.unused_fields = list(dict.fromkeys([*summary.unused_fields, *parser.recogniser.unused]))
        column = parser.recogniser.mapping.get("preference", "_")
        if column != "_" and self.preferences == before and not summary.rejected:
            problem = _("%(file)s: its column %(column)s gave no vote or preference on a pair.")
            raise UserError(problem % {"file": source.name, "column": column})

    def _store_all(self, chunks: Iterator[Chunk], size: int) -> None:
        for chunk in chunks:
            self._store(chunk)
            self.progress((self.bytes_read + size * chunk.share_read) / max(1, self.draft.batch.size))
            self.chunks_stored += 1
            if self.chunks_stored in (4, 16, 128):
                refresh_statistics()
        self.bytes_read += size

    def complete(self, actor: Member | None) -> None:
        """Everything that can be done while the batch is still hidden, so that it appears whole."""
        study, summary = self.draft.study, self.draft.summary
        if self.options.system and not (summary.reports or summary.reports_known):
            raise UserError(_("A system was named, but these files hold no reports that come by themselves."))
        summary.systems = sorted(self.spellings.met - {""})
        summary.renamed = [name for name in summary.systems if name in set(study.former_systems) - set(study.systems)]
        self.votes.drop_repeats()
        self.rubrics.match()
        self.rubrics.store(actor)
        count_completions(self.draft)
        mark_ready(self.draft.batch)

    def _chunks(self, rows: Iterator[Parsed | BadRecord]) -> Iterator[Chunk]:
        chunk, patience = Chunk(), CHUNK_RECORDS if self.options.skip_bad else 0
        largest = CHUNK_CHARACTERS["sqlite" if db.on_sqlite() else "postgresql"]
        for parsed in rows:
            try:
                if isinstance(parsed, BadRecord):
                    raise parsed
                self._take(parsed, chunk)
            except BadRecord as error:
                chunk.errors.append(error)
            if chunk.size > largest or chunk.count >= CHUNK_RECORDS or len(chunk.errors) > patience:
                yield chunk
                chunk = Chunk()
        yield chunk

    def _take(self, parsed: Parsed, chunk: Chunk) -> None:
        row = parsed.row
        if parsed.layout.record is None or _brings_a_rubric(parsed):
            self.rubrics.read(row.with_nesting(), next(iter(parsed.records), None))
        for each in parsed.records:
            if type(each) is PairRecord:
                each.system_a, each.system_b = self.spellings.of(each.system_a), self.spellings.of(each.system_b)
                extras = [self.extras.of(parsed, each, side) for side in ("_a", "_b")]
                chunk.pairs.append(Placed(row.place, each))
                chunk.hashed.append(pair_of(row.place, each, extras))
                self.preferences += bool(each.prior or each.votes)
            elif type(each) is ReportRecord:
                each.system = self.spellings.of_report(each.system, parsed.source)
                if self.tree.documents:
                    self.queries_by_id.add_that_of(each)
                chunk.reports.append(Placed(row.place, each, self.extras.of(parsed, each)))
            elif type(each) is VoteRow:
                chunk.votes.append(Placed(row.place, each))
                self.preferences += 1
            else:
                chunk.queries.append(Placed(row.place, each))
                self.queries_by_id.add(each)
        chunk.share_read = row.share_read
        self.draft.summary.repaired += row.repaired
        chunk.size, chunk.count = chunk.size + row.size, chunk.count + len(parsed.records)

    def _store(self, chunk: Chunk) -> None:
        with self.draft.writing():
            self.queries.resolve([each.record for each in chunk.queries])
            if chunk.reports:
                queries = self.queries.resolve([each.record for each in chunk.reports])
                store_lone_reports(self.draft, chunk.reports, queries)
                self.to_pair |= {query.id: query for query in queries}
            if chunk.pairs:
                queries = self.queries.resolve([each.record for each in chunk.pairs])
                store_pairs(
                    self.draft, [finish(query) for finish, query in zip(chunk.hashed, queries, strict=True)], self.votes
                )
            self.votes.add_rows(chunk.votes)
        for error in chunk.errors:
            self.draft.reject(error)

    def _pair_reports(self) -> None:
        remaining, self.to_pair = iter(self.to_pair.values()), {}
        pairer = None
        while queries := list(islice(remaining, 50)):
            pairer = pairer or Pairer(self.draft, self.options)
            pairs = pairer.pairs_on(queries)
            for at in range(0, len(pairs), CHUNK_RECORDS):
                with self.draft.writing():
                    store_pairs(self.draft, pairs[at : at + CHUNK_RECORDS], self.votes)

    def is_news(self) -> bool:
        """Files that add nothing still make a batch, which keeps what they hold if an earlier one is undone.

        The same files again make none.
        """
        batch = self.draft.batch
        repeated = self.draft.study.batches.filter(published=True, size=batch.size).exists()
        return self.draft.summary.adds_something or (batch.mentions.exists() and not repeated)
