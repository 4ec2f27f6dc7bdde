"""One mail a day at most, with whatever is new for a person in all their studies."""

from datetime import timedelta

from django.conf import settings
from django.core import signing
from django.db.models import Max, Q
from django.urls import reverse, set_script_prefix
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from annotation.allocation import review_queue
from annotation.news import News, new_guidelines, new_replies, new_work
from annotation.notes import unread_by_owners, unread_page
from pairmark import db
from pairmark.accounts import mail
from pairmark.accounts.models import User
from pairmark.jobs.models import Job
from pairmark.saving import assign
from pairmark.web import absolute
from people.jobs import DIGESTS
from people.models import Told
from studies.models import Member, Study

APART = timedelta(hours=24)
SIGNER = signing.Signer(salt="no more digests")


def request_digests() -> None:
    """A sweep."""
    if settings.MAIL:
        DIGESTS.enqueue("server", "all")


def _untold(member: Member, told: Told) -> list[News]:
    """Moves `told` on, for the caller to save once the mail has gone."""
    study, found = member.study, new_replies(member, after=told.note)
    if member.manages and (unread := unread_by_owners(study).filter(pk__gt=told.note).count()):
        found.append(News(_("Notes and disputes from annotators"), unread, unread_page(study)))
    told.note = study.notes.aggregate(last=Max("pk"))["last"] or 0
    if told.guidelines < study.guidelines_version:
        found += new_guidelines(member)
        told.guidelines = study.guidelines_version
    batch = study.batches.filter(published=True).order_by("pk").last()
    is_news = batch and batch.pk > told.batch and not (member.last_vote_at and member.last_vote_at > batch.created_at)
    rulings = review_queue(member).count() if member.adjudicates else 0
    if (is_news or rulings > told.rulings) and (work := new_work(member)):
        found += work
        told.batch = batch.pk if batch else 0
    told.rulings = rulings
    return found


def _send_digest(user: User) -> None:
    working = user.memberships.filter(removed=False, withdrew=False, through_admin=False)
    members = [each for each in working.filter(study__status=Study.Status.OPEN).order_by("pk") if not each.is_viewer]
    marks = [Told.objects.filter(member=each).first() or Told(member=each) for each in members]
    studies = [
        (member.study.name, [each._replace(url=absolute(each.url)) for each in news])
        for member, told in zip(members, marks, strict=True)
        if (news := _untold(member, told))
    ]
    off = absolute(reverse("no-digests", args=[SIGNER.sign(str(user.pk))]))
    if studies and mail.send("digest", [(user.email, {"studies": studies, "off": off})]):
        with db.writing("accounts"):
            assign(user, digest_at=timezone.now())
            for told in marks:
                told.save()


def digests_job(job: Job) -> None:
    set_script_prefix(settings.FORCE_SCRIPT_NAME or "/")
    due = Q(digest_at=None) | Q(digest_at__lt=timezone.now() - APART)
    for user in User.objects.filter(due, wants_digest=True, is_recruit=False, is_active=True):
        with translation.override(user.language), timezone.override(user.time_zone):
            _send_digest(user)
    with db.writing("accounts"):
        DIGESTS.jobs(job.scope).filter(finished_at__isnull=False).delete()
