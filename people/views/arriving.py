"""Pages for someone who is not signed in."""

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.core.signing import BadSignature
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from pairmark import limits
from pairmark.accounts.models import User
from pairmark.errors import UserError
from pairmark.forms import posted
from people import recruiting
from people.digests import SIGNER
from people.models import OpenLink
from people.recruiting import Arrival
from studies.models import Member, Study


def _unknown(request: HttpRequest) -> HttpResponse:
    limits.BAD_SECRETS.spend(request.META["REMOTE_ADDR"])
    return render(request, "people/arrive.html", status=404)


def _go_on_as(request: HttpRequest, member: Member) -> HttpResponse:
    login(request, member.user, settings.AUTHENTICATION_BACKENDS[0])
    return redirect("entry", member.study.slug)


@login_not_required
def arrive(request: HttpRequest, secret: str) -> HttpResponse:
    """Opening the link takes no place, so a preview of it does no harm."""
    link = OpenLink.objects.filter(secret=secret).exclude(study__status=Study.Status.DELETED).first()
    if link is None:
        return _unknown(request)
    arrival, problem = Arrival.of(request.GET.dict(), posted(request, "id")), ""
    own = recruiting.recruits(link.study).filter(user=request.user.pk or 0).first()
    if own:
        return redirect("entry", link.study.slug)
    has_an_account = request.user.is_authenticated and not getattr(request.user, "is_recruit", False)
    if request.method == "POST" and not has_an_account:
        try:
            return _go_on_as(request, recruiting.take_place(link, arrival, posted(request, "time_zone")))
        except UserError as error:
            problem = str(error)
            limits.BAD_SECRETS.spend(request.META["REMOTE_ADDR"])
    # Whether a submission is known shows only after a POST, whose failures are counted.
    may_be_returning = (
        arrival.submission_hash and recruiting.recruits(link.study).filter(vendor_id=arrival.vendor_id).exists()
    )
    context = {
        "link": link,
        "vendor_id": Arrival.of(request.GET.dict()).vendor_id,
        "closed": "" if may_be_returning else recruiting.why_closed(link),
        "problem": problem,
        "has_an_account": has_an_account,
    }
    return render(request, "people/arrive.html", context)


@login_not_required
def way_back(request: HttpRequest, secret: str) -> HttpResponse:
    if not (member := recruiting.by_personal_link(secret)):
        return _unknown(request)
    if request.method == "POST" or request.user.pk == member.user_id:
        return _go_on_as(request, member)
    return render(request, "people/way_back.html", {"person": member})


@login_not_required
def no_digests(request: HttpRequest, secret: str) -> HttpResponse:
    try:
        user = User.objects.filter(pk=SIGNER.unsign(secret))
    except BadSignature:
        raise Http404 from None
    if request.method == "POST":
        user.update(wants_digest=False)
    return render(request, "people/no_digests.html", {"is_off": not user.filter(wants_digest=True).exists()})
