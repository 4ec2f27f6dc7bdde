"""What voters wrote, by system."""

from collections.abc import Callable
from typing import Literal, TypedDict

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from pydantic import Field

from adjudication.models import Purpose, Vote, counted_votes
from adjudication.naming import Naming
from pairmark.fields import as_text
from pairmark.text import Text
from studies.models import Study
from studies.models.tally import OUT_OF_PLAY
from studies.narrowing import MOST_WORDS, Narrowing, refuse_unknown

_MENTION = r"(report|response|answer|报告|回答) ?#?[{0}{1}]([^a-z0-9]|$)|(^|[^a-z0-9])r{0}([^a-z0-9]|$)"


class Quotation(TypedDict):
    system: str
    quote: str
    note: str


class Reason(TypedDict):
    """A counted vote's words, with systems' names in place of "Report 1" and "Report 2"."""

    vote: str
    pair: str
    query: str
    annotator: str
    systems: list[str]
    preferred: str | None
    shown_left: str | None
    reason: str
    evidence: list[Quotation]


class ReasonFilter(Narrowing):
    against: Text = Field("", description="A second system.")
    outcome: Literal["", "won", "tied", "lost"] = Field("", description="The vote, for `system`.")
    q: Text = Field("", max_length=200, description="Words that must all be in the reason, the evidence or the query.")

    def matching(self, study: Study) -> QuerySet[Vote]:
        refuse_unknown(_("System"), self.against, study.systems)
        match_ups = study.match_ups.of_system(self.system).of_system(self.against)
        tallies = self.tallies(study).filter(match_up__in=match_ups, turn__isnull=False)
        votes = with_words(study).filter(self._outcome(), tally__in=tallies)
        for word in self.q.split()[:MOST_WORDS]:
            in_query = Q(tally__pair__query__text__icontains=word)
            named = _about([name for name in study.systems if word.casefold() in name.casefold()])
            votes = votes.filter(Q(reason__icontains=word) | Q(evidence_text__icontains=word) | in_query | named)
        return votes

    def _outcome(self) -> Q:
        if self.outcome in ("", "tied"):
            return Q(choice="tie") if self.outcome else Q()
        self.require_system()
        as_a, as_b = ("a", "b") if self.outcome == "won" else ("b", "a")
        return Q(choice=as_a, tally__pair__system_a=self.system) | Q(choice=as_b, tally__pair__system_b=self.system)


def _about(systems: list[str]) -> Q:
    """Reasons that call one of these systems by its place on the page, and so are shown with its name."""
    swapped = Q(shown_left="b") & ~Q(purpose=Purpose.IMPORTED)
    as_a, as_b = Q(tally__pair__system_a__in=systems), Q(tally__pair__system_b__in=systems)
    first, second = (Q(reason__iregex=_MENTION.format(*names)) for names in ("1a", "2b"))
    return (~swapped & (as_a & first | as_b & second)) | (swapped & (as_b & first | as_a & second))


def with_words(study: Study) -> QuerySet[Vote]:
    counted = counted_votes(study).exclude(tally__state__in=OUT_OF_PLAY).alias(evidence_text=as_text("evidence"))
    return counted.exclude(reason="", evidence_text="[]")


def for_reading(votes: QuerySet[Vote]) -> QuerySet[Vote]:
    return votes.select_related("member", "tally__pair__query").defer("tally__pair__query__context")


def naming_of(vote: Vote) -> Naming:
    pair = vote.tally.pair
    return Naming(pair.pk, pair.system_a, pair.system_b, vote.shown_left, vote.purpose == Purpose.IMPORTED)


def reason_of(vote: Vote, shown: Callable[[str], str] = str) -> Reason:
    """What its voter wrote passes through `shown`."""
    naming, pair = naming_of(vote), vote.tally.pair
    return Reason(
        vote=vote.public_id,
        pair=pair.public_id,
        query=pair.query.text[:300],
        annotator=vote.member.pseudonym,
        systems=[pair.system_a, pair.system_b],
        preferred=naming.system(vote.choice) or None,
        shown_left=naming.system(vote.shown_left) or None,
        reason=shown(naming.text(vote.reason)),
        evidence=[
            Quotation(system=naming.system(each["report"]), quote=each["quote"], note=shown(naming.text(each["note"])))
            for each in vote.evidence
        ],
    )
