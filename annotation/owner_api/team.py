from collections.abc import Callable
from functools import partial
from typing import Literal

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from pydantic import Field

from annotation import standing
from annotation.calibration import retrain
from annotation.models import Assignment
from annotation.periods import Period
from annotation.team_table import people_of
from annotation.threads import reply
from annotation.work_totals import work_report_rows
from pairmark.errors import Conflict
from pairmark.spreadsheets import csv_download
from pairmark.text import Text
from pairmark.wire.base import In, Out, Page
from pairmark.wire.studies import Invited, MemberOut, NewMember, RoleName
from studies import membership
from studies.endpoints import Paging, call, paged
from studies.inviting import enrol
from studies.models import Member
from studies.tokens import refuse_if_limited


class MemberChange(In):
    role: RoleName | None = None
    full_name: Text | None = Field(None, max_length=100)
    languages: list[Text] | None = None
    topics: list[Text] | None = None
    quota: int | None = Field(None, ge=0, lt=2**31)
    action: Literal["pause", "reinstate", "retrain", "count_again", "undo"] | None = Field(
        None, description="“count_again” is for votes that stayed set aside after a retake. “undo” takes back the last."
    )
    keep_votes: bool = Field(False, description="For “pause”: stop their work, and let their votes count.")
    confirm: bool = Field(False, description="Needed if votes would stop counting or labels would change.")


class VoteOut(Out):
    """In the order that they saw the reports."""

    assignment: str
    pair_id: str
    choice: str
    reason: str


class NewReply(In):
    assignment: Text
    text: Text = Field(max_length=20_000, description="Report 1 is the one that they saw on the left.")


@call("get", Paging)
def list_members(member: Member, paging: Paging) -> Page[MemberOut]:
    """List the team"""
    return paged(people_of(member.study), paging, MemberOut.model_validate)


@call("post", NewMember, status=201)
def invite_member(member: Member, given: NewMember) -> Invited:
    """Invite someone"""
    return enrol(member, given)


def _decision(actor: Member, person: Member, given: MemberChange) -> Callable[[Member], None]:
    if given.action == "pause":
        return partial(standing.pause_annotator, actor=actor, keep_votes=given.keep_votes)
    if given.action == "undo":
        if (last := standing.undoable(person)) is None:
            raise Conflict(_("There is no decision about this person to undo."))
        return partial(standing.undo_decision, actor=actor, number=last.pk)
    actions = {"reinstate": standing.reinstate, "retrain": retrain, "count_again": standing.count_again}
    return partial(actions[str(given.action)], actor=actor)


@call("patch", MemberChange)
def change_member(member: Member, given: MemberChange, public_id: str) -> MemberOut:
    """Change what someone gets, or pause, reinstate or retrain them

    All of it is done, or none."""
    if given.role == "owner":
        refuse_if_limited(member.user)
    with member.study.writing():
        person = get_object_or_404(people_of(member.study), public_id=public_id)
        changes = given.model_dump(include={"role", "full_name", "languages", "topics", "quota"}, exclude_unset=True)
        person = membership.edit_member(person, member, **changes)
        if given.action:
            decide = _decision(member, person, given)
            standing.effect_on(person, decide).require_consent(given.confirm)
            decide(person)
    return MemberOut.model_validate(person)


@call("delete", when_archived=True)
def remove_member(member: Member, public_id: str) -> None:
    """Remove someone. Their votes stay"""
    standing.remove_member(get_object_or_404(people_of(member.study), public_id=public_id), member)


@call("get", Paging)
def list_votes(member: Member, paging: Paging, public_id: str) -> Page[VoteOut]:
    """List someone's votes and reasons"""

    def shown(assignment: Assignment) -> VoteOut:
        assert assignment.vote
        about = {"assignment": assignment.public_id, "pair_id": assignment.pair.external_id}
        return VoteOut(choice=assignment.sides.shown(assignment.vote.choice), reason=assignment.vote.reason, **about)

    person = get_object_or_404(people_of(member.study), public_id=public_id)
    return paged(person.assignments.exclude(vote=None).select_related("vote", "pair"), paging, shown)


@call("post", NewReply)
def send_reply(member: Member, given: NewReply) -> None:
    """Answer a note, or comment on a vote

    Words that would reveal a system, a seed or another voter are refused."""
    reply(member, get_object_or_404(Assignment, public_id=given.assignment, member__study=member.study), given.text)


@call("get", Period, costly=True)
def download_work_report(member: Member, period: Period) -> HttpResponseBase:
    """Download everyone's work by day, as CSV"""
    response = csv_download("work", work_report_rows(member.study, period))
    response["Content-Type"] = "application/octet-stream"
    return response
