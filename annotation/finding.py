"""Picking out pairs, for the owner's list and the API."""

import re
from datetime import date
from typing import Literal

from django.db.models import F, Q, QuerySet
from django.utils.translation import gettext as _
from pydantic import Field

from adjudication.models import Vote
from pairmark import db
from pairmark.text import Text
from studies.models import Pair, Review, State, Study, Tally
from studies.models.tally import OUT_OF_PLAY
from studies.narrowing import MOST_WORDS, Narrowing, refuse_unknown, with_system
from studies.outcomes import OUTCOMES, length_for, outcome_for

SHORTEST_PART = 6
"""Of a pair's id. A shorter one would match by chance."""
_SPLIT = Q(votes_a__gt=0, votes_b__gt=0) | Q(
    votes_tie__gt=0, votes_tie__lt=F("votes_a") + F("votes_b") + F("votes_tie")
)
_BY_VOTES = Q(state=State.DECIDED) & ~Q(decided_by="ruling")
_SHOW = {state: Q(state=state) for state in State.values} | {
    "voted": Q(votes_a__gt=0) | Q(votes_b__gt=0) | Q(votes_tie__gt=0),
    "disputed": _SPLIT,
    "unanimous": _BY_VOTES & ~_SPLIT,
    "majority": _BY_VOTES & _SPLIT,
    "ruled": Q(decided_by="ruling"),
    "queued": Q(review__in=Review.values),
    "unready": Q(ready=False),
}


def _pairs_found_by(study: Study, sought: str) -> list[int]:
    """Their ids, because a list counts its matches and then reads a page of them. Apostrophes come in two shapes."""
    as_an_id = Q(external_id__in={sought, sought.lower(), sought.upper()})
    with_each_word = Q(*(Q(text__icontains=word) for word in re.split(r"[\s'’]+", sought)[:MOST_WORDS]))
    queries, pairs = study.queries.filter(as_an_id | with_each_word), study.pairs.values_list("pk", flat=True)
    found = [*pairs.filter(as_an_id), *Pair.objects.filter(query__in=queries).values_list("pk", flat=True)]
    part = sought.rstrip("…")  # Lists shorten long ids.
    if not found and len(part) >= SHORTEST_PART:
        return list(pairs.filter(external_id__icontains=part))
    return found


class PairFilter(Narrowing):
    show: str = Field("", pattern=f"^({'|'.join(_SHOW)})?$")
    q: Text = Field("", description="The id of a pair or its query, words from the query, or else part of a pair's id.")
    arm: Text = ""
    review: Text = ""
    against: Text = Field("", description="A second system.")
    outcome: Literal["", "won", "tied", "lost", "any"] = Field("", description="For `system`.")
    on: Text = Field("", description="The dimension that `outcome` is about. Default: overall.")
    length: Literal["", "longer", "similar", "shorter"] = Field("", description="Of `system`'s report.")
    annotator: Text = ""
    other: Text = Field("", description="A second annotator.")
    since: date | None = None
    until: date | None = None

    def matching(self, study: Study) -> QuerySet[Tally]:
        equal = self.model_dump(include={"arm", "review"}, exclude_defaults=True)
        tallies = self.tallies(study).filter(
            with_system(self.against), _SHOW.get(self.show, Q()), Q() if self.arm else Q(main=True), **equal
        )
        if self.outcome or self.length:
            self.require_system()
        if self.outcome:
            refuse_unknown(_("Dimension"), self.on, [each.key for each in study.protocol.dimensions])
            tallies = tallies.exclude(state__in=OUT_OF_PLAY).exclude(turn=None)
            wanted = OUTCOMES if self.outcome == "any" else [self.outcome]
            tallies = tallies.alias(outcome=outcome_for(self.system, self.on)).filter(outcome__in=wanted)
        if self.length:
            tallies = tallies.alias(length=length_for(self.system)).filter(length=self.length)
        if words := self.q.strip():
            tallies = tallies.filter(pair__in=db.listed(_pairs_found_by(study, words)))
        votes = Vote.objects.filter(study=study)
        for name in filter(None, (self.annotator, self.other)):
            theirs = study.members.filter(Q(pseudonym=name) | Q(name=name))
            tallies = tallies.filter(pk__in=votes.filter(member__in=theirs).values("tally"))
        for day, lookup in ((self.since, "gte"), (self.until, "lte")):
            if day:
                tallies = tallies.filter(pk__in=votes.filter(**{f"cast_at__date__{lookup}": day}).values("tally"))
        return tallies
