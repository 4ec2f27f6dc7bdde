"""Tokens that are limited to one study, to reading or in time, and what such a token may not do."""

from datetime import datetime, timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from pairmark.accounts.models import Token, User
from pairmark.accounts.tokens import issue_token
from pairmark.errors import Forbidden, UserError
from pairmark.saving import assign
from pairmark.wire.studies import TokenLimits
from studies import membership
from studies.models import Member, Study


def _expiry(limits: TokenLimits) -> datetime | None:
    return timezone.now() + timedelta(days=limits.days) if limits.days else None


def make_token(user: User, name: str, limits: TokenLimits) -> str:
    refuse_if_limited(user)
    study = membership.studies_of(user).filter(slug=limits.study).first() if limits.study else None
    if limits.study and not study:
        raise UserError(_("You are in no study called “%(slug)s”.") % {"slug": limits.study[:60]})
    return issue_token(user, name, study.scope if study else "", limits.read_only, _expiry(limits))


def tokens_of(user: User) -> list[tuple[Token, str | None]]:
    """Each with the short name of the one study that it opens, which is empty once they have lost that study."""
    slugs = {study.scope: study.slug for study in membership.studies_of(user)}
    return [(token, slugs.get(token.scope, "") if token.scope else None) for token in user.tokens.order_by("pk")]


def opens(user: User, study: Study) -> bool:
    return user.token is None or user.token.scope in ("", study.scope)


def refuse_if_limited(user: User | None) -> None:
    """For whatever would give a limited token's holder more than the token."""
    if user and user.is_limited:
        raise Forbidden(_("A limited token cannot do this. Use the browser, or a token with no limits."))


def refuse_if_for_one_study(user: User | None) -> None:
    if user and user.token and user.token.scope:
        raise Forbidden(_("This token is limited to one study."))


def clear_for_a_token(owner: Member, email: str) -> str | None:
    """Returns the path of a reset link, if the account needed one.

    An owner could open a new person's link themselves, so that person's token gives them nothing more. An account
    that somebody else may use is another matter.
    """
    if owner.user is None or owner.user.is_operator:
        return membership.secure_newcomer(owner.study, email)
    user = User.objects.filter(email=email.strip().lower()).first()
    is_a_scripts = user and not (user.confirmed or user.has_usable_password())
    if user and not (is_a_scripts and user.memberships.filter(vouched_by=owner.user).exists()):
        raise UserError(
            _("%(name)s has an account, and can make a token on their account page.") % {"name": user.email}
        )
    return None


def admit_with_a_token(owner: Member, member: Member, limits: TokenLimits) -> str:
    """After `clear_for_a_token`. Only the operator's can open other studies."""
    study, is_new = member.study, not User.objects.filter(email=member.name).exists()
    if limits.study not in (None, study.slug):
        raise UserError(_("A member's token can be limited only to this study."))
    user = membership.admit_directly(member)
    if owner.user and not owner.user.is_operator:
        assign(member, vouched_by=owner.user)
        assign(user, confirmed=user.confirmed and not is_new)
    scope = study.scope if limits.study or owner.user else ""
    return issue_token(user, "for a script", scope, limits.read_only, _expiry(limits))
