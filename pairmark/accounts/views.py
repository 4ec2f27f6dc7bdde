import threading
from collections.abc import Callable
from contextlib import suppress
from functools import wraps

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse, set_script_prefix
from django.utils import translation
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from pairmark import limits
from pairmark.accounts import mail
from pairmark.accounts.forms import ProfileForm
from pairmark.accounts.links import find_account, reset_path
from pairmark.accounts.models import User
from pairmark.accounts.tokens import issue_token
from pairmark.errors import UserError
from pairmark.forms import is_repeat, posted, show_once, take_secret
from pairmark.web import absolute


def signed_in(request: HttpRequest) -> User:
    assert isinstance(request.user, User)
    return request.user


def not_for_recruits(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def wrapper(request: HttpRequest, **path: object) -> HttpResponse:
        if getattr(request.user, "is_recruit", False):
            raise Http404
        return view(request, **path)

    return wrapper


@not_for_recruits
def account(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    form = ProfileForm(user, request.POST)
    if form.is_valid():
        User.objects.filter(pk=user.pk).update(language=translation.get_language(), **form.changes)
        messages.success(request, _("Saved."))
        return redirect("account")
    context = {"form": form, "secret": take_secret(request), "tokens": user.tokens.all()}
    return render(request, "account/account.html", context)


@require_POST
@not_for_recruits
def create_token(request: HttpRequest) -> HttpResponse:
    if is_repeat(request):
        return redirect("account")
    secret = issue_token(signed_in(request), posted(request, "name")[:100] or _("Unnamed"))
    return show_once(request, reverse("account"), secret)


@require_POST
@not_for_recruits
def revoke_token(request: HttpRequest, number: int) -> HttpResponse:
    signed_in(request).tokens.filter(pk=number).delete()
    messages.success(request, _("The token no longer works."))
    return redirect("account")


@login_not_required
def forgot_password(request: HttpRequest) -> HttpResponse:
    def mail_link(email: str, site: str, language: str) -> None:
        set_script_prefix(settings.FORCE_SCRIPT_NAME or "/")
        with translation.override(language), suppress(UserError):
            limits.RESET_MAILS.spend(email)
            mail.send("reset", [(email, {"link": site + reset_path(find_account(email))})])
        connection.close()

    if request.method == "POST" and settings.MAIL:
        limits.RESET_REQUESTS.spend(request.META["REMOTE_ADDR"])
        # Apart from the reply, whose timing would tell who has an account.
        given = [posted(request, "email").lower(), absolute("/", request).rstrip("/"), translation.get_language()]
        threading.Thread(target=mail_link, args=given).start()
    return render(request, "account/forgot.html")
