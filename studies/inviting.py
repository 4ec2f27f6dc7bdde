"""An owner's invitations, from the Team page or the API."""

from dataclasses import dataclass

from django.http import HttpRequest

from pairmark import limits
from pairmark.errors import UserError
from pairmark.saving import assign
from pairmark.web import absolute
from studies import membership, pool
from studies.models import Member


@dataclass
class Invitation:
    email: str
    full_name: str = ""
    direct: bool = False
    """If they are a colleague of the owner's, let them in without a link."""
    member: Member | None = None
    link: str | None = None
    """None if they have already joined."""
    mailed: bool = False
    error: UserError | None = None


def invite_people(
    actor: Member, invitations: list[Invitation], role: str, request: HttpRequest | None = None
) -> list[Invitation]:
    """One bad address does not keep the others out."""
    assert actor.user
    for each in invitations:
        try:
            limits.INVITATIONS.spend(actor.user_id)
            with actor.study.writing():
                each.member = membership.welcome(actor.study, each.email, role, actor)
                if each.full_name:
                    assign(each.member, full_name=each.full_name[:100])
                if each.direct and not each.member.user_id:
                    pool.admit_colleague(each.member, actor.user)
        except UserError as error:
            each.error = error
        else:
            each.link = None if each.member.user_id else absolute(membership.invite(each.member, actor), request)
    return mailed(invitations)


def renew_links(actor: Member, people: list[Member], request: HttpRequest | None = None) -> list[Invitation]:
    """For those of them who have not joined."""
    waiting = [each for each in people if not (each.user_id or each.removed)]
    limits.INVITATIONS.spend(actor.user_id, len(waiting))
    links = [absolute(membership.invite(each, actor), request) for each in waiting]
    return mailed([Invitation(each.name, member=each, link=link) for each, link in zip(waiting, links, strict=True)])


def mailed(invitations: list[Invitation]) -> list[Invitation]:
    reached = membership.mail_invitations((each.member, each.link) for each in invitations if each.member and each.link)
    for each in invitations:
        each.mailed = bool(each.member and each.member.name in reached)
    return invitations
