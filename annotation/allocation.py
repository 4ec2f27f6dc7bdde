"""Who labels what: the one function that hands out work."""

from datetime import timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from adjudication.models import Purpose, Vote
from adjudication.weighing import strong_from
from annotation import calibration, leases, queue
from annotation.models import Assignment, Lane
from annotation.opening import assign, assign_aside, open_assignment
from annotation.roster import BARS_A_RULING, Voters, expected_voters, waiting
from annotation.seeding import seed_instead_of
from annotation.submissions import Submission, judgement_of
from annotation.voting import cast_under_lock
from annotation.workload import Idle, limit_reached
from pairmark import rows
from pairmark.jobs.kinds import with_trait
from pairmark.jobs.models import Job
from studies.jobs import Trait
from studies.membership import team
from studies.models import Member, Review, Standing, State, Study, Tally

AT_WORK_FOR = timedelta(days=1)
"""After someone's last vote, or their joining. Pairs do not wait for anyone who has been away longer."""


def claim_pair(member: Member, lane: str = Lane.WORK) -> Assignment | Idle:
    """The member's open assignment in this lane, or a new one, or why there is none."""
    with member.study.writing():
        member.refresh_under_lock()
        return claim_under_lock(member, lane)


def vote_and_claim(assignment: Assignment, submission: Submission) -> tuple[Vote, Assignment | Idle]:
    """The annotator's cycle in one transaction, and so with one wait for the disk."""
    judgement = judgement_of(assignment, submission)
    with assignment.member.study.writing():
        assignment.refresh_under_lock()
        was_open = assignment.state == Assignment.State.OPEN
        vote = cast_under_lock(assignment, submission, judgement)
        return vote, claim_under_lock(assignment.member, assignment.lane, none_open=was_open)


def claim_under_lock(member: Member, lane: str, none_open: bool = False) -> Assignment | Idle:
    if member.study.status not in (Study.Status.OPEN, Study.Status.PAUSED):
        return Idle("done", _("This study has ended. Thank you."))
    if member.must_enter:
        return Idle("not_qualified", _("Open the study in a browser first: it asks for your consent or a few answers."))
    if lane == Lane.WORK and (barred := why_barred(member)):
        return barred
    if not none_open and (assignment := open_assignment(member, lane)):
        if _gives_way_to_calibration(assignment):
            leases.release(assignment)
            assignment.delete()
        elif _resume(assignment):
            return assignment
        else:
            rows.update(assignment, state=Assignment.State.WITHDRAWN, holds_slot=False)
    return _claim_work(member) if lane == Lane.WORK else _claim_aside(member, Lane(lane))


def _gives_way_to_calibration(assignment: Assignment) -> bool:
    """A newcomer only looked at it, before the study had gold. They can get it again once they have passed."""
    is_untouched = assignment.purpose == Purpose.LABEL and not assignment.draft
    return bool(is_untouched and calibration.size_due(assignment.member) and not assignment.notes.exists())


def _resume(assignment: Assignment) -> bool:
    """False if the pair no longer needs this ruling or gold answer, or another adjudicator has it now."""
    if assignment.lane == Lane.GOLD and assignment.tally.gold:
        return False
    if assignment.lane == Lane.RULING and not assignment.tally.review:
        return False
    leases.renew(assignment)
    return assignment.lane != Lane.RULING or assignment.holds_slot


def why_barred(member: Member) -> Idle | None:
    if member.standing == Standing.PAUSED:
        return Idle("paused", _("Your work on this study is paused. Its owner will review it and be in touch."))
    if member.standing == Standing.REVIEW:
        return Idle("not_qualified", _("Your calibration is with the study's owner, who decides what comes next."))
    if member.standing == Standing.FAILED:
        return Idle("not_qualified", _("Your calibration was below the pass mark. The owner can allow a retake."))
    return None


def _claim_work(member: Member) -> Assignment | Idle:
    if member.study.status == Study.Status.PAUSED:
        return Idle("waiting", _("The owner has paused this study. Your votes are kept."))
    if limit := limit_reached(member, timezone.now()):
        return limit
    calibration.begin_if_due(member)
    if member.standing == Standing.CALIBRATING and (
        found := calibration.next_calibration_pair(member) or why_barred(member)
    ):
        return found
    cursor, strong = member.cursor, _is_strong(member)
    prospect = queue.next_prospect(member, strong)
    if prospect is None:
        # From the start of the line, in case a lease has lapsed or two servers' clocks differ.
        leases.expire_leases(member.study)
        member.cursor = 0
        prospect = queue.next_prospect(member, strong)
    # A cursor that lags is still right, so it is not worth a write each time.
    if member.cursor < cursor or (member.cursor > cursor and member.done % 4 == 0):
        rows.update(member, cursor=member.cursor)
    if prospect is None:
        debriefed = queue.debriefed_prospects(member)
        if (prospect := _needed_despite_debrief(member, debriefed)) is None:
            return _nothing_to_do(member, left_to_others=bool(debriefed))
    if seed := seed_instead_of(member, prospect):
        return assign(member, seed, Purpose.SEED)
    return assign(member, prospect, Purpose.LABEL)


def _needed_despite_debrief(member: Member, prospects: list[queue.Prospect]) -> queue.Prospect | None:
    """A pair with a report from their debrief is theirs only if too few people who have not seen it are at work."""
    if not prospects:
        return None
    by_id = {each.tally_id: each for each in prospects}
    tallies = waiting(Tally.objects.filter(pk__in=by_id))
    voters, since = Voters(expected_voters(member.study), tallies), timezone.now() - AT_WORK_FOR
    holders = set(Assignment.objects.filter(tally__in=by_id, holds_slot=True).values_list("tally", "member"))
    for tally in tallies:
        prospect = by_id[tally.pk]
        free = [each for each in voters.able(tally) if (tally.pk, each.pk) not in holders]
        at_work = [each for each in free if (each.last_vote_at or each.added_at) > since]
        if sum(not queue.was_debriefed(each, prospect) for each in at_work) < tally.wanted - tally.leased:
            return prospect
    return None


def _is_strong(member: Member) -> bool | None:
    if member.study.protocol.stopping != "confident" or member.reliability is None:
        return None
    working = team(member.study).filter(standing__in=Member.WORKING).values_list("reliability", flat=True)
    return member.reliability >= strong_from(each for each in working if each is not None)


def _nothing_to_do(member: Member, left_to_others: bool) -> Idle:
    if not Tally.objects.of(member.study).exists():
        return Idle("waiting", _("The study has no pairs yet."))
    making = Job.objects.filter(scope=member.study.scope, kind__in=with_trait(Trait.MAKES_PAIRS), finished_at=None)
    can_wait = not (member.vendor_id and member.done)  # A recruit's submission would time out meanwhile.
    if can_wait and (left_to_others or queue.more_may_come(member) or making.exists()):
        return Idle("waiting", _("The remaining pairs are being prepared or are with other people. Try again soon."))
    return Idle("done", _("There are no more pairs for you. Thank you."))


def review_queue(member: Member) -> QuerySet[Tally]:
    """The pairs that this adjudicator may rule on: in their languages and topics, not gold and not voted on by them."""
    tallies = Tally.objects.of(member.study).filter(review__in=Review.values, gold=False)
    for column, allowed in (("language", member.languages), ("topic", member.topics)):
        tallies = tallies.filter(Q(**{f"{column}__in": ["", *allowed]}) if allowed else Q())
    return tallies.exclude(Exists(Assignment.objects.filter(BARS_A_RULING, member=member, pair=OuterRef("pair"))))


def _claim_aside(member: Member, lane: Lane) -> Assignment | Idle:
    if lane == Lane.RULING:
        leases.expire_leases(member.study)
        claimed = Assignment.objects.filter(tally=OuterRef("pk"), lane=lane, holds_slot=True)
        free = review_queue(member).exclude(Exists(claimed))
        # Pairs without a label come before audits of pairs that have one.
        tally = free.exclude(state=State.DECIDED).order_by("rank").first() or free.order_by("rank").first()
    else:
        had = Assignment.objects.filter(member=member, pair=OuterRef("pair"), lane=lane)
        tallies = Tally.objects.of(member.study).filter(main=True, gold=False).exclude(Exists(had))
        if lane == Lane.GOLD:
            tally = tallies.filter(turn=None, state=State.OPEN, pilot_votes=0).order_by("-rank").first()
        else:
            tally = tallies.filter(ready=True).order_by("rank").first()
    if tally:
        return assign_aside(member, tally, lane)
    messages = {
        Lane.RULING: _("No pair is waiting for your ruling."),
        Lane.GOLD: _("Every pair has been started, so none is left to turn into gold."),
        Lane.PRACTICE: _("No pair is ready for practice yet, or you have tried them all."),
    }
    return Idle("done", messages[lane])
