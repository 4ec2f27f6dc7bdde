"""How often each rater is right, estimated from everybody's votes at once.

The one-coin model of Dawid and Skene (1979), fitted by expectation-maximisation, with labels taken as equally
likely. Items with a known answer anchor it.
"""

import numpy as np
from numpy.typing import ArrayLike

from pairmark.stats.estimate import Estimate
from pairmark.stats.means import wilson
from pairmark.text import N_

NOTHING_TO_COMPARE = N_("None of their votes can be compared with another person's or with a known answer.")


def reliabilities(items: ArrayLike, raters: ArrayLike, labels: ArrayLike, known: ArrayLike) -> dict[int, Estimate]:
    """By rater. One entry per vote in each array; `known` is the item's true label, or -1.

    The interval is Wilson's on the expected number right, so it leaves out the doubt about the items' true labels.
    """
    item, rater, label, truth = map(np.asarray, (items, raters, labels, known))
    found = {int(each): Estimate.undefined(NOTHING_TO_COMPARE) for each in np.unique(rater)}
    usable = (np.bincount(item)[item] >= 2) | (truth >= 0) if len(item) else np.zeros(0, dtype=bool)
    if not usable.any():
        return found
    item, rater, label, truth = item[usable], rater[usable], label[usable], truth[usable]
    kinds, votes = max(2, int(label.max()) + 1), np.bincount(rater)
    cell, size = item.astype(np.int64) * kinds + label, (int(item.max()) + 1) * kinds
    accuracy = np.full(len(votes), 0.75)
    for _step in range(30):
        weight = np.log(accuracy * (kinds - 1) / (1 - accuracy))[rater]
        odds = np.exp(np.clip(np.bincount(cell, weight, size), -300, 300)).reshape(-1, kinds)
        right = np.bincount(rater, np.where(truth >= 0, label == truth, odds.ravel()[cell] / odds.sum(axis=1)[item]))
        accuracy, before = (right + 1.5) / (votes + 2), accuracy
        if np.abs(accuracy - before).max() < 1e-4:
            break
    return found | {int(each): wilson(right[each], int(votes[each])) for each in np.flatnonzero(votes)}
