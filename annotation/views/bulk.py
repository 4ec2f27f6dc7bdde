"""An owner's decisions about several people at once. Each can be undone from the person's own page."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _

from adjudication.effects import rehearse
from adjudication.models import Vote
from annotation import standing
from annotation.team_table import people_of
from annotation.views.team import show_links
from pairmark.confirming import Confirmation
from pairmark.errors import UserError
from pairmark.forms import is_repeat, valid
from studies.access import OWNERS, action_for
from studies.inviting import renew_links
from studies.membership import edit_member
from studies.models import Member, Standing


class TickedForm(forms.Form):
    people = forms.Field(required=False, widget=forms.MultipleHiddenInput)
    quota = forms.IntegerField(required=False, min_value=0, max_value=1_000_000)


class Decision(NamedTuple):
    title: str
    about: str
    applies: Callable[[Member], bool]
    act: Callable[[Member], object]


def _ticked(request: HttpRequest, actor: Member) -> list[Member]:
    ticked = set(valid(TickedForm(request.POST))["people"] or [])
    people = people_of(actor.study).filter(removed=False).exclude(pk=actor.pk).select_related("study")
    if not (found := [each for each in people if each.public_id in ticked]):
        raise UserError(_("Tick the people first."))
    return found


def _decide(request: HttpRequest, actor: Member, decision: Decision) -> HttpResponse:
    study, url = actor.study, reverse("team", args=[actor.study.slug])
    if not (people := [each for each in _ticked(request, actor) if decision.applies(each)]):
        raise UserError(_("That changes nothing for the people whom you ticked."))
    chosen = [each.pk for each in people]

    def act() -> None:
        for person in study.members.filter(pk__in=chosen):
            decision.act(person)

    voted_on = study.tallies.filter(pk__in=Vote.objects.filter(member__in=chosen).values("tally"))
    named = str(people[0]) if len(people) == 1 else _("%(n)d people") % {"n": len(people)}
    facts = rehearse(study, voted_on, act).facts()
    question = Confirmation(decision.title % {"name": named}, decision.about, facts, _("Go ahead"), url)
    if not question.confirmed_by(request):
        return question.page(request)
    with study.writing():
        act()
    messages.success(request, _("Saved."))
    return redirect(url)


@action_for(OWNERS)
def pause(request: HttpRequest, member: Member) -> HttpResponse:
    about = _(
        "They get no more pairs, and their votes stay as they are. "
        "To set someone's votes aside, pause them on their own page."
    )
    act = partial(standing.pause_annotator, actor=member, keep_votes=True)
    return _decide(request, member, Decision(_("Pause %(name)s?"), about, lambda each: each.may_work, act))


@action_for(OWNERS)
def reinstate(request: HttpRequest, member: Member) -> HttpResponse:
    def is_barred(person: Member) -> bool:
        return person.standing in (Standing.PAUSED, Standing.REVIEW, Standing.FAILED)

    about = _("They get pairs again, and the votes that their pause set aside count again.")
    act = partial(standing.reinstate, actor=member)
    return _decide(request, member, Decision(_("Let %(name)s work?"), about, is_barred, act))


@action_for(OWNERS)
def remove(request: HttpRequest, member: Member) -> HttpResponse:
    about = _("Their access ends at once, and their open pairs go to others. You can bring them back from their page.")
    act = partial(standing.remove_member, actor=member)
    return _decide(request, member, Decision(_("Remove %(name)s?"), about, lambda each: True, act))


@action_for(OWNERS)
def set_quota(request: HttpRequest, member: Member) -> HttpResponse:
    quota = valid(TickedForm(request.POST))["quota"]
    with member.study.writing():
        for person in _ticked(request, member):
            edit_member(person, member, quota=quota)
    messages.success(request, f"{_('Quota of votes')}: {_('no limit') if quota is None else quota}")
    return redirect("team", member.study.slug)


@action_for(OWNERS)
def new_links(request: HttpRequest, member: Member) -> HttpResponse:
    if is_repeat(request):
        return redirect("team", member.study.slug)
    if not (invitations := renew_links(member, _ticked(request, member), request)):
        raise UserError(_("That changes nothing for the people whom you ticked."))
    return show_links(request, member.study, invitations)
