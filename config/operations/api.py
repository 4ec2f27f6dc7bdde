from typing import Literal

from config.operations.ordering import Work, place_order
from config.operations.removal import request_deletion
from pairmark.wire.base import In
from pairmark.wire.runs import Order, Outcome, Pace, Placed, Ticket
from studies.endpoints import call
from studies.lifecycle import set_status
from studies.models import Member


class Confirmation(In):
    confirm: str


class NewStatus(In):
    status: Literal["open", "paused", "archived"]


@call("put", NewStatus, when_archived=True)
def set_study_status(member: Member, given: NewStatus) -> None:
    """Pause, archive or reopen a study"""
    set_status(member.study, member.as_actor, given.status)


@call("post", Confirmation, when_archived=True)
def delete_study(member: Member, given: Confirmation) -> None:
    """Delete a study for good

    `confirm` repeats its slug."""
    request_deletion(member.study, given.confirm)


@call("post", Order, costly=True)
def order_runs(member: Member, order: Order) -> Placed:
    """Add several runs and start them, or only estimate them"""
    return place_order(member.study, member.as_actor, order)


@call("get", Ticket)
def get_pace(member: Member, ticket: Ticket) -> Pace:
    """See whether an order is still being worked on"""
    return Work(member.study, ticket).pace()


@call("get", Ticket, costly=True)
def get_outcome(member: Member, ticket: Ticket) -> Outcome:
    """See what came of an order"""
    return Work(member.study, ticket).outcome()
