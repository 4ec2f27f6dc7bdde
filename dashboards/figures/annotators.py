from typing import Any

import numpy as np
from django.db.models import Count

from adjudication.models import Exclusion, Purpose
from annotation.models import Note
from dashboards.figures.agreement import periods, table
from dashboards.study_arrays import NONE, TIE, A, Array, StudyArrays, Votes
from pairmark import stats
from studies.models import Member

PEOPLE = (Purpose.LABEL, Purpose.IMPORTED, Purpose.SEED, Purpose.CALIBRATION)
PAPER_WINDOW = 50


def bias(arrays: StudyArrays, votes: Votes) -> dict[str, stats.Estimate]:
    """Among votes that are not ties. Without any bias, `left` is one half."""
    decisive = votes.where(votes.choice != TIE)
    placed = decisive.where(decisive.left != NONE)
    lead = arrays.pairs.measures[decisive.item, 0, 0] - arrays.pairs.measures[decisive.item, 1, 0]
    return {
        "left": stats.proportion(placed.choice == placed.left, arrays.clusters(placed)),
        "longer": stats.proportion(
            ((decisive.choice == A) == (lead > 0))[lead != 0], arrays.clusters(decisive)[lead != 0]
        ),
    }


def _with_majority(arrays: StudyArrays, votes: Votes, counts: Array) -> stats.Estimate:
    """Against the counted votes of the others, on pairs where those have a majority."""
    others = counts[votes.item]
    others[np.arange(len(votes)), votes.choice] -= arrays.is_(votes.excluded, "")
    decided = others.max(axis=1, initial=0) * 2 > others.sum(axis=1)
    return stats.proportion((others.argmax(axis=1) == votes.choice)[decided], arrays.clusters(votes)[decided])


def _standing(member: Member) -> str:
    if member.removed:
        return "removed"
    return member.shown_standing.value if member.role in member.ROLES else "imported"


def figures(arrays: StudyArrays) -> list[dict[str, object]]:
    gone = arrays.is_(arrays.votes.excluded, Exclusion.CORRECTED, Exclusion.WITHDRAWN)
    kept = arrays.is_(arrays.votes.purpose, *PEOPLE) & ~gone
    votes, own = arrays.votes.where(kept), arrays.own[kept]
    known = arrays.is_(votes.purpose, Purpose.SEED, Purpose.CALIBRATION)
    reliability = stats.reliabilities(
        votes.item, votes.member, votes.overall, np.where(known, arrays.pairs.gold[votes.item], NONE)
    )
    counts = table(arrays, votes.where(arrays.is_(votes.excluded, "")))
    skipped = arrays.study.notes.filter(kind=Note.Kind.SKIP, assignment__lane="work")
    skips = dict(skipped.values_list("assignment__member").annotate(Count("pk")))

    order = np.flatnonzero(own)[np.argsort(votes.member[own], kind="stable")]
    members, starts = np.unique(votes.member[order], return_index=True)
    found: list[dict[str, Any]] = []
    for member_id, indices in zip(members, np.split(order, starts[1:]), strict=False):
        theirs, member = votes.where(indices), arrays.members[member_id]
        counted = theirs.where(arrays.is_(theirs.excluded, ""))
        ordinary = theirs.where(arrays.is_(theirs.purpose, Purpose.LABEL, Purpose.IMPORTED))
        found.append(
            {
                "annotator": arrays.name_of(member_id),
                "standing": _standing(member),
                "votes": len(theirs),
                "counted": len(counted),
                "too_fast": int(arrays.is_(theirs.excluded, Exclusion.TOO_FAST).sum()),
                "skips": skips.get(member_id, 0),
                "with_majority": _with_majority(arrays, ordinary, counts),
                "reliability": reliability[member_id],
                "seconds": stats.median(theirs.seconds[~np.isnan(theirs.seconds)]),
                "active_seconds": stats.median(theirs.active[~np.isnan(theirs.active)]),
                "active_hours": float(np.nansum(theirs.active)) / 3600,
                **_known_answers(arrays, theirs),
                **bias(arrays, counted),
            }
        )
    return sorted(found, key=lambda each: (-each["votes"], each["annotator"]))


def _known_answers(arrays: StudyArrays, votes: Votes) -> dict[str, object]:
    marked = votes.where(
        arrays.is_(votes.purpose, Purpose.SEED, Purpose.CALIBRATION) & (arrays.pairs.gold[votes.item] != NONE)
    )
    right, seed = marked.overall == arrays.pairs.gold[marked.item], arrays.is_(marked.purpose, Purpose.SEED)
    period = periods(marked.day[seed])
    return {
        "calibration": stats.proportion(right[~seed]),
        "seeds": stats.proportion(right[seed]),
        "last_50_known": stats.proportion(right[-PAPER_WINDOW:]),
        "seeds_over_time": [
            {"from": str(start), "accuracy": stats.proportion(right[seed][period == start])}
            for start in np.unique(period)
        ],
    }
