from collections.abc import Callable

from django import forms
from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from config.operations import people
from config.operations.removal import request_deletion
from config.operations.status import checks
from pairmark.accounts.links import confirm_account, find_account, reset_account
from pairmark.accounts.models import User
from pairmark.accounts.views import admin_of, signed_in
from pairmark.editing import TextField
from pairmark.errors import UserError
from pairmark.forms import is_repeat, page_of, posted, show_once, take_secret, valid
from pairmark.web import absolute
from studies.access import OWNERS, action_for, page_for
from studies.lifecycle import set_status
from studies.models import Member


def status_page(request: HttpRequest) -> HttpResponse:
    admin_of(request)
    return render(request, "server/status.html", {"checks": checks()})


def people_page(request: HttpRequest) -> HttpResponse:
    """Not for a study's owner: an account may be in other studies too."""
    admin_of(request)
    users = User.objects.annotate(studies=Count("memberships", filter=Q(memberships__removed=False))).order_by("email")
    sought = request.GET.get("q", "").replace("\0", "").strip()
    users = users.filter(Q(email__icontains=sought) | Q(name__icontains=sought), is_recruit=False)
    invited = Member.objects.filter(user=None, name__contains="@").filter(name__icontains=sought, role__in=Member.ROLES)
    invitees = invited.exclude(name__in=User.objects.values("email")).values_list("name", flat=True).distinct()
    context = {"page": page_of(request, users), "invitees": invitees.order_by("name")[:50]}
    return render(request, "server/people.html", context | {"reset": take_secret(request)})


def _on_an_account(action: Callable[[HttpRequest, User], str | None]) -> Callable[[HttpRequest], HttpResponse]:
    """A view for an action on somebody else's account, which may give the path of a reset link to hand over."""

    @require_POST
    def view(request: HttpRequest) -> HttpResponse:
        admin, path = admin_of(request), None
        try:
            user = find_account(posted(request, "email"))
            if user == admin:
                raise UserError(_("Ask another admin to do this to your account."))
            path = None if is_repeat(request) else action(request, user)
        except UserError as error:
            messages.error(request, str(error))
        if path:
            return show_once(request, reverse("people"), {"email": user.email, "link": absolute(path, request)})
        return redirect("people")

    return view


@_on_an_account
def reset_password(request: HttpRequest, user: User) -> str:
    return reset_account(user, signed_in(request))


@_on_an_account
def make_admin(request: HttpRequest, user: User) -> str | None:
    return people.make_admin(user, signed_in(request))


@_on_an_account
def revoke_admin(request: HttpRequest, user: User) -> None:
    people.revoke_admin(user)


@_on_an_account
def confirm_owner(request: HttpRequest, user: User) -> None:
    confirm_account(user)


@require_POST
def erase(request: HttpRequest) -> HttpResponse:
    """Also someone who was invited and never made an account."""
    admin, email = admin_of(request), posted(request, "email").lower()
    try:
        if email == admin.email:
            raise UserError(_("Ask another admin to do this to your account."))
        people.erase_person(email)
        messages.success(request, _("Erased. Their votes stay, under their pseudonym."))
    except UserError as error:
        messages.error(request, str(error))
    return redirect("people")


class StatusForm(forms.Form):
    status = TextField()


class DeletionForm(forms.Form):
    confirm = TextField(required=False)


@page_for(OWNERS, when_archived=True)
def lifecycle_page(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    if request.method == "POST":
        set_status(study, member, valid(StatusForm(request.POST))["status"])
        return redirect("lifecycle", study.slug)
    return render(request, "studies/lifecycle.html", {"votes": study.votes.count()})


@action_for(OWNERS, when_archived=True)
def delete_study(request: HttpRequest, member: Member) -> HttpResponse:
    request_deletion(member.study, valid(DeletionForm(request.POST))["confirm"])
    messages.success(request, _("The study is deleted."))
    return redirect("home")
