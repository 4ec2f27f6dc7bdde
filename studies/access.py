"""Who may open what. Anyone else gets 404, so that they do not learn what exists."""

from collections.abc import Callable
from functools import wraps

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme

from pairmark.accounts.models import User
from pairmark.accounts.views import signed_in
from pairmark.errors import UserError
from studies.membership import enter_as_admin
from studies.models import Member, Role, Study

OWNERS = (Role.OWNER,)
ADJUDICATORS = (Role.OWNER, Role.ADJUDICATOR)
WORKERS = (Role.OWNER, Role.ADJUDICATOR, Role.ANNOTATOR)
READERS = (Role.OWNER, Role.VIEWER)
"""Of results."""
View = Callable[..., HttpResponseBase]


def load_member(user: User, slug: str, roles: tuple[Role, ...]) -> Member:
    try:
        member = Member.objects.select_related("study").get(user=user, study__slug=slug, removed=False)
    except Member.DoesNotExist:
        study = Study.objects.filter(slug=slug).first() if user.is_admin else None
        if study is None:
            raise Http404 from None
        member = enter_as_admin(study, user)
    member.user = user
    if not member.acts_as(roles):
        raise Http404
    return member


def page_for(roles: tuple[Role, ...], when_archived: bool = False) -> Callable[[View], View]:
    """Turn `view(request, member, ...)` into a view of a study's slug.

    A UserError from a button sends its sentence back to the page that the button was on.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def wrapper(request: HttpRequest, slug: str, **kwargs: object) -> HttpResponseBase:
            user = signed_in(request)
            member = load_member(user, slug, roles)
            request.member = member  # type: ignore[attr-defined]
            with timezone.override(user.time_zone):
                try:
                    if request.method == "POST" and not when_archived:
                        member.study.refuse_if_archived()
                    return view(request, member, **kwargs)
                except UserError as error:
                    messages.error(request, str(error))
                    return back(request, member) if request.method == "POST" else redirect("study", slug)

        return wrapper

    return decorate


def action_for(roles: tuple[Role, ...], when_archived: bool = False) -> Callable[[View], View]:
    """As `page_for`, for a button's own view. Whoever arrives there without the button goes to the study's front."""

    def decorate(view: View) -> View:
        @wraps(view)
        def action(request: HttpRequest, member: Member, **kwargs: object) -> HttpResponseBase:
            return view(request, member, **kwargs) if request.method == "POST" else redirect("study", member.study.slug)

        return page_for(roles, when_archived)(action)

    return decorate


def back(request: HttpRequest, member: Member, anchor: str = "") -> HttpResponse:
    # After a confirmation, the referrer is the button's own address, which has no page.
    origin = request.POST.get("back") or request.headers.get("Referer", "")
    if url_has_allowed_host_and_scheme(origin, request.get_host()):
        return HttpResponseRedirect(origin + anchor)
    return redirect("study", member.study.slug)
