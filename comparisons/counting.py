"""Counting the pairs and votes of many match-ups in a few queries."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db.models import Count, F

from adjudication.models import Purpose, Vote
from comparisons.findings import in_play
from studies.models import Study, Tally
from studies.outcomes import outcome_for


@dataclass
class Counts:
    queries: int = 0
    outcomes: Counter[str] = field(default_factory=Counter)
    """Of its pairs, as its first system sees them."""
    votes: Counter[str] = field(default_factory=Counter)
    """By purpose."""
    on_full_count_pairs: list[int] = field(default_factory=list)
    """The votes cast on each pair that gets all of them, to measure agreement."""


def count_match_ups(study: Study, match_up_ids: Sequence[int]) -> dict[int, Counts]:
    counts = {pk: Counts() for pk in match_up_ids}
    tallies = in_play(study).filter(match_up__in=match_up_ids)
    for pk, queries in tallies.values_list("match_up").annotate(Count("query_key", distinct=True)):
        counts[pk].queries = queries
    outcomes = tallies.filter(turn__isnull=False).values_list("match_up", outcome_for(F("match_up__first")))
    for pk, outcome, pairs in outcomes.annotate(Count("pk")):
        counts[pk].outcomes[outcome] = pairs

    started = Tally.objects.filter(match_up__in=match_up_ids, turn__isnull=False)
    cast = Vote.objects.filter(tally__in=started, original=None, purpose__in=[Purpose.LABEL, Purpose.IMPORTED])
    cast = cast.exclude(batch__published=False)
    for pk, purpose, votes in cast.values_list("tally__match_up", "purpose").annotate(Count("pk")):
        counts[pk].votes[purpose] = votes
    if study.protocol.compares:
        kept = cast.filter(purpose=Purpose.LABEL, tally__full_count_draw__lt=study.protocol.full_count_share)
        for pk, _tally, votes in kept.values_list("tally__match_up", "tally").annotate(Count("pk")):
            counts[pk].on_full_count_pairs.append(votes)
    return counts
