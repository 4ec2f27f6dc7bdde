"""Erasing a person from one study."""

from django.utils.translation import gettext as _

from annotation.standing import remove_member
from pairmark.accounts.models import User
from pairmark.errors import UserError
from pairmark.saving import assign
from people.models import Participant
from studies.events import Code, record
from studies.models import Member


def erase_member(member: Member, actor: Member | None) -> None:
    """Their address, names, drafts and answers go. Their votes, rulings and reasons stay, under their pseudonym."""
    study = member.study
    with study.writing():
        if member.role in Member.ROLES:
            remove_member(member, None)
        record(study, actor, Code.MEMBER_ERASED, member.pseudonym)
        study.snapshots.all().delete()  # The filters' menus name people.
        if member.user_id is None and not (
            member.votes.exists() or member.assignments.exists() or member.rulings.exists()
        ):
            member.delete()
            return
        User.objects.filter(pk=member.user_id or 0, is_recruit=True).delete()
        Participant.objects.filter(member=member).delete()
        assign(member, name=member.pseudonym, full_name="", vendor_id="", user_id=None)
        member.assignments.filter(draft__isnull=False).update(draft=None)


def erase_as_owner(member: Member, actor: Member) -> None:
    if not member.has_no_account:
        raise UserError(_("They have an account, which may be in other studies too. An admin can erase it."))
    erase_member(member, actor)
