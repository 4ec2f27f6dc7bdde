"""Everybody's first page: their studies, how far each is, and what waits for them."""

from dataclasses import dataclass, field

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _

from annotation.news import news_for
from comparisons.findings import match_ups_of
from dashboards.next_steps import needs
from dashboards.snapshots import serve_progress
from pairmark.accounts.views import signed_in
from studies import membership
from studies.models import MatchUp, Member, State, Study
from studies.pool import invitations_for


@dataclass
class Card:
    study: Study
    progress: str = ""
    share_done: float | None = None
    waiting: list[tuple[str, int | None, str]] = field(default_factory=list)
    """A sentence, a count if it has one, and where to go."""


def _for_an_owner(card: Card) -> None:
    study, progress = card.study, serve_progress(card.study).data
    if progress is None:
        return
    card.waiting += needs(study, progress)
    states = dict(match_ups_of(study).values_list("state").annotate(Count("pk"))) if study.protocol.compares else {}
    if states:
        total = sum(states.values())
        done, words = total - states.get(MatchUp.State.COLLECTING, 0), _("Match-ups ended: %(done)s of %(total)s")
    else:
        total = progress["total"] - progress["states"][State.GOLD] - progress["states"][State.DISCARDED]
        done, words = progress["states"][State.DECIDED], _("Pairs labelled: %(done)s of %(total)s")
    card.progress = words % {"done": f"{done:,}", "total": f"{total:,}"} if total else _("No pairs yet")
    card.share_done = done / total if total else None


def _card(study: Study, member: Member | None) -> Card:
    """An admin also sees studies that they have not entered."""
    card = Card(study)
    if member is None or study.status == Study.Status.ARCHIVED:
        return card
    member.study = study
    card.waiting += news_for(member)
    if member.manages:
        _for_an_owner(card)
    elif not member.is_viewer:
        card.progress = _("Your votes: %(n)s") % {"n": f"{member.done:,}"}
    return card


def home(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    listed, may_create = list(membership.studies_of(user).order_by("-pk")), membership.may_create_studies(user)
    listed.sort(key=lambda study: study.status == study.Status.ARCHIVED)
    invitations = invitations_for(user)
    if len(listed) == 1 and not (may_create or invitations):
        return redirect("study", listed[0].slug)
    members = {member.study_id: member for member in user.memberships.filter(removed=False)}
    with timezone.override(user.time_zone):
        cards = [_card(study, members.get(study.pk)) for study in listed]
    context = {"cards": cards, "invitations": invitations, "may_create": may_create}
    return render(request, "dashboards/home.html", context)
