"""The annotator's calls. The workspace page uses these too."""

import threading
from collections import defaultdict
from datetime import datetime
from typing import Literal

from django.http import Http404, HttpResponse, HttpResponseBase
from pydantic import BaseModel, Field

from annotation import payload
from annotation.adjudicating import submit_ruling
from annotation.allocation import claim_pair, vote_and_claim
from annotation.correcting import correctable_until
from annotation.drafts import DraftUpdate, note_activity, save_draft
from annotation.models import Assignment, Lane
from annotation.replies import Done, DraftState, Finished, Saved, Served
from annotation.skipping import cause_from, skip_pair
from annotation.submissions import Decision, Submission, Words, check_open, report_finders
from annotation.threads import as_its_annotator_reads, leave_note
from annotation.voting import cast_vote
from pairmark import rows
from pairmark.accounts.models import User
from pairmark.wire.base import Out
from studies.access import ADJUDICATORS, OWNERS, WORKERS
from studies.attachments import PICTURE_HEADERS, figure_file, figure_names
from studies.display import rendered_pair, to_show
from studies.endpoints import call
from studies.models import Member

LANE_ROLES = {Lane.WORK: WORKERS, Lane.RULING: ADJUDICATORS, Lane.PRACTICE: OWNERS, Lane.GOLD: OWNERS}

# One cycle at a time for each study in a process. Whoever holds the study's lock would otherwise wait for the
# interpreter after each query, behind a thread that is rendering reports, and everybody would wait for them.
_turns: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)


class Next(BaseModel):
    lane: Literal["work", "ruling", "practice", "gold"] = "work"


class Skip(BaseModel):
    cause: Words = Field("", description="expertise, broken_report, bad_rubric or other.")
    note: Words = ""
    active_seconds: float | None = Field(None, ge=0, le=10**7)
    next: bool = False


class Message(BaseModel):
    text: Words


class ThreadMessage(Out):
    kind: str
    text: str
    at: datetime


class Thread(Out):
    messages: list[ThreadMessage]


def load_assignment(user: User, public_id: str) -> Assignment:
    assignment = rows.find(Assignment, along="member member.study", public_id=public_id)
    member = assignment.member if assignment else None
    if not assignment or not member or member.user_id != user.pk or member.removed:
        raise Http404
    member.user = user
    if not member.acts_as(LANE_ROLES[Lane(assignment.lane)]):
        raise Http404
    return assignment


def _following(assignment: Assignment, wanted: bool) -> Finished:
    member = assignment.member
    return {"next": payload.next_payload(member, claim_pair(member, assignment.lane))} if wanted else {}


@call("post", Next, roles=WORKERS, when_archived=True)
def next_pair(member: Member, given: Next) -> Served:
    """Get the pair to vote on

    The same one until it is voted on or skipped."""
    if not member.acts_as(LANE_ROLES[Lane(given.lane)]):
        raise Http404
    with _turns[member.study_id]:
        reply = payload.next_payload(member, claim_pair(member, given.lane))
    reply["last"] = payload.correctable_payload(member, given.lane)
    return reply


@call("get", load=load_assignment)
def get_assignment(assignment: Assignment) -> Served:
    """Read an open assignment, or your last one while its vote can be corrected"""
    if assignment.state != Assignment.State.OPEN and not correctable_until(assignment):
        raise Http404
    return payload.next_payload(assignment.member, assignment)


@call("get", load=load_assignment)
def get_figure(assignment: Assignment, name: str) -> HttpResponseBase:
    """Get a figure or diagram of one of its reports"""
    study, pair = assignment.member.study, to_show(assignment.pair_id)
    if name in figure_names([pair.a.extras, pair.b.extras]):
        return figure_file(study, name)
    for report in rendered_pair(study, pair):
        if drawing := report.drawing(name):
            return HttpResponse(drawing.svg, content_type="image/svg+xml", headers=PICTURE_HEADERS)
    raise Http404


@call("post", Submission, load=load_assignment)
def vote(assignment: Assignment, submission: Submission) -> Finished:
    """Vote

    Durable once answered. A repeat changes nothing; a different vote gets 409 unless it names the one it corrects."""
    if assignment.lane == Lane.GOLD:
        return _ruled(assignment, Decision.model_validate(submission.model_dump()))
    with _turns[assignment.member.study_id]:
        if not submission.next:
            return Finished(vote=payload.submitted_payload(assignment, cast_vote(assignment, submission)))
        cast, found = vote_and_claim(assignment, submission)
        return Finished(
            vote=payload.submitted_payload(assignment, cast), next=payload.next_payload(assignment.member, found)
        )


def _ruled(assignment: Assignment, decision: Decision) -> Finished:
    made = submit_ruling(assignment, decision)
    return {"vote": payload.submitted_payload(assignment, made), **_following(assignment, decision.next)}


@call("post", Decision, load=load_assignment)
def ruling(assignment: Assignment, decision: Decision) -> Finished:
    """Rule on a pair from the “ruling” lane

    The reply's `vote` names the ruling, which `corrects` can replace as it does a vote."""
    return _ruled(assignment, decision)


@call("post", Skip, load=load_assignment)
def skip(assignment: Assignment, given: Skip) -> Finished:
    """Skip a pair, which frees its slot"""
    skip_pair(assignment, cause_from(given.cause), given.note, given.active_seconds)
    return _following(assignment, given.next)


@call("post", DraftUpdate, load=load_assignment)
def draft(assignment: Assignment, update: DraftUpdate) -> Saved:
    """Save a draft

    If `saved` is false, a newer draft was there, and is in the reply."""
    if save_draft(assignment, update):
        return {"saved": True, "revision": assignment.draft_revision}
    return {"saved": False, **payload.draft_payload(assignment, report_finders(assignment))}


@call("get", load=load_assignment)
def get_draft(assignment: Assignment) -> DraftState:
    """Read the latest draft

    409 if the pair is no longer open."""
    check_open(assignment)
    has_evidence = assignment.draft and assignment.draft["evidence"]
    return payload.draft_payload(assignment, report_finders(assignment) if has_evidence else {})


@call("post", load=load_assignment)
def activity(assignment: Assignment) -> Done:
    """Renew the lease"""
    note_activity(assignment)
    return {}


@call("post", Message, load=load_assignment)
def note(assignment: Assignment, given: Message) -> Done:
    """Leave the owner a note on the pair"""
    leave_note(assignment, given.text)
    return {}


@call("get", load=load_assignment)
def get_thread(assignment: Assignment) -> Thread:
    """Read your notes on the pair, and the owner's replies"""
    notes = assignment.notes.order_by("pk")
    return Thread(
        messages=[ThreadMessage(kind=each.kind, text=as_its_annotator_reads(each), at=each.at) for each in notes]
    )
