"""An annotator's standing: rebuilding it from the facts, and the owner's decisions about it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from statistics import fmean

from django.db.models import Max, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from adjudication import weighing
from adjudication.effects import Effect, rehearse
from adjudication.models import KNOWN_ANSWER, Exclusion, Purpose, Vote
from adjudication.settling import settle_all
from annotation.leases import release_all
from annotation.models import StandingChange
from annotation.monitoring import Answer, Change, Record, replay
from pairmark.accounts.models import Link
from pairmark.errors import Stale, UserError
from pairmark.saving import assign
from studies.events import Code, record
from studies.membership import end_ownership
from studies.models import Member, Standing, Study, Tally

Kind = StandingChange.Kind
WORK = (Purpose.LABEL, *KNOWN_ANSWER)
RECENT = 150


def answers_of(member: Member, purposes: tuple[str, ...] = WORK) -> list[Answer]:
    """Oldest first, each as last corrected, and marked against today's gold answers."""
    votes = member.votes.filter(purpose__in=purposes).order_by("pk")
    latest = {
        original or pk: Answer(
            original or pk, purpose, choice == gold if gold and purpose in KNOWN_ANSWER else None, peers
        )
        for pk, original, purpose, choice, gold, peers in votes.values_list(
            "pk", "original", "purpose", "choice", "tally__pair__gold", "with_peers"
        )
    }
    return list(latest.values())


def _decisions(member: Member) -> QuerySet[StandingChange]:
    return member.standing_changes.filter(withdrawn_at=None).order_by("pk")


def record_of(member: Member) -> Record:
    changes = _decisions(member).values_list("after_vote", "kind", "size", "pass_mark")
    return replay(map(Change._make, changes), answers_of(member))


def restand(member: Member) -> Record:
    """Bring a member's standing, and the labels that rest on their votes, in line with the facts."""
    study = member.study
    with study.writing():
        member.refresh_from_db(fields=["standing"])
        now = record_of(member)
        if now.standing == Standing.PAUSED != member.standing:
            record(study, None, Code.MEMBER_PAUSED, member.pseudonym)
            release_all(member)
        shown = member.votes.filter(purpose=Purpose.CALIBRATION, pk__lte=now.debriefed_to)
        keys = {key for keys in shown.values_list("tally__pair__key_a", "tally__pair__key_b") for key in keys}
        assign(member, standing=now.standing, debriefed=sorted(keys), **now.watch._asdict())

        labels = member.votes.filter(purpose=Purpose.LABEL).values_list("pk", "original", "doubted", "tally")
        changed = [(pk, was, tally) for pk, original, was, tally in labels if now.doubts(original or pk) != was]
        for value in (True, False):
            Vote.objects.filter(pk__in=[pk for pk, was, _tally in changed if was != value]).update(doubted=value)
        settle_all(study, {tally for *_rest, tally in changed})
    return now


def change_standing(member: Member, kind: str, size: int = 0, by: Member | None = None) -> Record:
    with member.study.writing():
        last = member.votes.aggregate(last=Max("pk"))["last"] or 0
        pass_mark = member.study.protocol.pass_mark
        member.standing_changes.create(kind=kind, after_vote=last, size=size, pass_mark=pass_mark, by=by)
        return restand(member)


def pause_annotator(member: Member, actor: Member | None, keep_votes: bool = False) -> None:
    """Unless they are kept, their votes after `Record.last_sound` stop counting."""
    with member.study.writing():
        member.refresh_under_lock()
        if member.standing != Standing.PAUSED:
            change_standing(member, Kind.HOLD if keep_votes else Kind.PAUSE, by=actor)
            record(member.study, actor, Code.MEMBER_PAUSE_ORDERED, member.pseudonym)


def reinstate(member: Member, actor: Member | None) -> None:
    """Also admits someone who did not pass calibration."""
    with member.study.writing():
        member.refresh_under_lock()
        if member.standing in Member.WORKING:
            raise UserError(_("This annotator is not paused or barred."))
        change_standing(member, Kind.ADMIT, by=actor)
        record(member.study, actor, Code.MEMBER_REINSTATED, member.pseudonym)


def set_aside(member: Member) -> QuerySet[Vote]:
    return member.votes.filter(excluded_because=Exclusion.PAUSED)


def count_again(member: Member, actor: Member | None) -> None:
    """For the votes that stayed set aside when a paused person was sent to calibrate again."""
    with member.study.writing():
        member.refresh_under_lock()
        if member.standing == Standing.PAUSED:
            raise UserError(_("This annotator is paused. Reinstating them counts their votes again."))
        if set_aside(member).exists():
            change_standing(member, Kind.VOUCH, by=actor)
            record(member.study, actor, Code.MEMBER_VOTES_RESTORED, member.pseudonym)


def undoable(member: Member) -> StandingChange | None:
    """The latest decision about them, if an owner made it. A retake that they have begun has to run its course."""
    last = _decisions(member).last()
    if last is None or last.by_id is None:
        return None
    begun = member.votes.filter(purpose=Purpose.CALIBRATION, pk__gt=last.after_vote)
    return None if last.kind == Kind.CALIBRATE and begun.exists() else last


def undo_decision(member: Member, actor: Member | None, number: int) -> None:
    with member.study.writing():
        last = undoable(member)
        if last is None or last.pk != number:
            raise Stale(_("Only the latest decision about someone can be undone, and this is no longer it."))
        assign(last, withdrawn_at=timezone.now())
        restand(member)
        record(member.study, actor, Code.MEMBER_DECISION_UNDONE, member.pseudonym)


def effect_on(member: Member, action: Callable[[Member], object]) -> Effect:
    """Of a decision about this person, on the pairs that they voted on."""
    voted_on = Tally.objects.filter(pk__in=member.votes.filter(purpose=Purpose.LABEL).values("tally"))
    effect = rehearse(member.study, voted_on, lambda: action(Member.objects.get(pk=member.pk)))
    return replace(effect, standings_changed=0)


def remove_member(member: Member, actor: Member | None) -> None:
    """Their access ends at once. Their votes and drafts stay as they are."""
    with member.study.writing():
        member.refresh_under_lock()
        if member.removed:
            return
        if member.is_owner:
            end_ownership(member, actor)
        assign(member, removed=True)
        Link.objects.filter(members=member).delete()
        release_all(member)
        record(member.study, actor, Code.MEMBER_REMOVED, member.pseudonym)


def estimate_reliability(member: Member) -> float:
    """From their known answers, and from how their recent votes stand against other people's on the same pairs."""
    known = [answer.right for answer in answers_of(member, KNOWN_ANSWER) if answer.right is not None]
    recent = member.votes.filter(purpose=Purpose.LABEL).exclude(excluded_because=Exclusion.CORRECTED)
    own = dict(recent.order_by("-pk").values_list("tally", "choice")[:RECENT])
    others: defaultdict[int, list[weighing.Weighted]] = defaultdict(list)
    peers = Vote.objects.filter(tally__in=own, excluded_because="").exclude(member=member)
    for tally, choice, reliability in peers.values_list("tally", "choice", "member__reliability"):
        others[tally].append((choice, reliability))
    shared = [(own[tally], votes) for tally, votes in others.items()]
    return weighing.reliability(known[-RECENT:], shared, member.study.protocol.ties, _team_reliability(member.study))


def _team_reliability(study: Study) -> float:
    if not study.has_gold:
        return weighing.ASSUMED
    answers = Vote.objects.filter(member__study=study, purpose__in=KNOWN_ANSWER, original=None).exclude(
        tally__pair__gold=""
    )
    right: defaultdict[int, list[bool]] = defaultdict(list)
    for member, choice, gold in answers.order_by("-pk").values_list("member", "choice", "tally__pair__gold")[
        : 5 * RECENT
    ]:
        right[member].append(choice == gold)
    return weighing.team_reliability(list(map(fmean, right.values())))
