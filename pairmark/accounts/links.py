"""One-time links: the only way to get an account."""

import secrets
from datetime import timedelta

from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from pairmark import db, ids
from pairmark.accounts.models import Link, User
from pairmark.errors import UserError

LIFETIME = timedelta(days=14)
RESET_LIFETIME = timedelta(days=1)


def issue_link(kind: Link.Kind, email: str = "", by: User | None = None) -> tuple[Link, str]:
    """The link's row, and its path, which cannot be recovered later. Without `by` it is the operator's."""
    secret = secrets.token_urlsafe(24)
    link = Link.objects.create(
        kind=kind,
        email=email,
        from_operator=by is None or by.is_operator,
        issued_by=by,
        secret_hash=ids.digest(secret),
        expires_at=timezone.now() + (RESET_LIFETIME if kind == Link.Kind.RESET else LIFETIME),
    )
    return link, reverse("join", args=[secret])


def first_account_path() -> str | None:
    if User.objects.filter(is_admin=True).exists():
        return None
    return issue_link(Link.Kind.FIRST)[1]


def find_account(email: str) -> User:
    if user := User.objects.filter(email=email.strip().lower(), is_recruit=False).first():
        return user
    raise UserError(_("Nobody here has the address “%(email)s”.") % {"email": email[:80]})


def reset_path(user: User, by: User | None = None) -> str:
    """A link that sets a new password, in place of any earlier one."""
    with db.writing("accounts"):
        Link.objects.filter(kind=Link.Kind.RESET, email=user.email).delete()
        return issue_link(Link.Kind.RESET, user.email, by)[1]


def end_other_ways_in(user: User) -> None:
    """Whoever had the account before must not keep one. Sessions end with the password that they began under."""
    user.tokens.all().delete()
    user.issued_links.all().delete()
    user.socialaccount_set.all().delete()  # type: ignore[attr-defined]


def reset_account(user: User, by: User | None = None) -> str:
    """Lock everyone out of an account at once. Returns the path of the link that is the only way back in."""
    with db.writing("accounts"):
        user.set_unusable_password()
        user.confirmed = True
        user.save(update_fields=["password", "confirmed"])
        end_other_ways_in(user)
        return reset_path(user, by)


def secure_account(user: User, by: User | None = None) -> str | None:
    """Call before giving an address more access. If someone else may have chosen its password, this resets it."""
    return None if user.confirmed else reset_account(user, by)


def confirm_account(user: User) -> None:
    """The operator's word that the account is in the hands of the person whom its address names."""
    User.objects.filter(pk=user.pk).update(confirmed=True)


def find_link(secret: str) -> Link | None:
    return Link.objects.filter(secret_hash=ids.digest(secret), expires_at__gt=timezone.now()).first()


def may_set_password(link: Link, user: User | None) -> bool:
    """Whoever invites holds the link too, so an owner's invitation must never open an existing account."""
    if link.kind == Link.Kind.RESET:
        return user is not None
    if user is not None and user.socialaccount_set.exists():  # type: ignore[attr-defined]
        return False
    return user is None or (link.from_operator and not (user.confirmed and user.has_usable_password()))


def spend_link(link: Link) -> None:
    same = Link.objects.filter(kind=link.kind) if link.kind == Link.Kind.FIRST else Link.objects.filter(pk=link.pk)
    if not same.delete()[0]:
        raise UserError(_("This link has already been used."))


def get_or_add_user(email: str) -> User:
    with db.writing("accounts"):
        user, created = User.objects.get_or_create(email=email)
        if created:
            user.set_unusable_password()
            user.save()
    return user
