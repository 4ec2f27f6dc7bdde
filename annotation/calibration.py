"""The set of gold pairs that a new annotator takes before starting."""

import math
from itertools import islice

from django.db.models import Q
from django.utils.translation import gettext as _

from adjudication.models import Purpose
from annotation import queue
from annotation.carrying import gold_for, has_passed_elsewhere
from annotation.models import Assignment, StandingChange
from annotation.opening import assign
from annotation.standing import change_standing, record_of
from annotation.workload import Idle
from pairmark.errors import UserError
from studies.events import Code, record
from studies.models import Member, Pair, Standing, State
from studies.protocol import Protocol

Kind = StandingChange.Kind
MOST_LOOKED_AT = 300
"""Gold pairs: enough for the largest set, with a third kept back."""


def set_size(protocol: Protocol, gold: int) -> int:
    """Where gold is scarce, a third of it is kept back for seeds."""
    return min(protocol.calibration_pairs, math.ceil(gold * 2 / 3) if protocol.seed_rate else gold)


def _unmet(member: Member) -> list[queue.Prospect]:
    return list(islice(queue.unmet_gold(member, size=MOST_LOOKED_AT), MOST_LOOKED_AT))


def size_due(member: Member) -> int:
    """0 for someone who voted before there was any gold, and for owners, who know the answers."""
    if member.standing != Standing.NEW or member.done or member.is_owner or not member.study.has_gold:
        return 0
    protocol = member.study.protocol
    return protocol.calibration_pairs and set_size(protocol, len(gold_for(member)))


def begin_if_due(member: Member) -> None:
    if not (usual := size_due(member)):
        return
    if has_passed_elsewhere(member, usual):
        change_standing(member, Kind.CARRY)
    else:
        # If they have met all of the gold elsewhere, the set runs out at once, and the owner decides.
        change_standing(member, Kind.CALIBRATE, max(1, set_size(member.study.protocol, len(_unmet(member)))))


def retake_size(member: Member) -> int:
    """A retake never repeats a pair: its answer was in their debrief."""
    if member.is_owner or not (size := set_size(member.study.protocol, len(_unmet(member)))):
        raise UserError(_("A calibration needs gold pairs in their languages that they have not met. Add some first."))
    return size


def retrain(member: Member, actor: Member | None) -> None:
    """A retake, for someone who missed the pass mark or was paused."""
    with member.study.writing():
        member.refresh_under_lock()
        if member.standing != Standing.CALIBRATING:
            change_standing(member, Kind.CALIBRATE, retake_size(member), by=actor)
            record(member.study, actor, Code.MEMBER_RETAKE_ALLOWED, member.pseudonym)


def next_calibration_pair(member: Member) -> Assignment | Idle | None:
    """None if the set has run out, which ends it."""
    pool = _unmet(member)
    if not pool:
        change_standing(member, Kind.REFER)
        return None
    ready = [prospect for prospect in pool if prospect.ready]
    if not ready:
        return Idle("waiting", _("The next pairs are waiting for their rubrics."))
    # They should not vote on a report from their debrief, so reports that live pairs still need are used last.
    live = Pair.objects.filter(query__in={each.query_id for each in ready}, tallies__state=State.OPEN)
    needed = {key for keys in live.filter(~Q(gold__gt="")).values_list("key_a", "key_b") for key in keys}
    chosen = min(ready, key=lambda each: (queue.was_debriefed(member, each), bool({each.key_a, each.key_b} & needed)))
    return assign(member, chosen, Purpose.CALIBRATION)


def exam_progress(member: Member) -> tuple[int, int]:
    now = record_of(member)
    return len(now.exam_answers), now.exam.size if now.exam else 0
