"""A study's pairs and votes as arrays, without any report text."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from datetime import datetime
from functools import lru_cache
from itertools import chain, repeat
from operator import itemgetter
from typing import Any, Self

import numpy as np
import orjson
from django.utils import timezone
from numpy.typing import ArrayLike, NDArray

from comparisons.weights import weights_by_pair
from dashboards.filters import Filters
from pairmark import db
from pairmark.chunks import in_chunks
from studies.models import Member, Study

Array = NDArray[Any]
type Reader = Callable[[tuple[Any, ...]], Array]
A, B, TIE, NONE = 0, 1, 2, -1
VERDICTS = {"a": A, "b": B, "tie": TIE, "both_good": TIE, "both_bad": TIE}

_PAIRS = """
    SELECT t.id, t.pair_id, t.query_key, t.batch_id, t.main, t.topic, t.language, t.arm, t.state, t.label, t.decided_by,
        t.review, t.votes_a, t.votes_b, t.votes_tie,
        p.gold, p.prior, p.system_a, p.system_b, p.measures, t.id
    FROM studies_tally t JOIN studies_pair p ON p.id = t.pair_id JOIN studies_batch b ON b.id = t.batch_id
    WHERE t.study_id = %s AND b.published AND t.id > %s AND t.id <= %s
"""
_VOTES = """
    SELECT v.tally_id, v.member_id, v.choice, v.choice, v.shown_left, v.purpose, v.excluded_because, v.in_agreement,
        v.seconds, v.active_seconds, substr(CAST(v.cast_at AS TEXT), 1, 16), CAST(v.dimensions AS TEXT), v.id
    FROM adjudication_vote v LEFT JOIN studies_batch b ON b.id = v.batch_id
    WHERE v.study_id = %s AND (b.id IS NULL OR b.published) AND v.id > %s AND v.id <= %s
"""


def _narrow(values: ArrayLike) -> Array:
    """Whole numbers from 0 up, in the smallest signed type that holds them."""
    wide = np.asarray(values, dtype=np.int64)
    return wide.astype(np.min_scalar_type(-int(wide.max(initial=0)) - 1))


class Codes(dict[Any, int]):
    """Numbers each distinct value in the order met."""

    def __missing__(self, value: object) -> int:
        self[value] = len(self)
        return self[value]

    def encode(self, values: tuple[Any, ...]) -> Array:
        return _narrow(np.fromiter(map(self.__getitem__, values), np.int64, len(values)))


@dataclass
class Table:
    def where(self, kept: Array) -> Self:
        """By a mask or by positions. A column is copied only when it is first used."""
        if kept.dtype == bool and kept.all():
            return self
        chosen = object.__new__(type(self))
        chosen.__dict__["_source"] = self, kept
        return chosen

    def __getattr__(self, name: str) -> Array:
        whole, kept = self.__dict__["_source"]
        setattr(self, name, column := getattr(whole, name)[kept])
        return column

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))


@dataclass
class Pairs(Table):
    """A row per tally. Words are numbers from `StudyArrays.words`, systems from `StudyArrays.systems`."""

    id: Array
    pair: Array
    query: Array
    batch: Array
    main: Array
    topic: Array
    language: Array
    arm: Array
    state: Array
    label: Array
    decided_by: Array
    review: Array
    votes_a: Array
    votes_b: Array
    votes_tie: Array
    gold: Array
    prior: Array
    system_a: Array
    system_b: Array
    measures: Array


@dataclass
class Votes(Table):
    item: Array
    """A row of `Pairs`."""
    member: Array
    choice: Array
    """On the filtered dimension, if there is one."""
    overall: Array
    left: Array
    purpose: Array
    excluded: Array
    in_agreement: Array
    seconds: Array
    active: Array
    day: Array
    dimensions: Array


@dataclass
class StudyArrays:
    study: Study
    pairs: Pairs
    chosen: Array
    """Which rows of `pairs` pass the filters."""
    votes: Votes
    own: Array
    """Which votes are the filtered annotator's; all of them if there is none."""
    words: Codes
    systems: Codes
    dimensions: list[str]
    members: dict[int, Member]
    weights: Array | None
    """By row of `pairs`, where match-ups stop early. They make up for that."""

    def weights_of(self, rows: Array) -> Array | None:
        return None if self.weights is None else self.weights[rows]

    def is_(self, column: Array, *words: str) -> Array:
        return np.any([column == self.words.get(word, -1) for word in words], axis=0)

    def counted(self) -> Votes:
        return self.votes.where(self.is_(self.votes.excluded, "") & self.own)

    def clusters(self, votes: Votes) -> Array:
        return self.pairs.query[votes.item]

    def name_of(self, member_id: int) -> str:
        return self.members[member_id].public_name


def _columns(sql: str, study: Study, table: str, readers: list[Reader]) -> list[Array]:
    """In the order of the ids, which the query gives after the columns that are read."""
    columns = [[read(())] for read in readers]
    first, last = db.fetch(f"SELECT min(id), max(id) FROM {table} WHERE study_id = %s", [study.pk])[0]
    spans = ([study.pk, after, after + 20_000] for after in range((first or 1) - 1, last or 0, 20_000))
    for page in db.fetch_each(sql, spans):
        page.sort(key=itemgetter(-1))
        for parts, read, values in zip(columns, readers, zip(*page, strict=True), strict=False):
            parts.append(read(values))
    return [np.concatenate(columns.pop(0)) for _read in readers]  # Each one's parts are freed as it is joined.


def _typed(kind: Any) -> Reader:
    return lambda values: np.array(values, dtype=kind)


def _verdicts(values: tuple[str, ...]) -> Array:
    return np.fromiter(map(VERDICTS.get, values, repeat(NONE)), np.int8, len(values))


def verdicts_reader(keys: list[str]) -> Reader:
    """Of verdicts by dimension, as JSON text. It gives a column for each key."""

    @lru_cache(maxsize=50_000)
    def coded(stored: str) -> bytes:
        return _verdicts(tuple(map(orjson.loads(stored).get, keys))).tobytes()

    return lambda values: np.frombuffer(b"".join(map(coded, values)), dtype=np.int8).reshape(-1, len(keys))


def _local_days(minutes: tuple[str, ...]) -> Array:
    """From times in UTC. Every zone's offset is a whole number of quarter hours, so each quarter is looked up once."""
    quarters, which = np.unique(np.array(minutes, "datetime64[m]").astype(np.int64) // 15, return_inverse=True)
    zone = timezone.get_current_timezone()
    days = [datetime.fromtimestamp(quarter * 900, zone).date() for quarter in quarters.tolist()]
    return np.array(days, "datetime64[D]")[which]


def load_arrays(study: Study, filters: Filters) -> StudyArrays:
    filters.check(study)
    words, systems, keys = Codes({"": 0}), Codes({"": 0}), [each.key for each in study.protocol.dimensions]
    integer, flag, real, word = _typed(np.int64), _typed(bool), _typed(float), words.encode

    def measures(values: tuple[str, ...]) -> Array:
        return _narrow(orjson.loads(f"[{','.join(values)}]")).reshape(-1, 2, 4)

    def item(tally_ids: tuple[int, ...]) -> Array:
        return _narrow(np.searchsorted(pairs.id, integer(tally_ids)))

    pair_readers: list[Reader] = [integer, integer, integer, _narrow, flag]
    pair_readers += [word, word, word, word, _verdicts, word, word]
    pair_readers += [_narrow, _narrow, _narrow, _verdicts, _verdicts, systems.encode, systems.encode, measures]
    vote_readers: list[Reader] = [item, _narrow, _verdicts, _verdicts, _verdicts, word, word, flag, real, real]
    vote_readers += [_local_days, verdicts_reader(keys)]
    with db.snapshot():
        pairs = Pairs(*_columns(_PAIRS, study, "studies_tally", pair_readers))
        pairs.query = _narrow(np.unique(pairs.query, return_inverse=True)[1])
        votes = Votes(*_columns(_VOTES, study, "adjudication_vote", vote_readers))
        members = study.members.select_related("user").in_bulk()
        in_split = in_chunks(study.pairs.filter(query__split=filters.split)) if filters.split else iter(())
        split = np.fromiter(chain.from_iterable(in_split), np.int64)
        by_pair = weights_by_pair(study) if study.protocol.compares else {}
    weights = np.array([by_pair.get(pair, 1) for pair in pairs.pair.tolist()], dtype=float) if by_pair else None

    chosen = np.ones(len(pairs), dtype=bool) if filters.batch is None else pairs.batch == filters.batch
    for column, value in ((pairs.topic, filters.topic), (pairs.language, filters.language), (pairs.arm, filters.arm)):
        chosen &= column == words.get(value, -1) if value else True
    if filters.split:
        chosen &= np.isin(pairs.pair, split)
    if filters.system:
        chosen &= (pairs.system_a == systems.get(filters.system, -1)) | (
            pairs.system_b == systems.get(filters.system, -1)
        )
    kept = chosen[votes.item]
    kept &= votes.day >= np.datetime64(filters.since) if filters.since else True
    kept &= votes.day <= np.datetime64(filters.until) if filters.until else True
    if filters.since or filters.until:
        chosen &= np.bincount(votes.item[kept], minlength=len(pairs)) > 0
    if filters.dimension:
        votes.choice = votes.dimensions[:, keys.index(filters.dimension)]
        kept &= votes.choice != NONE
    own = np.ones(len(votes), dtype=bool)
    if filters.annotator:
        own = np.isin(
            votes.member, [pk for pk, each in members.items() if filters.annotator in (each.pseudonym, each.name)]
        )
        chosen &= np.bincount(votes.item[own & kept], minlength=len(pairs)) > 0
        kept &= chosen[votes.item]
    return StudyArrays(study, pairs, chosen, votes.where(kept), own[kept], words, systems, keys, members, weights)
