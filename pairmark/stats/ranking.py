"""Bradley-Terry ratings (1952): P(i beats j) = 1 / (1 + 10 ** ((r_j - r_i) / 400)), with a mean of 1000.

Fitted by Newton's method. Intervals come from the sandwich estimator over clusters (Liang and Zeger, 1986).
Ratings are finite only among systems that are linked by wins in both directions (Ford, 1957), so each such group
is rated by itself.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pairmark.stats.estimate import NO_SPREAD, Estimate, Floats, scaled, t_quantile
from pairmark.text import N_

Ints = NDArray[np.int64]
SCALE = 400 / math.log(10)
UNBEATEN = N_("It has won every vote, so its rating has no upper limit.")
WINLESS = N_("It has lost every vote, so its rating has no lower limit.")
UNLINKED = N_("Against each opponent it has only won or only lost, so no finite rating fits.")


@dataclass(frozen=True)
class Rating:
    system: str
    rating: Estimate
    group: int | None = None
    """Ratings compare only within a group."""
    best_rank: int | None = None
    worst_rank: int | None = None


def bradley_terry(
    systems: Sequence[str],
    first: ArrayLike,
    second: ArrayLike,
    score: ArrayLike,
    clusters: ArrayLike | None = None,
    controls: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    repeats: ArrayLike | None = None,
) -> list[Rating]:
    """Best first. Each vote has two positions in `systems`, and the first one's score: 1, 0, or 0.5 for a tie.

    `controls` has a row per vote of differences, first less second, whose effect is fitted and left out. With
    `repeats`, each row stands for that many votes that differ only in their scores, and has their mean score.
    """
    i, j, won = np.asarray(first, dtype=np.int64), np.asarray(second, dtype=np.int64), np.asarray(score, dtype=float)
    groups = np.arange(len(i)) if clusters is None else np.asarray(clusters)
    extra = np.zeros((len(i), 0)) if controls is None else np.asarray(controls, dtype=float)
    k, real, times = len(systems), i != j, np.ones(len(i)) if repeats is None else np.asarray(repeats)
    counts_for = scaled(scaled(weights, len(i)) * times, len(i)) * times.sum() / max(1, len(i))
    points = (_cross(i[real], j[real], won[real], k) + _cross(j[real], i[real], 1 - won[real], k)).reshape(k, k)
    played = _played(i[real], j[real], times[real], k)
    reach = (points > 0) | np.eye(k, dtype=bool)
    for _step in range(k.bit_length()):
        reach = (reach.astype(np.float32) @ reach.astype(np.float32)) > 0
    linked = {tuple(np.flatnonzero(row).tolist()) for row in (reach & reach.T)[played > 0]}

    rated: list[Rating] = []
    for number, members in enumerate(sorted((each for each in linked if len(each) > 1), key=lambda m: (-len(m), m)), 1):
        place = np.full(k, -1)
        place[list(members)] = range(len(members))
        inside = real & (place[i] >= 0) & (place[j] >= 0)
        names = [systems[member] for member in members]
        rows = slice(None) if inside.all() else inside  # A slice copies nothing.
        columns: list[Any] = [place[i], place[j], won, groups, extra, counts_for, times]
        rated += _rate(names, number, *(each[rows] for each in columns))
    unbeaten: list[Rating] = []
    others: list[Rating] = []
    for (alone,) in sorted(each for each in linked if len(each) == 1):
        why = UNBEATEN if not points[:, alone].any() else UNLINKED if points[alone].any() else WINLESS
        (unbeaten if why == UNBEATEN else others).append(
            Rating(systems[alone], Estimate.undefined(why, int(played[alone])))
        )
    return unbeaten + rated + others


def _cross(rows: Ints, columns: Ints, weights: Floats, width: int, height: int | None = None) -> Floats:
    return np.bincount(rows * width + columns, weights, minlength=(height or width) * width).astype(float)


def _played(i: Ints, j: Ints, times: Floats, k: int) -> Floats:
    return np.bincount(i, times, k).astype(float) + np.bincount(j, times, k)


def _rate(
    names: list[str],
    group: int,
    i: Ints,
    j: Ints,
    won: Floats,
    clusters: Ints,
    extra: Floats,
    counts_for: Floats,
    times: Floats,
) -> list[Rating]:
    k = len(names)
    spread = np.sqrt(times @ extra**2 / times.sum())
    extra = extra[:, spread > 0] / spread[spread > 0]

    def by_system(weights: Floats) -> Floats:
        return np.bincount(i, weights, k).astype(float) - np.bincount(j, weights, k)

    theta = np.zeros(k + extra.shape[1])
    # A weak prior keeps a control finite even where it predicts every vote.
    ridge = np.concatenate([np.zeros(k), np.ones(extra.shape[1])])
    for _step in range(100):
        chance = 1 / (1 + np.exp(-(theta[i] - theta[j] + extra @ theta[k:])))
        residual, weight = counts_for * (won - chance), counts_for * chance * (1 - chance)
        meetings = _cross(i, j, weight, k).reshape(k, k)
        meetings += meetings.T.copy()
        mixed = np.array([by_system(weight * column) for column in extra.T]).reshape(-1, k)
        top = np.diag(meetings.sum(axis=1)) - meetings
        information = np.block([[top, mixed.T], [mixed, extra.T @ (extra * weight[:, None])]]) + np.diag(ridge)
        # The pseudo-inverse keeps the ratings' mean where it started.
        inverse = np.linalg.pinv(information, rcond=1e-11, hermitian=True)
        step = inverse @ (np.concatenate([by_system(residual), extra.T @ residual]) - ridge * theta)
        theta += step / max(1, np.abs(step).max() / 2)
        if np.abs(step).max() < 1e-8:
            break

    values, played = 1000 + SCALE * theta[:k], _played(i, j, times, k)
    labels = np.unique(clusters, return_inverse=True)[1]
    labels = labels if labels.max() else np.arange(len(i))
    count = int(labels.max()) + 1
    order = np.argsort(-values, kind="stable")
    if count < 2:
        return [
            Rating(names[s], Estimate(float(values[s]), None, None, int(played[s]), NO_SPREAD), group) for s in order
        ]
    scores = (_cross(labels, i, residual, k, count) - _cross(labels, j, residual, k, count)).reshape(count, k)
    scores = np.column_stack([scores, *(np.bincount(labels, residual * column, count) for column in extra.T)])
    robust, plain = (inverse @ (scores.T @ scores) @ inverse)[:k, :k] * count / (count - 1), inverse[:k, :k]
    # With few clusters or only ties the sandwich can collapse to nothing; the model's own variance is then safer.
    covariance = SCALE**2 * (robust if np.trace(robust) > np.trace(plain) / 2 else plain)
    variance, t = np.diag(covariance), t_quantile(count - 1)
    ahead = values[:, None] - values > t * np.sqrt(np.maximum(variance[:, None] + variance - 2 * covariance, 1e-12))
    low, high = values - t * np.sqrt(variance), values + t * np.sqrt(variance)
    return [
        Rating(
            names[s],
            Estimate(float(values[s]), float(low[s]), float(high[s]), int(played[s])),
            group,
            1 + int(ahead[:, s].sum()),
            k - int(ahead[s].sum()),
        )
        for s in order
    ]
