"""Which of the reports on a query are compared."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import combinations

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from exchange.models import Mention
from exchange.storing.draft import DraftBatch
from exchange.storing.pairs import NewPair
from exchange.storing.queries import StoredQuery
from exchange.storing.reports import Piece
from pairmark import ids
from pairmark.errors import UserError
from pairmark.wire.options import Options
from studies.models import Report

MOST_PAIRS_A_QUERY = 5000


def in_drawn_order(one: Piece, other: Piece) -> NewPair:
    """A hash of the content picks a."""
    content = NewPair(one, other).digest
    a, b = sorted((one, other), key=lambda each: ids.number(content, each.digest, each.system))
    return NewPair(a, b)


def pairable(named: Collection[str]) -> QuerySet[Report]:
    """Reports that came alone. A system that is asked for by name may also lend those that came in a pair."""
    lent = Q(system__in=named, origin__isnull=True)
    return Report.objects.filter(Q(pooled=True) | lent, query__curated=False).order_by("-pooled", "pk")


def may_meet(systems: Iterable[str], baselines: Collection[str]) -> bool:
    return not baselines or any(system in baselines for system in systems)


def sample_size(sample: int, new: int, possible: int) -> int:
    """How many of a query's new pairs are made: their share of the sample, rounded up."""
    return min(new, math.ceil(sample * new / possible))


def pools_on(queries: Sequence[StoredQuery], reports: QuerySet[Report]) -> Iterable[list[Piece]]:
    """For each query, one report of each system."""
    by_id = {query.id: query for query in queries}
    pools: defaultdict[int, dict[str, Piece]] = defaultdict(dict)
    for pk, query, system, digest, measures in reports.filter(query__in=by_id).values_list(
        "pk", "query", "system", "digest", "measures"
    ):
        pools[query].setdefault(system, Piece(by_id[query], system, digest, measures, id=pk))
    return (list(pool.values()) for pool in pools.values())


class Pairer:
    def __init__(self, draft: DraftBatch, options: Options) -> None:
        self.draft, self.baselines, self.sample = draft, set(options.baseline), options.sample
        systems = sorted({*draft.study.systems, *draft.systems} - {""})
        if not self.baselines.issubset(systems):
            raise UserError(_("The baseline must be one of these systems: %(names)s.") % {"names": ", ".join(systems)})
        self.met: Counter[frozenset[str]] = Counter()
        self.played: Counter[str] = Counter()
        if self.sample:
            for *both, count in draft.study.pairs.values_list("system_a", "system_b").annotate(Count("pk")):
                self._count(both, count)

    def _count(self, both: Sequence[str], times: int = 1) -> None:
        self.met[frozenset(both)] += times
        self.played.update(dict.fromkeys(both, times))

    def pairs_on(self, queries: Sequence[StoredQuery]) -> list[NewPair]:
        """The pairs that this batch's reports make, with each other and with earlier ones. Some may exist."""
        ours, pairs = self._brought(queries), []
        for pool in pools_on(queries, pairable(self.baselines)):
            if math.comb(len(pool), 2) > MOST_PAIRS_A_QUERY and not self.baselines:
                raise UserError(
                    _("%(n)d reports on one query are too many to pair all against all. Choose a baseline.")
                    % {"n": len(pool)}
                )
            possible = [(a, b) for a, b in combinations(pool, 2) if may_meet((a.system, b.system), self.baselines)]
            wanted = [both for both in possible if both[0].id in ours or both[1].id in ours]
            self.draft.summary.unmatched += 0 if possible else len(pool)
            if self.sample and wanted:
                wanted = self._balanced(wanted, sample_size(self.sample, len(wanted), len(possible)))
            pairs += [in_drawn_order(*both) for both in wanted]
        return pairs

    def _brought(self, queries: Sequence[StoredQuery]) -> set[int]:
        """The ids of the batch's reports on these queries."""
        batch = self.draft.batch
        brought = Q(batch=batch)
        if not self.sample:  # A sample is drawn once for each report.
            brought |= Q(Exists(batch.mentions.filter(kind=Mention.Kind.REPORT, row=OuterRef("pk"))))
        # Not as a filter, for which SQLite would go through the whole batch at every call.
        on_these = Report.objects.filter(query__in=[query.id for query in queries]).annotate(is_ours=brought)
        return {pk for pk, is_ours in on_these.values_list("pk", "is_ours") if is_ours}

    def _balanced(self, left: list[tuple[Piece, Piece]], count: int) -> list[tuple[Piece, Piece]]:
        """Each time, the two systems that have met least, then those that have played least."""

        def load(both: tuple[Piece, Piece]) -> tuple[int, int, int]:
            systems = [piece.system for piece in both]
            lot = ids.number(both[0].query.key, *sorted(systems))
            return self.met[frozenset(systems)], sum(self.played[system] for system in systems), lot

        chosen: list[tuple[Piece, Piece]] = []
        while len(chosen) < count:
            chosen.append(min(left, key=load))
            left.remove(chosen[-1])
            self._count([piece.system for piece in chosen[-1]])
        return chosen
