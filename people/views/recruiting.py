"""The owner's Recruit page."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from annotation.views.team import load_person
from pairmark.confirming import Confirmation
from pairmark.errors import UserError, parsed
from pairmark.forms import page_of
from pairmark.web import absolute
from people import entry, recruiting
from people.erasing import erase_as_owner
from people.forms import LinkForm, TermsForm
from people.questions import as_typed
from people.recruiting import LinkSettings
from studies.access import OWNERS, action_for, page_for
from studies.models import Member, Study


def _link_form(study: Study, data: QueryDict | None = None) -> LinkForm:
    return LinkForm(LinkSettings.model_validate(recruiting.link_of(study)).model_dump(), data)


def _terms_form(study: Study, data: QueryDict | None = None) -> TermsForm:
    terms = entry.terms_of(study)
    typed = {"consent": terms.consent, "questions": as_typed(terms.questions), "checks": as_typed(terms.checks)}
    return TermsForm(typed, data)


def _page(request: HttpRequest, study: Study, **refused: object) -> HttpResponse:
    link, recruits = recruiting.link_of(study), recruiting.recruits(study)
    page = page_of(request, recruits.select_related("user", "participant").order_by("-pk"))
    context = {
        "link": link,
        "url": link.pk and absolute(reverse("arrive", args=[link.secret]), request),
        "votes_wanted": recruiting.votes_wanted(study),
        "votes_offered": max(0, link.places - page.paginator.count) * link.pairs_each,
        "link_form": _link_form(study),
        "terms_form": _terms_form(study),
        "version": entry.latest_entry(study).version,
        "page": page,
        "recruits": [(each, absolute(recruiting.personal_path(each), request)) for each in page],
        "totals": entry.listed_totals(study),
        "address": reverse("recruiting", args=[study.slug]) if refused else "",
    }
    return render(request, "people/recruiting.html", context | refused)


@page_for(OWNERS)
def recruiting_page(request: HttpRequest, member: Member) -> HttpResponse:
    return _page(request, member.study)


def _saved(request: HttpRequest, member: Member) -> HttpResponse:
    messages.success(request, _("Saved."))
    return redirect("recruiting", member.study.slug)


@action_for(OWNERS)
def save_link(request: HttpRequest, member: Member) -> HttpResponse:
    if (form := _link_form(member.study, request.POST)).is_valid():
        try:
            recruiting.set_link(member.study, member, parsed(LinkSettings, dict(form.stored) | form.changes))
            return _saved(request, member)
        except UserError as error:
            form.add_error(None, str(error))
    return _page(request, member.study, link_form=form)


@action_for(OWNERS)
def replace_link(request: HttpRequest, member: Member) -> HttpResponse:
    recruiting.replace_link(member.study, member)
    return _saved(request, member)


@action_for(OWNERS)
def save_terms(request: HttpRequest, member: Member) -> HttpResponse:
    if (form := _terms_form(member.study, request.POST)).is_valid():
        try:
            entry.set_terms(
                member.study, member, parsed(entry.Terms, dict(entry.terms_of(member.study)) | form.changes)
            )
            return _saved(request, member)
        except UserError as error:
            form.add_error(None, str(error))
    return _page(request, member.study, terms_form=form)


@action_for(OWNERS)
def allow_more_tries(request: HttpRequest, member: Member, public_id: str) -> HttpResponse:
    with member.study.writing():
        entry.allow_more_tries(member.study.members.filter(pk=load_person(member, public_id).pk))
    messages.success(request, _("Saved."))
    return redirect("member", member.study.slug, public_id)


@action_for(OWNERS, when_archived=True)
def erase(request: HttpRequest, member: Member, public_id: str) -> HttpResponse:
    person, url = load_person(member, public_id), reverse("team", args=[member.study.slug])
    about = _("Their address or id, their name and their answers are deleted for good. Pay them first.")
    facts = [(_("Votes that stay as they are"), person.done)]
    question = Confirmation(_("Erase %(name)s?") % {"name": person}, about, facts, _("Erase"), url)
    if not question.confirmed_by(request):
        return question.page(request)
    erase_as_owner(person, member)
    messages.success(request, _("Erased. Their votes stay, under their pseudonym."))
    return redirect(url)
