"""An owner's decisions about a person. Each shows its numbers first, and can be undone from the person's page."""

from collections.abc import Callable
from functools import partial

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _

from annotation import calibration, standing
from annotation.models import Assignment
from annotation.views.team import load_person
from pairmark.confirming import Alternative, Confirmation, Facts
from pairmark.errors import UserError
from studies.access import OWNERS, action_for
from studies.membership import invitations_by
from studies.models import Member, Standing


def _url(name: str, person: Member) -> str:
    return reverse(name, args=[person.study.slug, person.public_id])


def _ask_first(
    request: HttpRequest, person: Member, question: Confirmation, act: Callable[[Member], object]
) -> HttpResponse:
    if not question.confirmed_by(request):
        return question.page(request)
    act(person)
    messages.success(request, _("Done."))
    return redirect(_url("member", person))


def _question(person: Member, title: str, about: str, facts: Facts, button: str) -> Confirmation:
    return Confirmation(title % {"name": person}, about, facts, button, _url("member", person))


def _not_yet_paused(member: Member, public_id: str) -> Member:
    person = load_person(member, public_id)
    if person.standing == Standing.PAUSED:
        raise UserError(_("%(name)s is already paused.") % {"name": person})
    return person


@action_for(OWNERS)
def pause(request: HttpRequest, member: Member, public_id: str) -> HttpResponse:
    person, act = _not_yet_paused(member, public_id), partial(standing.pause_annotator, actor=member)
    effect, keep = standing.effect_on(person, act), Alternative(_("Pause, and keep their votes"), _url("hold", person))
    about = _(
        "They get no more pairs. The votes in doubt are those since they last did well on known answers, or all of "
        "them if they never have. Votes that are set aside count again when you reinstate them."
    )
    question = Confirmation(
        _("Pause %(name)s?") % {"name": person},
        about,
        effect.facts(),
        _("Pause, and set these votes aside") if effect.votes_dropped else _("Pause"),
        _url("member", person),
        keep if effect.votes_dropped else None,
    )
    return _ask_first(request, person, question, act)


@action_for(OWNERS)
def hold(request: HttpRequest, member: Member, public_id: str) -> HttpResponse:
    standing.pause_annotator(person := _not_yet_paused(member, public_id), member, keep_votes=True)
    messages.success(request, _("Done."))
    return redirect(_url("member", person))


@action_for(OWNERS)
def reinstate(request: HttpRequest, member: Member, public_id: str) -> HttpResponse:
    person, act = load_person(member, public_id), partial(standing.reinstate, actor=member)
    about = _("They get pairs again, and the votes that their pause set aside count again.")
    facts = standing.effect_on(person, act).facts()
    return _ask_first(request, person, _question(person, _("Let %(name)s work?"), about, facts, _("Go ahead")), act)


@action_for(OWNERS)
def retrain(request: HttpRequest, member: Member, public_id: str) -> HttpResponse:
    person = load_person(member, public_id)
    about = _(
        "They take a new set of gold pairs, and work again if they pass. Votes that a pause set aside stay so, until "
        "you count them again on their page."
    )
    facts = [
        (_("Calibration pairs"), calibration.retake_size(person)),
        (_("Votes that stay set aside"), standing.set_aside(person).count()),
    ]
    question = _question(person, _("Have %(name)s calibrate again?"), about, facts, _("Calibrate again"))
    return _ask_first(request, person, question, partial(calibration.retrain, actor=member))


@action_for(OWNERS)
def count_again(request: HttpRequest, member: Member, public_id: str) -> HttpResponse:
    person, act = load_person(member, public_id), partial(standing.count_again, actor=member)
    about = _("The votes that a pause set aside count as if it had not happened.")
    facts = standing.effect_on(person, act).facts()
    question = _question(person, _("Count the votes of %(name)s again?"), about, facts, _("Count them again"))
    return _ask_first(request, person, question, act)


@action_for(OWNERS)
def undo(request: HttpRequest, member: Member, public_id: str, number: int) -> HttpResponse:
    person, act = load_person(member, public_id), partial(standing.undo_decision, actor=member, number=number)
    about = _("Their standing and their votes are as if it had not been made. It stays in their history.")
    facts = standing.effect_on(person, act).facts()
    question = _question(person, _("Undo the last decision about %(name)s?"), about, facts, _("Undo"))
    return _ask_first(request, person, question, act)


@action_for(OWNERS, when_archived=True)
def remove(request: HttpRequest, member: Member, public_id: str) -> HttpResponse:
    person = load_person(member, public_id)
    about = _("Their access ends at once, and their open pairs go to others. You can bring them back from their page.")
    facts = [
        (_("Votes that stay as they are"), person.done),
        (_("Pairs that they have open"), person.assignments.filter(state=Assignment.State.OPEN).count()),
    ]
    if person.is_owner:
        facts.append((_("Their invitations that stop working"), invitations_by(person).count()))
    question = _question(person, _("Remove %(name)s?"), about, facts, _("Remove"))
    return _ask_first(request, person, question, partial(standing.remove_member, actor=member))
