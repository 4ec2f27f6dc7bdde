from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db.models import Q
from django.utils.translation import gettext as _

from adjudication.deciding import Ballot, Outcome
from adjudication.models import Exclusion, Purpose, Vote
from exchange.models import Mention
from exchange.records import Placed, VoteRecord
from exchange.storing.draft import DraftBatch
from pairmark import db, ids, rows
from studies.membership import new_pseudonym
from studies.models import Role, Tally
from studies.sides import Sides, opposite, spelt_out


def _purpose(vote: VoteRecord) -> str:
    return Purpose.MODEL.value if vote.model else Purpose.IMPORTED.value


def ballots_of(votes: Sequence[VoteRecord]) -> list[Ballot]:
    voters: dict[str, int] = {}
    return [
        Ballot(
            number,
            vote.choice,
            _purpose(vote),
            confidence=vote.confidence,
            member=voters.setdefault(vote.annotator.casefold(), number),
            dimensions=vote.dimensions,
        )
        for number, vote in enumerate(votes, 1)
    ]


class _Stored(NamedTuple):
    pk: int
    batch: int | None
    choice: str
    dimensions: dict[str, str]
    reason: str
    confidence: str

    def repeats(self, earlier: _Stored) -> bool:
        """It says nothing that the earlier one did not."""
        details = zip(self[3:], earlier[3:], strict=True)
        return self.choice == earlier.choice and all(not now or now == then for now, then in details)


def _repeats(new: list[_Stored], earlier: list[_Stored]) -> dict[int, int]:
    """Which of one voter's rows on a pair only repeat an earlier import's, with the vote that each repeats.

    The file's last row is the voter's last word. It is a repeat only if that leaves the same vote standing.
    """
    repeats, unmatched = {}, list(earlier)
    for vote in reversed(new):
        if same := next((each for each in reversed(unmatched) if vote.repeats(each)), None):
            unmatched.remove(same)
            repeats[vote.pk] = same.pk
    last = [*earlier, *(vote for vote in new if vote.pk not in repeats)][-1]
    if not new[-1].repeats(last):
        repeats.pop(new[-1].pk, None)
    return repeats


class VoteStore:
    def __init__(self, draft: DraftBatch) -> None:
        self.draft = draft
        # By pseudonym too, so that the study's own export brings nobody's vote a second time.
        self.raters = {
            (known_as.casefold(), role == Role.MODEL): pk
            for pk, role, *names in draft.study.members.values_list("pk", "role", "name", "pseudonym")
            for known_as in names
        }
        self.named: set[tuple[str, bool]] = set()
        self.added_to: set[int] = set()
        """The tallies that were there before these votes, and so have to be settled again."""

    @staticmethod
    def swapped(vote: VoteRecord) -> VoteRecord:
        dimensions = {key: opposite(verdict) for key, verdict in vote.dimensions.items()}
        changes = {"choice": opposite(vote.choice), "dimensions": dimensions, "shown_left": opposite(vote.shown_left)}
        # With a known order, the reason's numbering goes by that.
        reason = vote.reason if vote.shown_left else spelt_out(Sides("b").stored_text(vote.reason))
        return vote.model_copy(update=changes | {"reason": reason})

    def _rater(self, vote: VoteRecord) -> int:
        study, name, key = self.draft.study, vote.annotator, (vote.annotator.casefold(), vote.model)
        if key not in self.raters:
            named = vote.model and "@" not in name
            pseudonym = f"model:{name}" if named else new_pseudonym(study, "model" if vote.model else "rater")
            role = Role.MODEL if vote.model else Role.IMPORTED
            self.raters[key] = study.members.create(name=name, role=role, pseudonym=pseudonym).pk
        if key not in self.named:
            self.named.add(key)
            (self.draft.summary.models if vote.model else self.draft.summary.people).append(name)
        return self.raters[key]

    def _row(self, tally_id: int, vote: VoteRecord) -> dict[str, Any]:
        row: dict[str, object] = {
            "study_id": self.draft.study.pk,
            "batch_id": self.draft.batch.pk,
            "tally_id": tally_id,
        }
        row |= {"member_id": self._rater(vote), "public_id": ids.public_id(), "purpose": _purpose(vote)}
        return row | {
            name: getattr(vote, name)
            for name in ("choice", "dimensions", "reason", "confidence", "seconds", "shown_left")
        }

    def add_decided(self, voted: Sequence[tuple[int, Sequence[VoteRecord], Outcome]]) -> None:
        """The votes of new pairs, whose tallies already reflect them."""
        for _tally, _votes, outcome in voted:
            self.draft.summary.votes_replacing += list(outcome.exclusions.values()).count(Exclusion.CORRECTED)
        self._insert(
            [
                self._row(tally_id, vote)
                | {"excluded_because": str(outcome.exclusions[number]), "in_agreement": number in outcome.in_agreement}
                for tally_id, votes, outcome in voted
                for number, vote in enumerate(votes, 1)
            ]
        )

    def add_to_known(self, voted: Sequence[tuple[int, Sequence[VoteRecord]]]) -> None:
        """All are stored for now. Only the whole import shows which of them `drop_repeats` can take out."""
        if not voted:
            return
        tallies = dict(Tally.objects.filter(pair__in=[pair for pair, _ in voted], main=True).values_list("pair", "pk"))
        self.added_to.update(tallies.values())
        waits = {"excluded_because": Exclusion.SURPLUS.value}
        self._insert([self._row(tallies[pair], vote) | waits for pair, votes in voted for vote in votes])

    def drop_repeats(self) -> None:
        """So that a file which is imported again adds nothing, and a corrected one only its corrections."""
        batch, summary, tallies = self.draft.batch.pk, self.draft.summary, sorted(self.added_to)
        for at in range(0, len(tallies), 200):
            by_voter: defaultdict[tuple[object, ...], list[_Stored]] = defaultdict(list)
            on_labels = Q(batch__isnull=False) | Q(purpose=Purpose.LABEL)
            stored = Vote.objects.filter(on_labels, tally__in=tallies[at : at + 200]).order_by("pk")
            for tally, member, order, *fields in stored.values_list("tally", "member", "shown_left", *_Stored._fields):
                vote = _Stored(*fields)
                by_voter[tally, member, order if vote.batch else ""].append(vote)
            repeats: dict[int, int] = {}
            for votes in by_voter.values():
                new, earlier = [each for each in votes if each.batch == batch], [v for v in votes if v.batch != batch]
                found = _repeats(new, earlier) if new and earlier else {}
                summary.votes_replacing += len(new) - len(found) if earlier else max(0, len(new) - 1)
                repeats |= found
            with self.draft.writing():
                self.draft.mention(Mention.Kind.VOTE, repeats.values())
                for start in range(0, len(gone := list(repeats)), 500):
                    db.delete_rows(Vote._meta.db_table, gone[start : start + 500])
            summary.votes, summary.votes_known = summary.votes - len(repeats), summary.votes_known + len(repeats)

    def add_rows(self, placed: Sequence[Placed]) -> None:
        pairs = self.draft.study.pairs.filter(external_id__in={each.record.id for each in placed})
        known = dict(pairs.values_list("external_id", "pk"))
        for each in placed:
            if each.record.id not in known:
                self.draft.reject(each.place.error(_("no pair has the id “%(id)s”.") % {"id": each.record.id}))
        self.add_to_known([(known[each.record.id], [each.record]) for each in placed if each.record.id in known])

    def _insert(self, values: list[dict[str, Any]]) -> None:
        known = {dimension.key for dimension in self.draft.study.protocol.dimensions}
        self.draft.summary.foreign_dimensions += sum(not known.issuperset(row["dimensions"]) for row in values)
        self.draft.summary.votes += len(rows.insert(Vote, values))
