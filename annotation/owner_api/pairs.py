from datetime import datetime
from typing import Literal

from django.http import Http404
from django.shortcuts import get_object_or_404
from pydantic import Field

from adjudication.history import Entry
from adjudication.judgements import Judgement
from adjudication.models import Ruling
from adjudication.rulings import last_ruling
from annotation import gold
from annotation.adjudicating import check_version, rule_unblinded, undo_ruling, version_of
from annotation.finding import PairFilter
from annotation.models import Note
from annotation.notes import NoteFilter, whole_history
from annotation.stranded import bulk_ruling, bulk_undo, stranded
from annotation.submissions import Words
from pairmark import ids
from pairmark.text import Text
from pairmark.wire.base import In, Out, Page
from studies.endpoints import Paging, call, paged
from studies.models import Member, Tally
from studies.sides import AS_IMPORTED

_CONFIRM = "Needed if votes would stop counting, or labels would change or be withdrawn."


class PairQuery(PairFilter, Paging):
    pass


class NoteQuery(NoteFilter, Paging):
    pass


class PairOut(Out):
    id: str = Field(description="For addresses.")
    pair_id: str = Field(description="As imported and exported.")
    system_a: str
    system_b: str
    state: str
    ready: bool
    label: str
    decided_by: str
    review: str
    gold: str
    wanted: int
    counts: dict[str, int]


class Decided(PairOut):
    version: str = Field(description="Name it in a ruling or a gold answer, to get 409 if someone has decided since.")
    ruling: str | None = Field(description="The id of the ruling that stands, for undoing it.")


class PairDetail(Decided):
    history: list[Entry] = Field(description="Report 1 is report a.")


class StrandedOut(PairOut):
    cause: str


class RulingIn(In):
    action: Literal["label", "discard", "redo", "accept", "dismiss"] = "label"
    choice: Literal["a", "b", "tie", ""] = ""
    dimensions: dict[Text, Literal["a", "b", "both_good", "both_bad"]] = {}
    reason: Words
    version: Text | None = None


class GoldIn(In):
    answer: Literal["a", "b", "tie", ""] = Field(description="Empty retires it.")
    reason: Words = ""
    version: Text | None = None
    confirm: bool = Field(False, description="Needed if rescoring would make annotators' votes stop counting.")


class GoldAction(In):
    action: Literal["pilot", "promote"]
    size: int = Field(gold.USUAL_PILOT, description=f"Of a pilot: 1 to {gold.LARGEST_PILOT}.")


class BulkIn(In):
    action: Literal["accept", "discard"] = Field(description="“accept” passes over pairs that have no majority.")
    pairs: list[Text] | None = Field(None, max_length=1000, description="Their `id`s. Default: every stranded pair.")
    confirm: bool = Field(False, description=_CONFIRM)


class Undo(In):
    confirm: bool = Field(False, description=_CONFIRM)


class Count(Out):
    pairs: int


class BulkOut(Count):
    ruling: str = Field(description="For undoing all of it.")


class NoteOut(Out):
    assignment: str = Field(description="Its thread, for a reply.")
    annotator: str
    pair_id: str
    kind: str
    cause: str
    text: str = Field(description="Report 1 is report a.")
    read: bool
    at: datetime


def _pair(tally: Tally) -> PairOut:
    pair = tally.pair
    return PairOut(
        id=pair.public_id,
        pair_id=pair.external_id,
        system_a=pair.system_a,
        system_b=pair.system_b,
        state=tally.state,
        ready=tally.ready,
        label=tally.label,
        decided_by=tally.decided_by,
        review=tally.review,
        gold=pair.gold,
        wanted=tally.wanted,
        counts=tally.counts,
    )


def _note(note: Note) -> NoteOut:
    return NoteOut(
        assignment=note.assignment.public_id,
        annotator=note.assignment.member.pseudonym,
        pair_id=note.assignment.pair.external_id,
        kind=note.kind,
        cause=note.cause,
        text=note.text_for(AS_IMPORTED),
        read=note.read,
        at=note.at,
    )


def _main_tally(member: Member, public_id: str) -> Tally:
    return get_object_or_404(
        Tally.objects.of(member.study).select_related("pair"), main=True, pair__public_id=public_id
    )


def _decided(tally: Tally) -> Decided:
    ruling = last_ruling(tally)
    return Decided(**dict(_pair(tally)), version=version_of(tally), ruling=ruling.public_id if ruling else None)


@call("get", PairQuery)
def list_pairs(member: Member, given: PairQuery) -> Page[PairOut]:
    """List pairs, without their text"""
    return paged(given.matching(member.study).select_related("pair"), given, _pair)


@call("get")
def get_pair(member: Member, public_id: str) -> PairDetail:
    """Read a pair's state and history"""
    tally = _main_tally(member, public_id)
    return PairDetail(**dict(_decided(tally)), history=whole_history(member.study, tally.pair, AS_IMPORTED))


@call("post", RulingIn)
def rule_on_pair(member: Member, given: RulingIn, public_id: str) -> Decided:
    """Rule on a pair"""
    tally, judgement = _main_tally(member, public_id), Judgement(given.choice, dict(given.dimensions), given.reason)
    with member.study.writing():
        check_version(tally, given.version)
        rule_unblinded(member, tally, given.action, judgement, AS_IMPORTED)
    return _decided(_main_tally(member, public_id))


@call("post", Undo, costly=True)
def undo_rulings(member: Member, given: Undo, public_id: str) -> Count:
    """Undo a ruling, or all the rulings of one bulk action

    They stay in their pairs' histories. A pair that has been ruled on again since is left as it is."""
    rulings = Ruling.objects.filter(public_id=public_id, tally__study=member.study)
    if not (found := list(rulings[:2])):
        raise Http404
    if len(found) == 1 and not found[0].withdrawn_at:
        undo_ruling(member, found[0])
        return Count(pairs=1)
    undoing = bulk_undo(member, public_id)
    undoing.effect().require_consent(given.confirm)
    return Count(pairs=undoing.carry_out())


@call("put", GoldIn)
def set_gold_answer(member: Member, given: GoldIn, public_id: str) -> Decided:
    """Give, correct or retire a gold answer"""
    tally = _main_tally(member, public_id)
    with member.study.writing():
        check_version(tally, given.version)
        effect = gold.effect_of_gold(tally.pair, member, given.answer)
        effect.require_consent(given.confirm or not effect.votes_dropped)
        gold.set_gold(tally.pair, member, given.answer, AS_IMPORTED.stored_text(given.reason, tally.pair.wording))
    return _decided(_main_tally(member, public_id))


@call("post", GoldAction)
def make_gold(member: Member, given: GoldAction) -> Count:
    """Start a pilot, or promote the audited unanimous pairs"""
    pilot = given.action == "pilot"
    return Count(pairs=gold.start_pilot(member.study, member, given.size) if pilot else gold.promote_all(member))


@call("get", Paging, costly=True)
def list_stranded(member: Member, paging: Paging) -> Page[StrandedOut]:
    """List the pairs that nobody in the team can advance"""
    stuck = stranded(member.study)
    page = Tally.objects.filter(pk__in=[pk for pk in stuck if pk > paging.after][: paging.limit + 1])
    return paged(
        page.select_related("pair"),
        paging,
        lambda tally: StrandedOut(**dict(_pair(tally)), cause=stuck[tally.pk].value),
    )


@call("post", BulkIn, costly=True)
def decide_stranded(member: Member, given: BulkIn) -> BulkOut:
    """Accept the votes of stranded pairs, or discard them"""
    chosen, public_id = list(stranded(member.study)), ids.public_id()
    if given.pairs is not None:
        named = set(member.study.tallies.filter(pair__public_id__in=given.pairs).values_list("pk", flat=True))
        chosen = [pk for pk in chosen if pk in named]
    bulk = bulk_ruling(member, given.action, chosen, public_id)
    bulk.effect().require_consent(given.confirm)
    return BulkOut(pairs=bulk.carry_out(), ruling=public_id)


@call("get", NoteQuery)
def list_notes(member: Member, given: NoteQuery) -> Page[NoteOut]:
    """List annotators' notes, disputes and skips"""
    return paged(given.matching(member.study), given, _note)
