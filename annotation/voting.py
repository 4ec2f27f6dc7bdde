"""Casting and correcting votes."""

from dataclasses import asdict
from datetime import datetime

from django.utils import timezone
from django.utils.translation import gettext as _

from adjudication.deciding import majority
from adjudication.judgements import Judgement
from adjudication.models import Purpose, Vote
from adjudication.settling import settle
from annotation import calibration, leases
from annotation.correcting import correctable_until
from annotation.efforts import note_effort
from annotation.models import Assignment, Effort, Lane
from annotation.monitoring import UNWATCHED, Watch
from annotation.standing import estimate_reliability, record_of, restand
from annotation.submissions import Submission, check_complete, check_open, judgement_of
from annotation.workload import counters_after_vote, fewest_seconds
from pairmark import ids, rows
from pairmark.errors import Conflict, UserError
from studies.models import Standing, Tally


def cast_vote(assignment: Assignment, submission: Submission) -> Vote:
    """Durable on return. The same submission again changes nothing."""
    judgement = judgement_of(assignment, submission)
    with assignment.study.writing():
        assignment.refresh_under_lock()
        return cast_under_lock(assignment, submission, judgement)


def cast_under_lock(assignment: Assignment, submission: Submission, judgement: Judgement) -> Vote:
    if assignment.ends_in_a_ruling:
        raise UserError(_("This pair is open for a ruling, not for a vote."))
    if not assignment.vote_id:
        check_open(assignment, submission.revision)
    check_complete(assignment.study.protocol_at(assignment.protocol_version), judgement)
    if assignment.vote_id:
        return _vote_again(assignment, submission, judgement)
    vote = _new_vote(assignment, judgement, submission.active_seconds, timezone.now())
    rows.save_new(vote)
    _finish(assignment, vote)
    calibration.begin_if_due(assignment.member)  # Gold may have come while their first pair was open.
    _credit(assignment, vote)
    return vote


def too_fast_under(assignment: Assignment, characters: int) -> float:
    """In seconds. Calibration has no minimum, because every answer in it is marked."""
    if assignment.purpose == Purpose.CALIBRATION:
        return 0
    return fewest_seconds(assignment.study.protocol_at(assignment.protocol_version), characters)


def _new_vote(assignment: Assignment, judgement: Judgement, active_seconds: float | None, now: datetime) -> Vote:
    member, study, tally = assignment.member, assignment.study, assignment.tally
    seconds, ordinary = (now - assignment.opened_at).total_seconds(), assignment.purpose == Purpose.LABEL
    peers = majority(["a"] * tally.votes_a + ["b"] * tally.votes_b + ["tie"] * tally.votes_tie)
    weighed = ordinary and study.protocol.stopping == "confident"
    return Vote(
        study=study,
        tally=tally,
        member=member,
        purpose=assignment.purpose,
        choice=judgement.choice,
        dimensions=judgement.dimensions,
        reason=judgement.reason,
        confidence=judgement.confidence,
        evidence=judgement.evidence,
        shown_left=assignment.shown_left,
        seconds=seconds,
        active_seconds=None if active_seconds is None else min(seconds, active_seconds),
        too_fast=seconds < too_fast_under(assignment, assignment.pair.characters),
        full_count=study.protocol.stopping == "full",
        late=ordinary and not assignment.holds_slot and tally.wanted <= tally.leased,
        met_query=assignment.met_query,
        met_report=assignment.met_report,
        reliability=estimate_reliability(member) if weighed else None,
        with_peers=judgement.choice == peers if ordinary and peers else None,
        doubted=ordinary and member.standing == Standing.PAUSED and record_of(member).doubts_what_comes,
        in_agreement=ordinary,
        rubric_id=assignment.rubric_id,
        rubric_version=assignment.rubric.version if assignment.rubric else None,
        protocol_version=assignment.protocol_version,
        cast_at=now,
    )


def _finish(assignment: Assignment, vote: Vote) -> None:
    """Close the assignment, and count its vote."""
    tally, slots = assignment.tally, {}
    if assignment.holds_slot:
        # The slot is used up, not freed. If the vote turns out not to count, settling reopens it.
        slots = {"leased": tally.leased - 1, "wanted": max(0, tally.wanted - 1)}
    elif assignment.purpose == Purpose.LABEL:
        slots = {"lean": tally.lean + leases.lean_of(assignment.shown_left)}
    done = {"state": Assignment.State.DONE, "holds_slot": False, "draft": None}
    rows.update(assignment, vote_id=vote.pk, submitted_at=vote.cast_at, **done)
    settle(assignment.study, [tally], **slots)


def _credit(assignment: Assignment, vote: Vote) -> None:
    """Add the vote to its annotator's counters and to the watch on their work."""
    member, gold = assignment.member, assignment.pair.gold
    counters = counters_after_vote(member, assignment.opened_at, vote.cast_at) if assignment.lane == Lane.WORK else {}
    if member.vendor_id and member.quota is not None and assignment.purpose == Purpose.CALIBRATION:
        counters["quota"] = member.quota + 1  # A recruit's pairs come on top of their calibration.
    if vote.reliability is not None:
        counters["reliability"] = vote.reliability
    watch = Watch(member.suspicion, member.doubt)
    if member.standing not in UNWATCHED:
        scored = assignment.purpose == Purpose.SEED and gold
        watch = watch.after_seed(vote.choice == gold) if scored else watch.after_vote(vote.with_peers)
    rows.update(member, **counters, **watch._asdict())
    if assignment.purpose == Purpose.CALIBRATION or (watch.pauses and member.standing != Standing.PAUSED):
        restand(member)


def judgement_in(vote: Vote) -> Judgement:
    return Judgement(vote.choice, vote.dimensions, vote.reason, vote.confidence, vote.evidence)


def _vote_again(assignment: Assignment, submission: Submission, judgement: Judgement) -> Vote:
    member, standing_vote = assignment.member, Vote.objects.get(pk=assignment.vote_id or 0)
    if judgement == judgement_in(standing_vote):
        return standing_vote
    if submission.corrects != standing_vote.public_id:
        # A request that is repeated after a later correction is still only a repeat.
        earlier = Vote.objects.filter(tally=assignment.tally_id, member=member, cast_at__gte=assignment.opened_at)
        if submission.corrects is None and judgement == judgement_in(earlier.earliest("pk")):
            return standing_vote
        raise Conflict(_("You have already voted on this pair. To change that vote, name it in “corrects”."))
    if not correctable_until(assignment):
        raise Conflict(_("Only your last vote can be corrected, within ten minutes, and not in calibration."))

    vote = Vote.objects.get(pk=standing_vote.pk)
    vote.pk, vote.public_id, vote.original, vote.cast_at = None, ids.public_id(), vote.place, timezone.now()
    if judgement.choice != vote.choice and vote.with_peers is not None:
        vote.with_peers = _with_peers_now(vote, judgement.choice)
    for name, value in asdict(judgement).items():
        setattr(vote, name, value)
    rows.save_new(vote)
    note_effort(assignment, Effort.Kind.CORRECTION, standing_vote.cast_at, submission.active_seconds)
    rows.update(assignment, vote_id=vote.pk)
    settle(member.study, [rows.load(Tally, assignment.tally_id)])
    restand(member)
    return vote


def _with_peers_now(vote: Vote, choice: str) -> bool | None:
    others = Vote.objects.filter(tally=vote.tally_id, excluded_because="").exclude(member=vote.member_id)
    peers = majority(list(others.values_list("choice", flat=True)))
    return choice == peers if peers else None
