from functools import partial

import numpy as np

from dashboards.study_arrays import NONE, Array, StudyArrays, Votes
from pairmark import stats
from pairmark.stats.ranking import Rating

MOST_RATED = 200
MOST_IN_MATRICES = 30
_SCORE = np.array([1, 0, 0.5])


def _style_differences(measures: Array) -> Array:
    """Length, then headings, bold spans and list items for each character of it, as relative differences."""
    style = measures.astype(float)
    lengths = style[:, :, :1].clip(min=1)
    style[:, :, 1:] = style[:, :, 1:] / lengths
    return (style[:, 0] - style[:, 1]) / np.maximum(style.sum(axis=1), 1e-12)


def _ratings(arrays: StudyArrays, votes: Votes, rated: Array, names: list[str]) -> tuple[list[Rating], list[Rating]]:
    """Plain, and with style controlled for. A pair's votes make one row, which gives the same fit in less memory."""
    repeats = np.bincount(votes.item, minlength=len(arrays.pairs))
    pairs, weights = arrays.pairs.where(voted := repeats > 0), arrays.weights_of(voted)
    score = np.bincount(votes.item, _SCORE[votes.choice], len(voted))[voted] / (repeats := repeats[voted])
    a, b = np.searchsorted(rated, pairs.system_a), np.searchsorted(rated, pairs.system_b)
    evened = None if weights is None else weights / repeats
    fit = partial(stats.bradley_terry, names, a, b, score, pairs.query, weights=evened, repeats=repeats)
    return fit(), fit(controls=_style_differences(pairs.measures))


def figures(arrays: StudyArrays) -> dict[str, object]:
    pairs, names, votes = arrays.pairs, list(arrays.systems), arrays.counted()
    a, b = pairs.system_a[votes.item], pairs.system_b[votes.item]
    played = np.bincount(a, minlength=len(names)) + np.bincount(b, minlength=len(names))
    played[0] = 0  # Reports with no system named.
    rated = np.sort([system for system in np.argsort(-played)[:MOST_RATED] if played[system]]).astype(np.int64)
    unrated = sorted(names[system] for system in np.setdiff1d(np.flatnonzero(played), rated))
    kept = np.isin(a, rated) & np.isin(b, rated) & (a != b)
    votes, names = votes.where(kept), [names[system] for system in rated]
    plain, controlled = _ratings(arrays, votes, rated, names)
    a, b, clusters = np.searchsorted(rated, a[kept]), np.searchsorted(rated, b[kept]), arrays.clusters(votes)
    weights = arrays.weights_of(votes.item)
    if weights is not None:
        weights = weights / np.bincount(votes.item)[votes.item]  # Repeats go to close match-ups too.

    def win_rate(system: int, among: Array, verdicts: Array) -> stats.Estimate:
        among = among[verdicts[among] != NONE]
        won, weight = _SCORE[verdicts[among]], None if weights is None else weights[among]
        return stats.proportion(np.where(a[among] == system, won, 1 - won), clusters[among], weight)

    shown = [names.index(rating.system) for rating in plain[:MOST_IN_MATRICES]]
    columns = [*zip(arrays.dimensions, votes.dimensions.T, strict=True), ("overall", votes.choice)]
    judged = {key: verdicts for key, verdicts in columns if (verdicts != NONE).any()}
    head_to_head, by_dimension = [], []
    for system in shown:
        theirs = np.flatnonzero((a == system) | (b == system))
        opponents = a[theirs] + b[theirs] - system
        head_to_head += [
            {"system": names[system], "against": names[other], "win_rate": win_rate(system, met, votes.choice)}
            for other in shown
            if len(met := theirs[opponents == other])
        ]
        by_dimension += [
            {"system": names[system], "dimension": key, "win_rate": win_rate(system, theirs, verdicts)}
            for key, verdicts in judged.items()
        ]
    return {
        "leaderboard": plain,
        "leaderboard_controlled": controlled,
        "systems_left_out": unrated,
        "head_to_head": head_to_head,
        "win_rates": by_dimension,
    }
