"""What became of the pairs and the votes."""

import numpy as np

from adjudication.models import Exclusion, Purpose, Ruling
from dashboards.study_arrays import NONE, StudyArrays
from pairmark import stats
from studies.models import Review, State
from studies.narrowing import batch_names

AUDITS = (Review.AUDIT, Review.LOW_CONFIDENCE, Review.TOO_FAST)


def pair_counts(arrays: StudyArrays) -> dict[str, int]:
    states = arrays.pairs.state[arrays.chosen & arrays.pairs.main]
    return {"total": len(states)} | {state: int(arrays.is_(states, state).sum()) for state in State.values}


def filter_choices(arrays: StudyArrays) -> dict[str, list[tuple[str, str]]]:
    """Each filter's values, with what to call them."""
    words = list(arrays.words)
    choices = {
        name: [words[code] for code in np.unique(getattr(arrays.pairs, name))] for name in ("topic", "language", "arm")
    }
    named = {
        name: [(value, value) for value in sorted(values) if value]
        for name, values in (choices | {"system": list(arrays.systems)}).items()
    }
    voters = [
        (arrays.name_of(pk), str(each)) for pk, each in arrays.members.items() if each.done or each.role == "imported"
    ]
    return named | {
        "batch": [(str(pk), name) for pk, name in batch_names(arrays.study).items()],
        "annotator": sorted(voters, key=lambda voter: voter[1]),
    }


def vote_counts(arrays: StudyArrays) -> dict[str, object]:
    votes = arrays.votes
    counted = arrays.is_(votes.excluded, "")
    excluded = {because: int(arrays.is_(votes.excluded, because).sum()) for because in Exclusion.values}
    return {
        "total": len(votes),
        "counted": int(counted.sum()),
        "counted_imported": int((counted & arrays.is_(votes.purpose, Purpose.IMPORTED)).sum()),
        "in_agreement": int(votes.in_agreement.sum()),
        "excluded": {because: count for because, count in excluded.items() if count},
    }


def adjudication(arrays: StudyArrays) -> dict[str, object]:
    pairs = arrays.pairs
    finished = arrays.chosen & pairs.main & arrays.is_(pairs.state, State.DECIDED, State.DISCARDED)
    counts = np.column_stack([pairs.votes_a, pairs.votes_b, pairs.votes_tie])
    ruled, discarded = arrays.is_(pairs.decided_by, "ruling"), arrays.is_(pairs.state, State.DISCARDED)
    unanimous = (np.count_nonzero(counts, axis=1) == 1) & ~ruled & ~discarded
    ways = {
        "unanimous": unanimous,
        "majority": ~(unanimous | ruled | discarded),
        "ruled": ruled,
        "discarded": discarded,
    }

    audits = Ruling.objects.standing().filter(tally__study=arrays.study, review__in=AUDITS).exclude(earlier_label="")
    outcomes = [
        (review, choice != earlier, pairs.query[row])
        for tally, review, choice, earlier in audits.values_list("tally", "review", "choice", "earlier_label")
        if (row := np.searchsorted(pairs.id, tally)) < len(pairs) and arrays.chosen[row]
    ]
    return {
        "shares": {way: stats.proportion(which[finished], pairs.query[finished]) for way, which in ways.items()},
        "backlog": {why: int((arrays.chosen & arrays.is_(pairs.review, why)).sum()) for why in Review.values},
        "overturned": {
            why: stats.proportion([o[1] for o in outcomes if o[0] == why], [o[2] for o in outcomes if o[0] == why])
            for why in map(str, AUDITS)
        },
    }


def prior_agreement(arrays: StudyArrays) -> stats.Estimate:
    """How often the label is the preference that the pair's file came with."""
    pairs = arrays.pairs.where(
        arrays.chosen & arrays.pairs.main & (arrays.pairs.prior != NONE) & (arrays.pairs.label != NONE)
    )
    return stats.proportion(pairs.prior == pairs.label, pairs.query)
