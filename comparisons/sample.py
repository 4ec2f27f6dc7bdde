"""What a match-up's votes say so far. The query is the sampling unit, so each has one mean, whatever its votes.

Leads run from -1, where the second system wins every vote, to 1. The interval is Wilson's (1927) with the variance
scaled by the share of votes that take a side, which makes its test of an even match the sign test.
"""

import math
from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

FEWEST_FOR_A_JUDGE = 10
DOUBTED_SPREAD = 3
"""Added to the spread of a judge's hints, so that a few lucky ones give it little weight."""
EVERY_DEPTH = range(1, 100)


class Cast(NamedTuple):
    """One vote."""

    query: Hashable
    lead: int | None
    """1 for the first system, -1 for the second, 0 for a tie. None while somebody is still casting it."""
    hint: float = 0
    """The lead that a judge gave its query, less the mean over the queries that the judge read."""
    closes: bool = False
    """A ruling has closed its query, which gets no more votes."""
    passed_over: bool = False
    """Nobody has been given it, although later ones have been handed out."""


class Range(NamedTuple):
    low: float = -1
    high: float = 1

    def within(self, other: Range) -> Range:
        return Range(max(self.low, other.low), min(self.high, other.high))

    def around(self, other: Range) -> Range:
        return Range(min(self.low, other.low), max(self.high, other.high))

    @property
    def leader(self) -> int:
        """1 or -1 if it rules out an even match, else 0."""
        return (self.low > 0) - (self.high < 0)


def wilson_range(lead: float, variance: float, z: float) -> Range:
    """`variance` is that of the mean lead in an even match."""
    lead, spread = max(-1, min(1, lead)), z * z * variance
    margin = math.sqrt(spread * (1 + spread - lead * lead))
    return Range((lead - margin) / (1 + spread), (lead + margin) / (1 + spread))


class Sample:
    """Running sums, so that looking after every vote costs no more than reading the votes."""

    def __init__(self, judged: int = 0) -> None:
        self.judged = judged
        self.by_query: dict[Hashable, tuple[int, int]] = {}
        self.at_depth: Counter[int] = Counter()
        """How many queries have at least this many votes."""
        self.handed_out: Counter[Hashable] = Counter()
        self.promised: Counter[int] = Counter()
        """As `at_depth`, with the votes that are still being cast."""
        self.closed: set[Hashable] = set()
        self.pending = self.passed_over = 0
        self.leads = self.squares = self.hints = self.hint_squares = self.products = 0.0

    @property
    def queries(self) -> int:
        return len(self.by_query)

    @property
    def mean(self) -> float:
        return self.leads / max(1, self.queries)

    @property
    def worth(self) -> float:
        """In queries. With a good judge, that is more than there are."""
        n = self.queries
        return n * (self.squares + 1) * n / (n + 1) / self._evidence()[1] if n else 0

    def add(self, cast: Cast) -> None:
        if cast.query not in self.closed:
            self.handed_out[cast.query] += 1
            self.promised.update(EVERY_DEPTH[self.handed_out[cast.query] - 1 :][: None if cast.closes else 1])
        if cast.lead is None:
            self.pending, self.passed_over = self.pending + 1, self.passed_over + cast.passed_over
            return
        total, count = self.by_query.get(cast.query, (0, 0))
        self.by_query[cast.query] = (total + cast.lead, count + 1)
        before, after = total / max(1, count), (total + cast.lead) / (count + 1)
        self.leads += after - before
        self.squares += after * after - before * before
        self.products += (after - before) * cast.hint
        if not count:
            self.hints += cast.hint
            self.hint_squares += cast.hint * cast.hint
        if cast.query not in self.closed:
            self.at_depth[count + 1] += 1
            if cast.closes:
                self.at_depth.update(EVERY_DEPTH[count + 1 :])
                self.closed.add(cast.query)

    def _evidence(self) -> tuple[float, float]:
        """The total lead, and its variance in an even match.

        A judge is a control variate, as in the regression estimator of survey sampling (Cochran, 1977). It says how
        unusual the queries so far are among all of them, and has only the weight that the votes bear out.
        """
        n, lead, squares = self.queries, self.leads, self.squares
        if FEWEST_FOR_A_JUDGE <= n < self.judged:
            together = self.products - lead * self.hints / n
            spread = self.hint_squares - self.hints**2 / n
            weight = together / (spread + DOUBTED_SPREAD)
            explained, by_chance = weight * (2 * together - weight * spread), 2 * (squares - lead * lead / n) / n
            lead -= weight * self.hints
            squares -= (explained - by_chance) * (1 - n / self.judged)
        # As if one more query had taken a side: a run of ties does not prove that there is no spread.
        return lead, (squares + 1) * n / (n + 1)

    def least_z(self) -> float:
        """The lead in standard errors, if every vote that is still being cast goes against it."""
        lead, variance = self._evidence()
        return (abs(lead) - self.pending) / math.sqrt(variance + self.pending) if self.queries else 0

    def most_z(self) -> float:
        """The same, if they all go its way."""
        lead, variance = self._evidence()
        return (abs(lead) + self.pending) / math.sqrt(variance) if self.queries else math.inf

    def range(self, z: float, slack: float = 0) -> Range:
        """It holds whichever way the pending votes go, and if the total lead is off by `slack`."""
        if not self.queries:
            return Range()
        (lead, variance), n = self._evidence(), self.queries + self.pending
        slack, variance = slack + self.pending, (variance + self.pending) / n**2
        low, high = (wilson_range((lead + side * slack) / n, variance, z) for side in (-1, 1))
        return Range(low.low, high.high).around(Range(self.mean, self.mean))

    def near_the_mean(self) -> Range:
        """One standard error each way."""
        return wilson_range(self.mean, self.squares / self.queries**2, 1) if self.queries else Range()
