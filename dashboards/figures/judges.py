"""The judges' scorecard, and the leaderboard that each judge gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched, chain, combinations, compress, repeat
from typing import Any

import numpy as np

from dashboards.figures.agreement import table
from dashboards.study_arrays import NONE, TIE, VERDICTS, A, Array, B, StudyArrays, verdicts_reader
from judging.held_out import trained_queries
from judging.pairwise import labelled
from judging.questions import OVERALL
from judging.verdicts import Answer, VerdictSource, sources
from pairmark import stats
from pairmark.chunks import in_columns, pages
from pairmark.fields import as_text
from pairmark.jobs.models import Run
from pairmark.jobs.spending import in_money, spent
from pairmark.text import N_
from studies.models import State

ABSTAINS = -2
SIGNIFICANT = 0.05
MOST_TOPICS = 30
MOST_SYSTEMS = 30
MOST_COMPARED = 12
ONE_ORDER = N_("Its verdicts are from one order only.")
NO_VERDICTS = N_("It gave no usable reply at all. Its run, on the Judges page, says why.")


@dataclass
class Judged:
    name: str
    said: Array
    """By pair, order (a first, b first), and dimension with overall last. One order fills both."""
    both: Array
    source: VerdictSource | None = None
    is_trained: bool = False
    """On some of the study's queries, whose verdicts are not in `said`."""

    @property
    def overall(self) -> Array:
        return self.said[:, :, -1]

    @property
    def seen(self) -> Array:
        return self.overall[:, 0] != NONE

    @property
    def answered(self) -> Array:
        return self.seen & (self.overall != ABSTAINS).all(axis=1)

    @cached_property
    def is_mute(self) -> bool:
        """That is a fault in its set-up, and no measure of the model."""
        return self.source is not None and bool(self.seen.any() and (self.overall[self.seen] == ABSTAINS).all())

    def right(self, labels: Array, at: int = -1) -> Array:
        return (self.said[:, :, at] == labels[:, None]).all(axis=1)


class _Rows:
    """Finds pairs among the main rows that pass the filters."""

    def __init__(self, arrays: StudyArrays) -> None:
        main = np.flatnonzero(arrays.chosen & arrays.pairs.main)
        self.rows = main[np.argsort(arrays.pairs.pair[main])]
        self.pairs = arrays.pairs.pair[self.rows]

    def find(self, pairs: Sequence[int]) -> tuple[Array, Array]:
        """The rows of those that are there, and which those are."""
        starts, ends = np.searchsorted(self.pairs, pairs), np.searchsorted(self.pairs, pairs, "right")
        is_found = starts < ends
        return self.rows.take(starts.compress(is_found)), is_found


def _load(arrays: StudyArrays, source: VerdictSource, rows: _Rows, dimension: str) -> Judged:
    keys = [*arrays.dimensions, dimension or OVERALL]
    said, both = (
        np.full((len(arrays.pairs), 2, len(keys)), NONE, dtype=np.int8),
        np.zeros(len(arrays.pairs), dtype=bool),
    )
    trained = trained_queries(arrays.study, [source.run] if source.run else [])
    chunks = pages(arrays.study.tallies.all(), 5000, "pair", "query_key") if trained else iter(())
    known = {row.pair for chunk in chunks for row in chunk if row.query_key in trained}

    def coded(answer: Answer) -> Iterable[int]:
        given = map(answer.choices.get, keys, repeat(""))
        return map(VERDICTS.get, given, repeat(NONE)) if answer.choices else repeat(ABSTAINS, len(keys))

    for some in batched((each for each in source.answers() if each[0] not in known), 5000):
        pairs, given = zip(*some, strict=True)
        at, is_found = rows.find(pairs)
        verdicts = (coded(answers[order]) for answers in compress(given, is_found) for order in (0, -1))
        said[at] = np.fromiter(chain.from_iterable(verdicts), np.int8).reshape(-1, 2, len(keys))
        both[at] = [len(answers) == 2 for answers in compress(given, is_found)]
    return Judged(source.name, said, both, source, bool(trained))


def _ensembles(members: list[Judged]) -> list[Judged]:
    """In each order, on the pairs that every member judged."""
    said, both = np.stack([each.said for each in members]), np.all([each.both for each in members], axis=0)
    counts = np.stack([(said == verdict).sum(axis=0) for verdict in (A, B, TIE)])
    found = []
    for name, needed in (("vote", len(members) // 2 + 1), ("consensus", len(members))):
        verdicts = np.where(counts.max(axis=0) >= needed, counts.argmax(axis=0), ABSTAINS)
        found.append(Judged(name, np.where((said == NONE).any(axis=0), NONE, verdicts).astype(np.int8), both))
    return found


def _labels(arrays: StudyArrays, rows: _Rows, dimension: str) -> Array:
    """By row and dimension, with overall last."""
    labels = np.full((len(arrays.pairs), len(arrays.dimensions) + 1), NONE, dtype=np.int8)
    read = verdicts_reader([*arrays.dimensions, dimension])
    for chunk in in_columns(labelled(arrays.study), 5000, "pair", dimensions=as_text("dimensions")):
        at, is_found = rows.find(chunk.pair)
        labels[at] = read(chunk.dimensions)[is_found]
        if not dimension:
            labels[at, -1] = arrays.pairs.label[at]
    return labels


def cost_of(run: Run) -> dict[str, object]:
    money = spent(run) if in_money(run) else None
    return {"tokens_in": run.tokens_in, "tokens_out": run.tokens_out, "money": money}


def _longer(arrays: StudyArrays) -> Array:
    a, b = arrays.pairs.measures[:, :, 0].T
    return np.select([a > b, a < b], [A, B], NONE)


def _scorecard(arrays: StudyArrays, judge: Judged, labels: Array) -> dict[str, object]:
    queries, said, words = arrays.pairs.query, judge.overall, list(arrays.words)
    scored, right = judge.seen & (labels[:, -1] != NONE), judge.right(labels[:, -1])

    def share(outcomes: Array, among: Array) -> stats.Estimate:
        if judge.is_mute:
            return stats.Estimate.undefined(NO_VERDICTS)
        return stats.proportion(outcomes[among], queries[among], arrays.weights_of(among))

    def of_verdicts(outcomes: Array, among: Array) -> stats.Estimate:
        """Unweighted, since it needs no labels."""
        if judge.is_mute:
            return stats.Estimate.undefined(NO_VERDICTS)
        return stats.proportion(outcomes[among], queries[among])

    def favours(side: Array, among: Array) -> stats.Estimate:
        """Over a pair's verdicts that are not ties, and then over pairs."""
        picks = ((said == A) | (said == B)).sum(axis=1)
        return of_verdicts((said == side).sum(axis=1) / np.maximum(picks, 1), among & (picks > 0))

    paired, longer, run = judge.both & judge.seen, _longer(arrays), judge.source and judge.source.run
    topics = np.bincount(arrays.pairs.topic[scored])
    one_order = stats.Estimate.undefined(ONE_ORDER) if judge.seen.any() and not paired.any() else None
    return {
        "name": judge.name,
        "page": judge.source and judge.source.public_id,
        "agreement": share(right, scored),
        "both_orders": bool(judge.both[judge.seen].all() and judge.seen.any()),
        "trained": judge.is_trained,
        "judged": int(judge.seen.sum()),
        "no_verdict": int((said[scored] == ABSTAINS).any(axis=1).sum()),
        "swap_consistency": one_order or of_verdicts((said[:, 0] == said[:, 1]) & (said[:, 0] != ABSTAINS), paired),
        "side_bias": one_order or favours(np.array([A, B]), paired),
        "length_bias": favours(longer[:, None], longer != NONE),
        "dimensions": {
            key: share(judge.right(labels[:, at], at), among)
            for at, key in enumerate(arrays.dimensions)
            if (among := (judge.said[:, 0, at] != NONE) & (labels[:, at] != NONE)).any()
        },
        "topics": {
            words[topic]: share(right, scored & (arrays.pairs.topic == topic))
            for topic in np.argsort(-topics)[:MOST_TOPICS]
            if topics[topic] and words[topic]
        },
        "has_more_topics": bool(np.count_nonzero(topics) > MOST_TOPICS),
        "cost": run and cost_of(run),
    }


def compare(records: dict[str, tuple[Array, Array]], clusters: Array) -> list[dict[str, object]]:
    """Every two of the best few, on the items that both have. A record is what it has, and what it got right."""

    def accuracy(name: str) -> float:
        has, right = records[name]
        return float(right[has].mean()) if has.any() else 0

    found: list[dict[str, Any]] = []
    for both in combinations(sorted(records, key=accuracy, reverse=True)[:MOST_COMPARED], 2):
        if (shared := records[both[0]][0] & records[both[1]][0]).any():
            names = sorted(both, key=lambda name: -records[name][1][shared].sum())
            first, second = (records[name][1][shared].astype(float) for name in names)
            difference = stats.paired_difference(first, second, clusters[shared])
            found.append(
                {"names": names, "difference": difference, "p": stats.paired_test(first, second, clusters[shared])}
            )
    adjusted = stats.holm([each["p"] for each in found])
    return [each | {"p_adjusted": p, "better": p < SIGNIFICANT} for each, p in zip(found, adjusted, strict=True)]


def _people(arrays: StudyArrays, labels: Array) -> dict[str, stats.Estimate]:
    """For scale: each counted vote against the majority of the other votes on its pair."""
    votes = arrays.counted()
    others = table(arrays, arrays.votes.where(arrays.is_(arrays.votes.excluded, ""))).astype(np.int32)[votes.item]
    others[np.arange(len(votes)), votes.choice] -= 1
    clear = 2 * others.max(axis=1, initial=0) > others.sum(axis=1)
    longer = _longer(arrays)
    picked = (longer != NONE) & ((labels == A) | (labels == B))
    agrees, rows, queries = (others.argmax(axis=1) == votes.choice)[clear], votes.item[clear], arrays.pairs.query
    return {
        "agreement": stats.proportion(agrees, queries[rows], arrays.weights_of(rows)),
        "length_bias": stats.proportion((labels == longer)[picked], queries[picked], arrays.weights_of(picked)),
    }


def _score(verdicts: Array) -> Array:
    """For report a. A tie and no verdict are half a win."""
    return np.select([verdicts == A, verdicts == B, verdicts == NONE], [1, 0, np.nan], 0.5)


def _leaderboard(arrays: StudyArrays, judge: Judged, labels: Array) -> dict[str, object] | None:
    pairs, names = arrays.pairs, list(arrays.systems)
    kept = judge.seen & (pairs.system_a > 0) & (pairs.system_b > 0) & (pairs.system_a != pairs.system_b)
    kept &= ~arrays.is_(pairs.state, State.DISCARDED, State.GOLD)
    # The correction takes the labelled pairs for a random sample, which they are not where match-ups stop.
    if not (kept & (labels == NONE)).any() or arrays.weights is not None:
        return None
    a, b, queries = pairs.system_a[kept], pairs.system_b[kept], pairs.query[kept]
    predicted, truth = _score(judge.overall[kept]).mean(axis=1), _score(labels[kept])
    played = np.bincount(np.concatenate([a, b]))
    found = []
    for system in (each for each in np.argsort(-played)[:MOST_SYSTEMS] if played[each]):
        theirs = (a == system) | (b == system)
        guess, true = (np.where(a == system, each, 1 - each)[theirs] for each in (predicted, truth))
        known, groups = ~np.isnan(true), queries[theirs]
        found.append(
            {
                "system": names[system],
                "judge_alone": stats.proportion(guess[~known], groups[~known]),
                "people_alone": stats.proportion(true[known], groups[known]),
                "corrected": stats.corrected_share(guess, true, groups),
            }
        )
    found.sort(key=lambda each: (-(each["corrected"].value or 0), -(each["judge_alone"].value or 0)))
    left_out = np.count_nonzero(played) - len(found)
    return {"judge": judge.name, "labelled_by": "model", "systems": found, "systems_left_out": left_out}


def figures(arrays: StudyArrays, dimension: str, ensemble: str) -> dict[str, object]:
    if not (found := sources(arrays.study)):
        return {"judges": [], "ensembles": [], "judge_comparisons": [], "people": None, "judge_leaderboards": []}
    rows = _Rows(arrays)
    judges = [_load(arrays, source, rows, dimension) for source in found]
    labels, wanted = _labels(arrays, rows, dimension), [name.strip() for name in ensemble.split(",") if name.strip()]
    prompted = [each for each in judges if not each.is_trained]
    wanted = wanted or [each.name for each in prompted if 2 * each.answered.sum() > each.seen.sum()]
    members = [each for each in judges if each.seen.any() and each.name in wanted]
    heard = [each for each in judges if not each.is_mute]
    overall = labels[:, -1]
    return {
        "judges": [_scorecard(arrays, each, labels) for each in judges],
        "ensembles": [
            _scorecard(arrays, each, labels) | {"members": [member.name for member in members]}
            for each in (_ensembles(members) if len(members) > 1 else [])
        ],
        "judge_comparisons": compare(
            {each.name: (each.seen & (overall != NONE), each.right(overall)) for each in heard}, arrays.pairs.query
        ),
        "people": _people(arrays, overall),
        "judge_leaderboards": [board for each in heard if (board := _leaderboard(arrays, each, overall))],
    }
