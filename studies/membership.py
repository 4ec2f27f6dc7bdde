"""Who is in a study, and how they get there."""

import secrets
from collections.abc import Iterable
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from pairmark import db
from pairmark.accounts import mail
from pairmark.accounts.links import end_other_ways_in, get_or_add_user, issue_link, secure_account, spend_link
from pairmark.accounts.models import Link, User
from pairmark.errors import UserError
from pairmark.saving import assign
from studies.events import Code, record
from studies.languages import languages_named
from studies.models import Member, Role, Study
from studies.models.study import existing_studies
from studies.narrowing import values_in_use

RECRUITS_DOMAIN = "recruits.invalid"


def team(study: Study) -> QuerySet[Member]:
    return study.members.filter(role__in=Member.ROLES, removed=False)


def add_member(study: Study, email: str, role: str, actor: Member | None = None) -> Member:
    """Add someone, or bring back and change the role of someone who was added before."""
    email = email.strip().lower()
    try:
        validate_email(email)
    except ValidationError:
        raise UserError(_("“%(email)s” is not an email address.") % {"email": email[:80]}) from None
    if email.endswith(f"@{RECRUITS_DOMAIN}"):
        raise UserError(_("A recruit can only be an annotator, in the study whose link they came by."))
    if len(email) > 254 or role not in Member.ROLES:
        raise UserError(_("Give an email address, and one of the roles annotator, adjudicator, viewer and owner."))
    with study.writing():
        # Someone whose votes were imported under this address stays one person.
        member = study.members.filter(name__iexact=email).exclude(role=Role.MODEL).first()
        if member is None:
            member = study.members.create(name=email, role=role, pseudonym=new_pseudonym(study, "annotator"))
        else:
            if role != Role.OWNER and member.is_owner:
                end_ownership(member, actor)
            member.name, member.role, member.removed, member.through_admin = email, role, False, False
            member.save(update_fields=["name", "role", "removed", "through_admin"])
        record(study, actor, Code.MEMBER_ADDED, f"{member.pseudonym}: {role}")
    return member


def new_pseudonym(study: Study, prefix: str) -> str:
    """Call inside a write, since short ones collide in a large team."""
    while study.members.filter(pseudonym=(pseudonym := f"{prefix}-{secrets.token_hex(3)}")).exists():
        pass
    return pseudonym


def welcome(study: Study, email: str, role: str, actor: Member | None = None) -> Member:
    """Add someone new. An address that is pasted again changes nobody's role, and brings nobody back."""
    known = study.members.filter(name=email.strip().lower(), role__in=Member.ROLES).first()
    if known and known.removed:
        raise UserError(_("%(name)s was removed. Bring them back from their page.") % {"name": known})
    has_joined = known and known.user_id and not known.through_admin
    return known if known and has_joined else add_member(study, email, role, actor)


def invitations_by(member: Member) -> QuerySet[Link]:
    """Those still open in this study. One from before issuers were noted may be any owner's."""
    theirs = Q(issued_by=member.user_id) if member.user_id else Q(pk=None)
    return Link.objects.filter(theirs | Q(issued_by=None, from_operator=False), members__study=member.study)


def end_ownership(member: Member, actor: Member | None) -> None:
    """The links that they issued end too, since they could open one themselves and so come back."""
    if member == actor:
        raise UserError(_("You cannot give up your own ownership. Ask another owner to do it."))
    invitations_by(member).delete()


def invite(member: Member, by: Member | None) -> str:
    """The path of a new invitation, which replaces any earlier one. Without `by` it is the operator's."""
    with member.study.writing():
        Link.objects.filter(members=member).delete()
        member.invitation, path = issue_link(Link.Kind.INVITATION, member.name, by.user if by else None)
        member.save(update_fields=["invitation"])
    return path


def mail_invitations(links: Iterable[tuple[Member, str]]) -> set[str]:
    """Returns the addresses that were reached."""
    return mail.send(
        "invitation", [(member.name, {"study": member.study.name, "link": link}) for member, link in links]
    )


def secure_newcomer(study: Study, email: str) -> str | None:
    """Before an account enters a study by its address alone. Returns the path of a reset link if it needed one."""
    user = User.objects.filter(email=email.strip().lower()).first()
    return secure_account(user) if user and not team(study).filter(user=user).exists() else None


def admit_directly(member: Member) -> User:
    """Give a member an account without an invitation. For the operator only."""
    member.user = user = get_or_add_user(member.name)
    member.save(update_fields=["user"])
    return user


def accept_link(link: Link, user: User, new_password: bool = False) -> Member | None:
    with db.writing("accounts"):
        member = link.members.select_related("study").first()
        spend_link(link)
        user.is_admin |= link.kind == Link.Kind.FIRST
        held_by_another = new_password and user.pk and (link.kind == Link.Kind.RESET or not user.confirmed)
        user.confirmed |= link.from_operator or link.kind == Link.Kind.RESET
        user.save()
        if held_by_another:
            end_other_ways_in(user)
        if member:
            Member.objects.filter(pk=member.pk).update(user=user, vouched_by=link.issued_by_id)
    return member


def join_as_owner(study: Study, user: User) -> Member:
    member = add_member(study, user.email, Role.OWNER)
    admit_directly(member)
    return member


def enter_as_admin(study: Study, user: User) -> Member:
    """An admin's actions need a member to be noted under. One who was invited keeps their invitation's role."""
    with study.writing():
        member = team(study).filter(name=user.email).first()
        if member is None:
            member = add_member(study, user.email, Role.OWNER)
            member.through_admin = True
        member.user = user
        member.save(update_fields=["user", "through_admin"])
    return member


def set_scope(member: Member, languages: Iterable[str], topics: Iterable[str], quota: int | None) -> None:
    """Topics take the spelling that the study's pairs have, where they differ only in letter case."""
    in_use = {topic.casefold(): topic for topic in values_in_use(member.study).topics}
    kept = set(member.languages).intersection(languages := list(languages))
    member.languages = sorted({*kept, *languages_named(member.study, set(languages) - kept)})
    member.topics = sorted({in_use.get(topic.casefold(), topic) for topic in map(str.strip, topics) if topic})
    member.quota, member.cursor = quota, 0
    with member.study.writing():
        member.save(update_fields=["languages", "topics", "quota", "cursor"])


def edit_member(member: Member, actor: Member | None, **changes: Any) -> Member:
    """Change any of `role`, `full_name`, `languages`, `topics` and `quota`. A role brings back someone removed."""
    with member.study.writing():
        member.refresh_under_lock()
        if member.vendor_id and changes.get("role") == Role.ANNOTATOR:
            assign(member, removed=False)
        elif role := changes.get("role"):
            member = add_member(member.study, member.name, role, actor)
        if "full_name" in changes:
            assign(member, full_name=changes["full_name"] or "")
        languages, topics = changes.get("languages", member.languages), changes.get("topics", member.topics)
        set_scope(member, languages or [], topics or [], changes.get("quota", member.quota))
    return member


def studies_of(user: User) -> QuerySet[Study]:
    return existing_studies() if user.is_admin else Study.objects.filter(members__user=user, members__removed=False)


def may_create_studies(user: User) -> bool:
    return user.is_admin or user.memberships.filter(role=Role.OWNER, removed=False).exists()
