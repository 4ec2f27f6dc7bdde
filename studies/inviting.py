"""An owner's invitations, from the Team page or the API."""

from dataclasses import dataclass

from django.http import HttpRequest

from pairmark import limits
from pairmark.errors import UserError
from pairmark.saving import assign
from pairmark.web import absolute
from pairmark.wire.studies import Invited, MemberOut, NewMember
from studies import membership, pool, tokens
from studies.languages import languages_named
from studies.models import Member, Role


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
    for each in invitations:
        try:
            each.member = _take_in(actor, each, role)
        except UserError as error:
            each.error = error
        else:
            each.link = None if each.member.user_id else absolute(membership.invite(each.member, actor), request)
    return mailed(invitations)


def _take_in(owner: Member, invitation: Invitation, role: str, change_role: bool = False) -> Member:
    if owner.user:
        limits.INVITATIONS.spend(owner.user_id)
    add = membership.add_member if change_role else membership.welcome
    with owner.study.writing():
        member = add(owner.study, invitation.email, role, owner.as_actor)
        if invitation.full_name:
            assign(member, full_name=invitation.full_name[:100])
        if invitation.direct and owner.user and not member.user_id:
            pool.admit_colleague(member, owner.user)
    return member


def enrol(owner: Member, given: NewMember) -> Invited:
    """One person, by API or command. The operator's link also lets someone who has joined choose a password."""
    if given.role == Role.OWNER or given.token:
        tokens.refuse_if_limited(owner.user)
    if given.direct:
        tokens.refuse_if_for_one_study(owner.user)
    # Both first, so that a misspelt language adds nobody, and an account is secured before it gains anything.
    languages = languages_named(owner.study, given.languages)
    reset = tokens.clear_for_a_token(owner, given.email) if given.token else None
    invitation, token = Invitation(given.email, given.full_name, given.direct), None
    member = invitation.member = _take_in(owner, invitation, given.role, given.change_role)
    if languages or given.topics:
        membership.set_scope(member, languages, given.topics, member.quota)
    if given.token:
        token = tokens.admit_with_a_token(owner, member, given.token)
    elif not (member.user_id and owner.user):
        invitation.link = absolute(membership.invite(member, owner.as_actor))
        mailed([invitation])
    ways_in = {"link": invitation.link, "token": token, "reset_link": reset and absolute(reset)}
    return Invited(**dict(MemberOut.model_validate(member)), mailed=invitation.mailed, **ways_in)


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
