"""Agreement between raters on nominal labels.

`counts` has a row per item and a column per label, holding how many raters gave it. Items may have any number of
raters. n is the number of items with two or more.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from pairmark.stats.estimate import NO_SPREAD, Estimate, Floats, cluster_sums, jackknife, scaled
from pairmark.stats.means import proportion
from pairmark.text import N_

ByItem = ArrayLike | None
MOST_FOR_THE_PACKAGE = 20_000
"""Items. `krippendorff` takes several hundred bytes for each, so beyond this alpha comes from the same sums too."""
NO_OVERLAP = N_("No pair has votes from two people yet.")
ONE_LABEL = N_("Every vote has the same label, so agreement cannot be told from chance.")


def count_table(items: ArrayLike, labels: ArrayLike, shape: tuple[int, int]) -> Floats:
    """Counts from one item number and one label number per vote."""
    cells = np.asarray(items, dtype=np.int64) * shape[1] + np.asarray(labels, dtype=np.int64)
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape).astype(float)


def _rated(counts: ArrayLike, clusters: ByItem, weights: ByItem, fewest: int) -> tuple[Floats, Floats, ByItem, Floats]:
    table = np.asarray(counts, dtype=float)
    raters = table.sum(axis=1)
    kept = raters >= fewest
    groups, weight = (None if each is None else np.asarray(each)[kept] for each in (clusters, weights))
    return table[kept], raters[kept], groups, scaled(weight, int(kept.sum()))


def _pairwise(table: Floats, raters: Floats) -> Floats:
    """The share of an item's pairs of raters who agree; 0 with one rater."""
    agreeing, possible = table * (table - 1), raters * (raters - 1)
    return agreeing.sum(axis=1) / np.maximum(possible, 1)


def observed_agreement(counts: ArrayLike, clusters: ByItem = None, weights: ByItem = None) -> Estimate:
    table, raters, groups, weight = _rated(counts, clusters, weights, 2)
    return proportion(_pairwise(table, raters), groups, weight) if len(table) else Estimate.undefined(NO_OVERLAP)


def _fleiss_columns(table: Floats, raters: Floats) -> Floats:
    return np.column_stack([_pairwise(table, raters), raters >= 2, table / np.maximum(raters, 1)[:, None]])


def _fleiss(totals: Floats) -> Floats:
    shares = totals[:, 2:] / totals[:, 2:].sum(axis=1, keepdims=True)
    chance = (shares**2).sum(axis=1)
    return (totals[:, 0] / totals[:, 1] - chance) / (1 - chance)


def _not_certain(estimate: Estimate, clusters: int, shares: Floats) -> Estimate:
    """With no disagreement the jackknife sees no spread. Up to 3 in n could still disagree (the rule of three)."""
    if estimate.low is None or estimate.high is None or estimate.high - estimate.low > 1e-12:
        return estimate
    if estimate.low < 1 - 1e-12:  # The clusters are all alike in some other way.
        return replace(estimate, low=None, high=None, why=NO_SPREAD)
    chance = float(((shares / shares.sum()) ** 2).sum())
    return replace(estimate, value=1.0, high=1.0, low=max(-1, 1 - 3 / clusters / (1 - chance)))


def fleiss_kappa(
    counts: ArrayLike, clusters: ByItem = None, weights: ByItem = None, *, mirrored: bool = False
) -> Estimate:
    """Fleiss (1971), as Gwet (2014) extends it to unequal numbers of raters: an item with one informs chance only."""
    table, raters, groups, weight = _rated(counts, clusters, weights, 1)
    n, columns = int((raters >= 2).sum()), _fleiss_columns(table, raters) * weight[:, None]
    if mirrored:
        columns[:, 2:4] = columns[:, 2:4].mean(axis=1, keepdims=True)
    shares = columns[:, 2:].sum(axis=0)
    if not n or np.count_nonzero(shares) < 2:
        return Estimate.undefined(ONE_LABEL if n else NO_OVERLAP, n)
    sums = cluster_sums(columns, groups)
    return _not_certain(jackknife(sums, _fleiss, n, (-1, 1)), int(np.count_nonzero(sums[:, 1])), shares)


def order_neutral_kappa(counts: ArrayLike, clusters: ByItem = None, weights: ByItem = None) -> Estimate:
    """Fleiss' kappa with the first two labels taken as equally likely, so that it ignores which report is called a."""
    return fleiss_kappa(counts, clusters, weights, mirrored=True)


def kappa_difference(counts: ArrayLike, in_first: ArrayLike, clusters: ArrayLike | None = None) -> Estimate:
    """Fleiss' kappa of the first group of items less that of the others. The groups may share clusters."""
    table, first = np.asarray(counts, dtype=float), np.asarray(in_first, dtype=bool)
    for part in (table[first], table[~first]):
        if (kappa := fleiss_kappa(part)).value is None:
            return kappa
    raters = table.sum(axis=1)
    columns = _fleiss_columns(table, raters)
    of_first, of_second = columns * first[:, None], columns * ~first[:, None]
    sums = cluster_sums(np.hstack([of_first, of_second]), clusters)
    half = columns.shape[1]
    return jackknife(sums, lambda t: _fleiss(t[:, :half]) - _fleiss(t[:, half:]), int((raters >= 2).sum()), (-2, 2))


def krippendorff_alpha(counts: ArrayLike, clusters: ByItem = None, weights: ByItem = None) -> Estimate:
    """Nominal alpha. The value is the `krippendorff` package's. The interval and weights, which it lacks, use sums."""
    import krippendorff

    table, raters, groups, weight = _rated(counts, clusters, weights, 2)
    n, shares = len(table), table.sum(axis=0)
    if not n or np.count_nonzero(shares) < 2:
        return Estimate.undefined(ONE_LABEL if n else NO_OVERLAP, n)

    def alpha(totals: Floats) -> Floats:
        votes = totals[:, 1:].sum(axis=1)
        return 1 - (votes - 1) * (votes - totals[:, 0]) / (votes**2 - (totals[:, 1:] ** 2).sum(axis=1))

    sums = cluster_sums(np.column_stack([_pairwise(table, raters) * raters, table]) * weight[:, None], groups)
    estimate = jackknife(sums, alpha, n, (-1, 1))
    if weights is None and n <= MOST_FOR_THE_PACKAGE:
        value = float(krippendorff.alpha(value_counts=table.astype(np.int64), level_of_measurement="nominal"))
        estimate = replace(estimate, value=value)
    return _not_certain(estimate, len(sums), shares)


def cohen_kappa(first: ArrayLike, second: ArrayLike, clusters: ArrayLike | None = None) -> Estimate:
    """Cohen (1960), from two raters' labels on the same items."""
    one, other = np.asarray(first), np.asarray(second)
    labels = np.union1d(one, other)
    if len(labels) < 2:
        return Estimate.undefined(ONE_LABEL if len(one) else NO_OVERLAP, len(one))

    def kappa(totals: Floats) -> Floats:
        shares = totals / totals[:, :1]
        chance = (shares[:, 2 : 2 + len(labels)] * shares[:, 2 + len(labels) :]).sum(axis=1)
        return (shares[:, 1] - chance) / (1 - chance)

    columns = np.column_stack([np.ones(len(one)), one == other, one[:, None] == labels, other[:, None] == labels])
    sums = cluster_sums(columns, clusters)
    return _not_certain(jackknife(sums, kappa, len(one), (-1, 1)), len(sums), columns[:, 2 : 2 + len(labels)].sum(0))
