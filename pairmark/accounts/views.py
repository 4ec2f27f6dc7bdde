import threading
from collections.abc import Callable
from contextlib import suppress
from functools import wraps

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import set_script_prefix
from django.utils import translation

from pairmark import limits
from pairmark.accounts import mail
from pairmark.accounts.links import find_account, reset_path
from pairmark.accounts.models import User
from pairmark.errors import UserError
from pairmark.forms import posted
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


def admin_of(request: HttpRequest) -> User:
    if not (user := signed_in(request)).is_admin:
        raise Http404
    return user
