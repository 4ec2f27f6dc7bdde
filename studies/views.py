"""Getting in, making a study, and a study's own wording."""

from contextlib import suppress

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from pairmark import limits
from pairmark.accounts.forms import NewAccountForm
from pairmark.accounts.links import find_link, may_set_password
from pairmark.accounts.models import Link, User
from pairmark.accounts.views import signed_in
from pairmark.downloads import attachment
from pairmark.errors import UserError
from pairmark.forms import page_of
from pairmark.llm import catalog
from studies import blinding, creation, membership, pool
from studies.access import OWNERS, action_for, back, page_for
from studies.attachments import figure_file, folder_of
from studies.forms import GuidelinesForm, MasksForm, NewStudyForm
from studies.guidelines import edit_guidelines, guidelines_text
from studies.models import Member, Report


@login_not_required
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """Opening a link spends nothing, so a mail scanner that fetches it does no harm."""
    link = find_link(secret)
    if link is None:
        limits.BAD_SECRETS.spend(request.META["REMOTE_ADDR"])
        return render(request, "studies/join.html", status=404)
    existing = User.objects.filter(email=link.email).first()
    if link.kind == Link.Kind.DEMO and existing:
        return _enter(request, existing, existing.memberships.order_by("pk").first())
    is_them = existing is not None and request.user == existing and link.kind != Link.Kind.RESET
    has_password = existing is not None and existing.has_usable_password()
    sets_password = may_set_password(link, existing) and not (is_them and has_password)
    invited = link.members.first()
    form = NewAccountForm(link, request.POST or None, invited.full_name if invited else "") if sets_password else None
    try:
        if form and form.is_valid():
            user = form.user()
            return _enter(request, user, membership.accept_link(link, user, new_password=True))
        if request.method == "POST" and existing and is_them and not form:
            return _enter(request, existing, membership.accept_link(link, existing))
    except UserError:
        return render(request, "studies/join.html", status=404)
    context = {"link": link, "form": form, "is_them": is_them, "invited": invited}
    return render(request, "studies/join.html", context | {"must_sign_in": not is_them and (has_password or not form)})


@require_POST
def answer_invitation(request: HttpRequest, public_id: str) -> HttpResponse:
    user = signed_in(request)
    member = next((each for each in pool.invitations_for(user) if each.public_id == public_id), None)
    if member is None or member.invitation is None:
        messages.error(request, _("This invitation is no longer open."))
        return redirect("home")
    if "decline" in request.POST:
        member.invitation.delete()
        return redirect("home")
    with suppress(UserError):  # A second click.
        membership.accept_link(member.invitation, user)
    return redirect("study", member.study.slug)


def _enter(request: HttpRequest, user: User, member: Member | None) -> HttpResponse:
    login(request, user, settings.AUTHENTICATION_BACKENDS[0])
    return redirect("study", member.study.slug) if member else redirect("home")


def new_study(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    if not membership.may_create_studies(user):
        raise Http404
    form, has_model = NewStudyForm(request.POST or None), bool(catalog.usable())
    if not has_model:
        del form.fields["auto_rubrics"]
    if form.is_valid():
        given = form.cleaned_data
        changes: dict[str, object] = {"auto_rubrics": given.get("auto_rubrics", False)}
        if not has_model:
            changes["rubric"] = "general"
        if given["dimensions"]:
            changes["verdicts"] = "dimensions"
        slug = creation.slug_for(given["slug"], given["name"])
        try:
            study = creation.create_study(slug, given["preset"], changes, given["name"])
        except UserError as error:
            form.add_error("slug", str(error))
        else:
            membership.join_as_owner(study, user)
            return redirect("study", slug)
    return render(
        request, "studies/new.html", {"form": form, "has_model": has_model, "how": catalog.how_to_configure()}
    )


@page_for(OWNERS)
def guidelines_editor(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    form = GuidelinesForm({"text": guidelines_text(study)}, request.POST)
    if form.is_valid():
        if form.changes:
            edit_guidelines(study, member, form.changes["text"], study.guidelines_version)
        messages.success(request, _("Saved. Annotators are shown what changed."))
        return redirect("edit-guidelines", study.slug)
    return render(request, "studies/guidelines_editor.html", {"form": form})


@page_for(OWNERS)
def blinding_page(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    form = MasksForm({"patterns": study.mask_patterns, "keep_notes": study.keep_notes}, request.POST)
    if form.is_valid():
        try:
            if "patterns" in form.changes:
                creation.set_mask_patterns(study, member, form.changes["patterns"])
            if "keep_notes" in form.changes:
                blinding.show_notes(study, member, form.changes["keep_notes"])
        except UserError as error:
            form.add_error("patterns", str(error))
        else:
            blinding.request_check(study)
            return redirect("blinding", study.slug)
    context = {"form": form, "job": blinding.last_check(study), "unseen": blinding.unseen_findings(study).signs}
    return render(request, "studies/blinding.html", context)


@action_for(OWNERS)
def see_signs(request: HttpRequest, member: Member) -> HttpResponse:
    blinding.mark_seen(member.study)
    return redirect("study", member.study.slug)


def _report(member: Member, number: int) -> Report:
    return get_object_or_404(Report, pk=number, batch__study=member.study, batch__published=True)


@action_for(OWNERS)
def show_notes(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    blinding.show_notes(member.study, member, "shown" in request.POST, _report(member, number))
    return back(request, member)


@page_for(OWNERS)
def figure(request: HttpRequest, member: Member, name: str) -> HttpResponseBase:
    return figure_file(member.study, name)


@page_for(OWNERS)
def original(request: HttpRequest, member: Member, number: int) -> HttpResponseBase:
    if not (names := (_report(member, number).extras or {}).get("original")):
        raise Http404
    return attachment((folder_of(member.study) / names[0]).open("rb"), names[1])


@page_for(OWNERS)
def event_log(request: HttpRequest, member: Member) -> HttpResponse:
    events = member.study.events.logged().select_related("actor__user", "pair").order_by("-pk")
    return render(request, "studies/log.html", {"page": page_of(request, events)})
