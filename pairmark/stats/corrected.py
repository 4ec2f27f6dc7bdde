"""A share from many model verdicts, corrected by a few true ones.

Prediction-powered inference (Angelopoulos, Bates, Fannjiang, Jordan and Zrnic, 2023), with the predictions weighted
by how well they follow the truth, so that a useless judge does no harm. The items with a true value must be a random
sample of all of them.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from pairmark.stats.estimate import Estimate, cluster_sums, t_quantile
from pairmark.stats.means import proportion
from pairmark.text import N_

FEWEST = 10
TOO_FEW = N_("A correction needs at least 10 pairs that both people and the judge have labelled.")


def corrected_share(predicted: ArrayLike, truth: ArrayLike, clusters: ArrayLike | None = None) -> Estimate:
    """Values are between 0 and 1, and `truth` is NaN where it is unknown."""
    guess, true = np.asarray(predicted, dtype=float), np.asarray(truth, dtype=float)
    groups, known = np.arange(len(guess)) if clusters is None else np.asarray(clusters), ~np.isnan(true)
    n, rest = int(known.sum()), int((~known).sum())
    if n < FEWEST:
        return Estimate.undefined(TOO_FEW, len(guess))
    spread = float(guess.var())
    weight = float(np.cov(true[known], guess[known])[0, 1]) / (1 + n / rest) / spread if rest and spread else 0
    if weight <= 0:
        return proportion(true[known], groups[known])
    weight = min(1.0, weight)
    weighed = weight * guess
    errors, others = true[known] - weighed[known], weighed[~known]
    influence = np.empty(len(guess))
    influence[known], influence[~known] = (errors - errors.mean()) / n, (others - others.mean()) / rest
    sums = cluster_sums(influence[:, None], groups)[:, 0]
    labelled = len(cluster_sums(np.ones((n, 1)), groups[known]))
    # As if one more error had been seen each way: a small sample in which the judge never erred proves little.
    variance = float(sums @ sums) * labelled / (labelled - 1) + 2 * (weight / n) ** 2
    value, margin = float(errors.mean() + others.mean()), t_quantile(labelled - 1) * math.sqrt(variance)
    low, share, high = (min(1.0, max(0.0, each)) for each in (value - margin, value, value + margin))
    return Estimate(share, low, high, len(guess))
