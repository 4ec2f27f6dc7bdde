"""What only the operator or an admin may do to an account, which may be in several studies."""

import time

from django.db.models import Q
from django.utils.translation import gettext as _

from annotation.standing import remove_member
from config.operations.jobs import EMPTY_LOG, SERVER
from pairmark import db, ids
from pairmark.accounts.links import secure_account
from pairmark.accounts.models import Link, User
from pairmark.errors import UserError
from pairmark.jobs.models import Job
from people.erasing import erase_member
from studies.models import Member, Role


def make_admin(user: User, by: User | None = None) -> str | None:
    """Returns the path of a reset link if the account had to be secured first."""
    with db.writing("accounts"):
        path = secure_account(user, by)
        User.objects.filter(pk=user.pk).update(is_admin=True)
    return path


def revoke_admin(user: User) -> None:
    """They leave the studies that they were in only as an admin, and the links that they issued stop working."""
    with db.writing("accounts"):
        admins = set(User.objects.filter(is_admin=True).values_list("pk", flat=True))
        if admins == {user.pk}:
            raise UserError(_("This is the only admin. Make someone else one first."))
        User.objects.filter(pk=user.pk).update(is_admin=False)
        user.issued_links.filter(from_operator=True).delete()
    for member in user.memberships.filter(through_admin=True, removed=False):
        remove_member(member, None)


def erase_person(email: str) -> None:
    """Their account, address and name go. Their votes, rulings and reasons stay, under their pseudonym."""
    email = email.strip().lower()
    user = User.objects.filter(email=email).first()
    is_named_model = Q(role=Role.MODEL) & ~Q(name__contains="@")
    members = list(Member.objects.filter(Q(name__iexact=email) | Q(user__email=email)).exclude(is_named_model))
    if not (user or members):
        raise UserError(_("Nobody here has the address “%(email)s”.") % {"email": email[:80]})
    if user:
        revoke_admin(user)
    for member in members:
        erase_member(member, None)
    with db.writing("accounts"):
        Link.objects.filter(email=email).delete()
        User.objects.filter(email=email).delete()
    if not db.empty_log():
        EMPTY_LOG.enqueue(SERVER, ids.public_id())


def empty_log_job(job: Job) -> None:
    """After an erasure, as soon as the exports that began before it are over."""
    while not db.empty_log():
        time.sleep(1)
