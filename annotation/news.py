"""What waits for a member. It never counts pairs, whose sudden fall would tell them that a match-up had ended."""

from typing import NamedTuple

from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from annotation import queue
from annotation.allocation import review_queue, why_barred
from annotation.models import Lane
from annotation.opening import open_assignment
from annotation.threads import unread_replies
from annotation.workload import limit_reached
from studies.models import Member, Study


class News(NamedTuple):
    text: str
    number: int | None
    url: str


def new_work(member: Member) -> list[News]:
    study, found = member.study, []
    if not why_barred(member):
        may_start = study.status == Study.Status.OPEN and not limit_reached(member, timezone.now())
        if open_assignment(member, Lane.WORK):
            found.append(News(_("Finish the pair that you have open"), None, reverse("work", args=[study.slug])))
        elif may_start and not member.manages and queue.next_prospect(member):
            found.append(News(_("Pairs are waiting for your vote"), None, reverse("work", args=[study.slug])))
    if member.adjudicates and not member.manages and (rulings := review_queue(member).count()):
        found.append(News(_("Pairs waiting for your ruling"), rulings, reverse("adjudicate", args=[study.slug])))
    return found


def new_replies(member: Member, after: int = 0) -> list[News]:
    """`after` is a note's id."""
    threads = list(unread_replies(member).filter(pk__gt=after).values_list("assignment__public_id", flat=True))
    if not threads:
        return []
    url = reverse("my-work", args=[member.study.slug]) + "?show=notes"
    if len(set(threads)) == 1:
        url = reverse("my-pair", args=[member.study.slug, threads[0]])
    return [News(_("The owner has written to you"), len(threads), url)]


def new_guidelines(member: Member) -> list[News]:
    has_changed = 0 < member.guidelines_read < member.study.guidelines_version and not member.manages
    return [
        News(_("The guidelines have changed."), None, reverse("guidelines", args=[member.study.slug]))
    ] * has_changed


def news_for(member: Member) -> list[News]:
    if member.is_viewer or member.withdrew or member.study.status == Study.Status.ARCHIVED:
        return []
    return [*new_replies(member), *new_guidelines(member), *new_work(member)]
