"""The workspace page. It is a frame: its script claims a pair through the API, so a prefetch reserves nothing."""

from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import redirect, render
from django.urls import reverse

from annotation.models import Cause, Lane
from studies.access import ADJUDICATORS, OWNERS, WORKERS, page_for
from studies.guidelines import guidelines_text
from studies.models import Member


def _workspace(request: HttpRequest, member: Member, lane: Lane) -> HttpResponse:
    if member.must_enter:
        return redirect("entry", member.study.slug)
    if lane in (Lane.WORK, Lane.RULING) and not member.guidelines_read:
        return redirect(f"{reverse('guidelines', args=[member.study.slug])}?lane={lane}")
    get_token(request)
    context = {"lane": lane.value, "causes": Cause.choices, "guidelines": guidelines_text(member.study)}
    return render(request, "annotation/workspace.html", context)


@page_for(WORKERS)
def work(request: HttpRequest, member: Member) -> HttpResponse:
    return _workspace(request, member, Lane.WORK)


@page_for(OWNERS)
def practice(request: HttpRequest, member: Member) -> HttpResponse:
    return _workspace(request, member, Lane.PRACTICE)


@page_for(OWNERS)
def label_gold(request: HttpRequest, member: Member) -> HttpResponse:
    return _workspace(request, member, Lane.GOLD)


@page_for(ADJUDICATORS)
def adjudicate(request: HttpRequest, member: Member) -> HttpResponse:
    return _workspace(request, member, Lane.RULING)
