"""Adjudicators' decisions."""

from collections.abc import Sequence

from django.db.models import Max, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop as N_

from adjudication.judgements import Judgement
from adjudication.models import Flag, Purpose, Ruling, Vote
from adjudication.settling import settle
from pairmark import ids
from pairmark.errors import UserError
from pairmark.saving import assign
from studies.events import Code, record
from studies.models import Member, Review, State, Tally
from studies.sides import AS_IMPORTED, Sides

Action = Ruling.Action
IS_GOLD = N_("This is a gold pair. Correct or retire its answer instead.")


def last_ruling(tally: Tally) -> Ruling | None:
    return tally.rulings.standing().order_by("pk").last()


def is_acceptable(tally: Tally) -> bool:
    """It still wants votes, and those that it has make a majority. Accepting them never discards a pair."""
    return tally.state == State.OPEN and not tally.pilot_votes and max(tally.counts.values()) * 2 > tally.counted


def says(ruling: Ruling, action: str, judgement: Judgement) -> bool:
    """Whether making this ruling would only repeat that one."""
    if (ruling.action, ruling.reason) != (action, judgement.reason.strip()):
        return False
    verdicts = (ruling.choice, ruling.dimensions) == (judgement.choice, judgement.dimensions)
    return ruling.evidence == judgement.evidence and (verdicts or action not in (Action.LABEL, Action.GOLD))


def rule(member: Member, tally: Tally, action: str, judgement: Judgement, sides: Sides = AS_IMPORTED) -> Ruling:
    """`sides` is the order that the reason was written under. The same ruling again changes nothing."""
    study = member.study
    if action not in Action.values or not (judgement.reason.strip() or action == Action.GOLD):
        raise UserError(_("A ruling needs a decision and a reason."))
    if action in (Action.LABEL, Action.GOLD) and judgement.choice not in study.protocol.choices:
        raise UserError(_("Choose which report is better overall."))
    with study.writing():
        study.refresh_rules()
        tally.refresh_from_db()
        last = last_ruling(tally)
        if last and last.member_id == member.pk and says(last, action, judgement) and not _has_moved(tally, last):
            return last
        if tally.gold and action != Action.DISMISS:
            raise UserError(_(IS_GOLD))
        if action == Action.DISMISS and tally.review != Review.FLAG:
            raise UserError(_("This pair has no flag to dismiss."))
        if action == Action.ACCEPT and not is_acceptable(tally):
            raise UserError(_("Only a pair that still wants votes, and has a majority so far, can have them accepted."))
        return rule_on_each(member, [tally], action, judgement, ids.public_id(), sides)[0]


def _has_moved(tally: Tally, ruling: Ruling) -> bool:
    lapsed = ruling.action == Action.ACCEPT and tally.state == State.OPEN
    return lapsed or tally.review == Review.FLAG or tally.votes.filter(pk__gt=ruling.after_vote).exists()


def rule_on_each(
    member: Member,
    tallies: Sequence[Tally],
    action: str,
    judgement: Judgement,
    public_id: str,
    sides: Sides = AS_IMPORTED,
) -> list[Ruling]:
    """Call inside `study.writing()`, with tallies that were read and checked inside it."""
    last_votes = dict(Vote.objects.filter(tally__in=tallies).values_list("tally").annotate(Max("pk")))
    own_votes = member.votes.filter(tally__pair__in=[tally.pair_id for tally in tallies], purpose=Purpose.LABEL)
    voted_on = set(own_votes.values_list("tally__pair", flat=True))
    has_verdicts = action in (Action.LABEL, Action.GOLD)
    rulings = Ruling.objects.bulk_create(
        Ruling(
            public_id=public_id,
            tally=tally,
            member=member,
            action=action,
            choice=judgement.choice if has_verdicts else "",
            dimensions=judgement.dimensions if has_verdicts else {},
            reason=judgement.reason.strip(),
            evidence=judgement.evidence,
            shown_left=sides.left,
            after_vote=last_votes.get(tally.pk, 0),
            also_voted=tally.pair_id in voted_on,
            review=tally.review,
            earlier_label=tally.label,
            counted=tally.counted,
        )
        for tally in tallies
    )
    settle(member.study, tallies, reviewed=True)
    return rulings


def withdraw(actor: Member, rulings: QuerySet[Ruling]) -> int:
    """Undo those that are still the last word on their pair. They stay in its history. Returns how many."""
    study = actor.study
    with study.writing():
        study.refresh_rules()
        on_their_pairs = Ruling.objects.standing().filter(tally__in=rulings.values("tally"))
        last_words = on_their_pairs.values("tally").annotate(last=Max("pk")).values("last")
        chosen = dict(rulings.filter(pk__in=last_words, tally__gold=False).values_list("pk", "tally"))
        Ruling.objects.filter(pk__in=chosen).update(withdrawn_at=timezone.now())
        settle(study, list(Tally.objects.filter(pk__in=chosen.values())))
        if chosen:
            record(study, actor, Code.RULING_UNDONE, str(len(chosen)))
    return len(chosen)


def flag(member: Member, tally: Tally, note: str, sides: Sides) -> None:
    """Put a pair before the adjudicators. It stays open to other annotators meanwhile. Call inside `writing`."""
    last = tally.rulings.aggregate(last=Max("pk"))["last"] or 0
    Flag.objects.create(tally=tally, member=member, note=note, shown_left=sides.left, after_ruling=last)
    assign(tally, reviewed=True)
    settle(member.study, [tally])
