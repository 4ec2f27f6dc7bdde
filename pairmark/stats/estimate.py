"""A figure with its n and interval, and the jackknife that most intervals come from."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pairmark.text import N_

Floats = NDArray[np.float64]
Z = 1.959963984540054

NO_DATA = N_("A dash means that there is nothing to compute that figure from yet.")
NO_SPREAD = N_("There are too few queries for an interval.")


@dataclass(frozen=True)
class Estimate:
    value: float | None
    low: float | None
    high: float | None
    n: int
    why: str = ""
    """Why the value or its interval is missing."""

    @classmethod
    def undefined(cls, why: str, n: int = 0) -> Estimate:
        return cls(None, None, None, n, why)

    def as_dict(self) -> dict[str, float | str | None]:
        figure: dict[str, float | str | None] = {"value": self.value, "low": self.low, "high": self.high, "n": self.n}
        return figure | {"why": self.why} if self.why else figure


def t_quantile(freedom: int) -> float:
    """Student's 97.5% point: tabled up to 4 degrees of freedom, then by the Cornish-Fisher expansion."""
    if freedom <= 4:
        return (12.706, 4.303, 3.182, 2.776)[freedom - 1]
    return Z + 2.37227 / freedom + 2.82250 / freedom**2 + 2.55585 / freedom**3 + 1.58953 / freedom**4


def scaled(weights: ArrayLike | None, n: int) -> Floats:
    """Weights with a mean of 1."""
    if weights is None or not n:
        return np.ones(n)
    return np.asarray(weights, dtype=float) / np.asarray(weights, dtype=float).mean()


def cluster_sums(columns: Floats, clusters: ArrayLike | None) -> Floats:
    """One row per cluster. With one cluster or none, each item stands alone."""
    if clusters is None or not len(columns):
        return columns
    labels = np.asarray(clusters)
    if labels.dtype.kind != "i" or labels.min() < 0 or labels.max() > 4 * len(labels) + 1000:
        labels = np.unique(labels, return_inverse=True)[1]
    used = np.bincount(labels) > 0
    if used.sum() < 2:
        return columns
    return np.column_stack([np.bincount(labels, column)[used] for column in columns.T]).astype(float)


def jackknife(
    sums: Floats, statistic: Callable[[Floats], Floats], n: int, bounds: tuple[float, float] = (-math.inf, math.inf)
) -> Estimate:
    """Leave out one cluster at a time (Tukey, 1958). `statistic` maps rows of column totals to values."""
    total, count = sums.sum(axis=0), len(sums)
    with np.errstate(divide="ignore", invalid="ignore"):
        value, without = float(statistic(total[None, :])[0]), statistic(total - sums)
    if not math.isfinite(value):
        return Estimate.undefined(NO_DATA, n)
    if count < 2 or not np.isfinite(without).all():
        return Estimate(value, None, None, n, NO_SPREAD)
    margin = t_quantile(count - 1) * math.sqrt((count - 1) * float(without.var()))
    return Estimate(value, max(bounds[0], value - margin), min(bounds[1], value + margin), n)
