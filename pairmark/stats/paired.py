"""Comparing two measurements of the same items."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from pairmark.stats.estimate import NO_DATA, Estimate, Floats, cluster_sums, jackknife
from pairmark.stats.means import mean
from pairmark.text import N_

NO_VARIATION = N_("Every difference is the same, so there is no spread to measure it against.")
EXACT_UP_TO = 2000


def _differences(first: ArrayLike, second: ArrayLike) -> Floats:
    one: Floats = np.asarray(first, dtype=float)
    other: Floats = np.asarray(second, dtype=float)
    return one - other


def paired_test(first: ArrayLike, second: ArrayLike, clusters: ArrayLike | None = None) -> float:
    """The two-sided p-value that two right-or-wrong records are equally good.

    It flips the sign of each cluster's difference, which without clusters is McNemar's (1947) exact test. With more
    than 2,000 disagreements it uses the normal approximation.
    """
    differences = _differences(first, second)
    sums = cluster_sums(differences[:, None], clusters)[:, 0]
    sizes, lead = np.rint(np.abs(sums[sums != 0])).astype(int), abs(round(float(sums.sum())))
    if not lead:
        return 1.0
    if sizes.sum() > EXACT_UP_TO:
        return math.erfc(lead / math.sqrt(2 * float(sums @ sums)))
    chances = np.ones(1)
    for size in sizes:
        chances = (np.pad(chances, (0, size)) + np.pad(chances, (size, 0))) / 2
    return min(1.0, float(chances[np.abs(2 * np.arange(len(chances)) - sizes.sum()) >= lead].sum()))


def paired_difference(first: ArrayLike, second: ArrayLike, clusters: ArrayLike | None = None) -> Estimate:
    """The first's share right less the second's. Where the jackknife sees no spread, 3 clusters in n might differ."""
    differences = _differences(first, second)
    found = mean(differences, clusters)
    if found.value is None or found.low is None or found.high is None:
        return found
    spare = 3 / len(cluster_sums(differences[:, None], clusters)) if found.high - found.low < 1e-9 else 0
    return replace(found, low=max(-1, found.low - spare), high=min(1, found.high + spare))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted for being tested together (Holm, 1979)."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(1.0, float(each)) for each in adjusted]


def paired_cohen_d(differences: ArrayLike, clusters: ArrayLike | None = None) -> Estimate:
    """The mean difference over its sample standard deviation."""
    given = np.asarray(differences, dtype=float)
    if len(given) < 2 or np.ptp(given) < 1e-12:
        return Estimate.undefined(NO_VARIATION if len(given) else NO_DATA, len(given))

    def effect(totals: Floats) -> Floats:
        n, lead = totals[:, 0], totals[:, 1] / totals[:, 0]
        variance = (totals[:, 2] - n * lead**2) / (n - 1)
        return lead / np.sqrt(np.where(variance > 1e-14, variance, np.nan))

    return jackknife(
        cluster_sums(np.column_stack([np.ones(len(given)), given, given**2]), clusters), effect, len(given)
    )
