"""The people whom an owner already works with, and letting them into a further study without a link.

Whoever invites holds the link too, so an account that was made through an owner's link may be that owner's own. It
enters by its address alone only where the operator has confirmed it, or where the owner who lets it in is the one whose
link it accepted.
"""

from collections.abc import Collection

from django.db.models import Q, QuerySet
from django.utils import timezone

from pairmark.accounts.models import User
from pairmark.saving import assign
from studies.models import Member, Role, Study
from studies.models.study import existing_studies


def _owners() -> QuerySet[Member]:
    return Member.objects.filter(role=Role.OWNER, removed=False, through_admin=False)


def studies_owned_by(user: User) -> QuerySet[Study]:
    return existing_studies().filter(pk__in=_owners().filter(user=user).values("study"))


def ownerless_studies() -> QuerySet[Study]:
    """Such as those made by command, which only admins can manage."""
    return existing_studies().exclude(pk__in=_owners().values("study"))


def _colleagues(owner: User) -> QuerySet[Member]:
    members = Member.objects.filter(study__in=studies_owned_by(owner), removed=False, through_admin=False)
    return members.filter(user__is_recruit=False)


def pool_of(owner: Member) -> list[Member]:
    """Each colleague who is not in this study, as they are in the latest study that they share with its owner."""
    assert owner.user
    absent = _colleagues(owner.user).exclude(name__in=owner.study.members.filter(role__in=Member.ROLES).values("name"))
    latest = {member.name: member for member in absent.select_related("user").order_by("pk")}
    return sorted(latest.values(), key=lambda member: str(member).casefold())


def is_known_to(user: User, owner_ids: Collection[int | None]) -> bool:
    return user.confirmed or user.memberships.filter(vouched_by__in=[pk for pk in owner_ids if pk]).exists()


def admit_colleague(member: Member, owner: User) -> bool:
    """False if they need a link after all."""
    known = _colleagues(owner).filter(name=member.name).select_related("user").order_by("pk").last()
    if known:
        assign(member, full_name=member.full_name or known.full_name)
    if not (known and known.user and is_known_to(known.user, [owner.pk])):
        return False
    assign(member, user=known.user, vouched_by=owner)
    return True


def invitations_for(user: User) -> list[Member]:
    """Those that they may accept from their home page."""
    waiting = Member.objects.filter(name=user.email, user=None, invitation__expires_at__gt=timezone.now())
    waiting = waiting.filter(~Q(study__status=Study.Status.ARCHIVED), removed=False).select_related(
        "study", "invitation"
    )
    return [each for each in waiting if each.invitation and is_known_to(user, [each.invitation.issued_by_id])]
