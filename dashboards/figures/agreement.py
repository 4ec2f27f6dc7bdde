from itertools import combinations

import numpy as np
from django.utils.text import Truncator

from dashboards.study_arrays import NONE, Array, StudyArrays, Votes
from pairmark import stats
from studies.models import Pair
from studies.narrowing import batch_names

DISPUTED_SHOWN = 15
WEAK_KAPPA = 0.4
MOST_ANNOTATORS = 70
MOST_PERIODS = 26


def table(arrays: StudyArrays, votes: Votes, verdicts: Array | None = None) -> Array:
    given = votes.choice if verdicts is None else verdicts
    return stats.count_table(votes.item[given != NONE], given[given != NONE], (len(arrays.pairs), 3))


def measures(arrays: StudyArrays, counts: Array, rows: Array) -> dict[str, stats.Estimate]:
    given = counts[rows], arrays.pairs.query[rows], arrays.weights_of(rows)
    return {
        "observed": stats.observed_agreement(*given),
        "fleiss_kappa": stats.fleiss_kappa(*given),
        "krippendorff_alpha": stats.krippendorff_alpha(*given),
        "order_neutral_kappa": stats.order_neutral_kappa(*given),
    }


def periods(days: Array) -> Array:
    """The first day of each value's period: a day, or as many whole weeks as keep the number of periods small."""
    if not len(days):
        return days
    span = int((days.max() - days.min()).astype(int)) + 1
    length = 1 if span <= MOST_PERIODS else 7 * -(-span // (7 * MOST_PERIODS))
    return days - (days - days.min()) % np.timedelta64(length, "D")


def figures(arrays: StudyArrays) -> dict[str, object]:
    votes = arrays.votes.where(arrays.votes.in_agreement)
    counts = table(arrays, votes)
    voted = counts.sum(axis=1) > 0

    batches = []
    for pk, name in batch_names(arrays.study).items():
        if (inside := voted & (arrays.pairs.batch == pk)).any():
            found = measures(arrays, counts, inside)
            kappa = found["fleiss_kappa"].value
            batches.append({"id": pk, "name": name, "flagged": kappa is not None and kappa < WEAK_KAPPA, **found})

    last_day = np.zeros(len(arrays.pairs), dtype="datetime64[D]")
    last_day[votes.item] = votes.day
    period = periods(last_day[voted])
    over_time = [
        {"from": str(start), **measures(arrays, counts, np.flatnonzero(voted)[period == start])}
        for start in np.unique(period)
    ]
    return {
        "overall": measures(arrays, counts, voted),
        "dimensions": {
            key: measures(arrays, table(arrays, votes, verdicts), voted)
            for key, verdicts in zip(arrays.dimensions, votes.dimensions.T, strict=True)
            if (verdicts != NONE).any()
        },
        "batches": batches,
        "over_time": over_time,
        "annotator_pairs": _between_annotators(arrays, votes),
        "disputed": _disputed(arrays),
    }


def _between_annotators(arrays: StudyArrays, votes: Votes) -> list[dict[str, object]]:
    members, sizes = np.unique(votes.member, return_counts=True)
    busiest = sorted(
        members[np.argsort(-sizes, kind="stable")[:MOST_ANNOTATORS]], key=lambda pk: arrays.members[pk].pseudonym
    )
    chose, items = {}, {}
    for member in busiest:
        theirs = votes.member == member
        chose[member] = np.full(len(arrays.pairs), NONE, dtype=np.int8)
        chose[member][votes.item[theirs]] = votes.choice[theirs]
        items[member] = np.flatnonzero(chose[member] != NONE)
    found = []
    for one, other in combinations(busiest, 2):
        shared = items[one][chose[other][items[one]] != NONE]
        if len(shared):
            kappa = stats.cohen_kappa(chose[one][shared], chose[other][shared], arrays.pairs.query[shared])
            found.append({"annotators": [arrays.name_of(one), arrays.name_of(other)], "cohen_kappa": kappa})
    return found


def _disputed(arrays: StudyArrays) -> list[dict[str, object]]:
    counts = table(arrays, arrays.votes.where(arrays.is_(arrays.votes.excluded, "")))
    total = counts.sum(axis=1)
    against = (total - counts.max(axis=1, initial=0)) / np.maximum(total, 1)
    rows = [row for row in np.lexsort((-total, -against))[:DISPUTED_SHOWN] if against[row] > 0]
    pairs = Pair.objects.select_related("query").in_bulk([int(arrays.pairs.pair[row]) for row in rows])
    return [
        {"id": pair.external_id, "page": pair.public_id, "query": Truncator(pair.query.text).chars(140)}
        | {"counts": dict(zip(("a", "b", "tie"), map(int, counts[row]), strict=True))}
        for row in rows
        for pair in [pairs[int(arrays.pairs.pair[row])]]
    ]
