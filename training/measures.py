"""The papers' measures on held-out rows, with intervals that allow for shared queries."""

from collections.abc import Sequence
from typing import NamedTuple

from pairmark import stats
from training.recipe import What


class Outcome(NamedTuple):
    item: str
    """A judge's two orders share it."""
    query: str
    value: float | None
    """None where the scorer failed, which says nothing about the model."""
    is_usable: bool
    lead: float | None = None
    """Of the chosen report's score over the rejected one's."""


def _by_item(outcomes: Sequence[Outcome]) -> dict[str, Outcome]:
    """An item counts as its worse order."""
    scored = [each for each in outcomes if each.value is not None]
    best_first = sorted(scored, key=lambda each: (each.value or 0, each.is_usable), reverse=True)
    return {each.item: each for each in best_first}


def measured(what: What, outcomes: Sequence[Outcome]) -> dict[str, stats.Estimate]:
    items = _by_item(outcomes).values()
    queries, values = [each.query for each in items], [each.value or 0 for each in items]
    found = {"value": (stats.mean if what == "writer" else stats.proportion)(values, queries)}
    found["usable"] = stats.proportion([each.is_usable for each in items], queries)
    if what == "rubrics":
        scored = [each for each in items if each.lead is not None]
        found["cohen_d"] = stats.paired_cohen_d([each.lead or 0 for each in scored], [each.query for each in scored])
    return found


def gain(before: Sequence[Outcome], after: Sequence[Outcome]) -> stats.Estimate:
    """Paired, on the items that were scored both times."""
    earlier, later = _by_item(before), _by_item(after)
    both = sorted(earlier.keys() & later.keys())
    now, then = ([side[item].value or 0 for item in both] for side in (later, earlier))
    return stats.paired_difference(now, then, [later[item].query for item in both])


def in_words(estimate: stats.Estimate, form: str = ".1%") -> str:
    if estimate.value is None:
        return "–"
    interval = "" if estimate.low is None else f" ({estimate.low:{form}} to {estimate.high:{form}})"
    return f"{estimate.value:{form}}{interval}"
