"""The Rubrics page, and its buttons."""

from django import forms
from django.db.models import Count, Q, QuerySet, Sum
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from pairmark.editing import TextField
from pairmark.errors import UserError
from pairmark.forms import page_of, valid
from pairmark.jobs.models import Job
from pairmark.jobs.queue import worker_alive
from pairmark.llm import catalog
from rubrics import runs, trials
from rubrics.jobs import MODEL_TEST
from rubrics.models import Rubric
from rubrics.writing import failures
from studies.access import OWNERS, action_for, page_for
from studies.models import Member, Study, Tally
from studies.runs.steering import Action
from studies.runs.views import NewRunForm, budget_for


class FailureForm(forms.Form):
    job = TextField(required=False, help_text="Empty for all of them.")


def _failed(request: HttpRequest, study: Study) -> QuerySet[Job]:
    job = valid(FailureForm(request.POST))["job"]
    return failures(study).filter(Q(public_id=job) if job else Q())


def _models(study: Study) -> dict[str, object]:
    try:
        catalog.find(study.protocol.rubric_model)
        problem = ""
    except UserError as error:
        problem = str(error)
    tests = {job.key: job for job in MODEL_TEST.jobs(study.scope)}
    return {
        "problem": problem,
        "models": [(each, tests.get(name)) for name, each in catalog.usable().items()],
        "testing": any(not job.finished for job in tests.values()),
    }


@page_for(OWNERS)
def rubrics_page(request: HttpRequest, member: Member) -> HttpResponse:
    study, status = member.study, runs.rubric_status(member.study)
    current = Rubric.objects.of(study).filter(current=True)
    listed = current.filter(status=request.GET["status"]) if request.GET.get("status") in Rubric.Status else current
    cues = Rubric.objects.of(study).filter(cues_given__gt=0).values("model", "origin").order_by("model")
    context = _models(study) | {
        "status": status,
        "has_run": bool(status.progress.total or status.estimate),
        "failures": failures(study).count(),
        "worker_alive": worker_alive(),
        "page": page_of(request, listed.select_related("query", "pair").defer("content").order_by("-pk"), 25),
        "statuses": dict(current.values_list("status").annotate(Count("pk"))),
        "cues": cues.annotate(given=Sum("cues_given"), held=Sum("cues_held"), repaired=Sum("cues_repaired")),
        "lacking_imported": Tally.objects.of(study).filter(arm="imported", ready=False).count(),
        "awaits_pairs": study.protocol.needs_model and not Tally.objects.of(study).exists(),
    }
    return render(request, "rubrics/page.html", context)


@page_for(OWNERS)
def writer_card(request: HttpRequest, member: Member) -> HttpResponse:
    """The card refreshes itself from here. Once the run is over, the whole page has news."""
    status = runs.rubric_status(member.study)
    if not status.may_move:
        return HttpResponse(headers={"HX-Refresh": "true"})
    return render(request, "parts/run.html", {"status": status, "worker_alive": worker_alive()})


@action_for(OWNERS)
def steer_writer(request: HttpRequest, member: Member, action: Action) -> HttpResponse:
    if action == "delete":
        raise Http404
    runs.steer_writer(member.study, member, action, budget_for(action, request, runs.latest_run(member.study)))
    return redirect("rubrics", member.study.slug)


@action_for(OWNERS)
def retry(request: HttpRequest, member: Member) -> HttpResponse:
    runs.retry(member.study, _failed(request, member.study))
    return redirect("rubrics", member.study.slug)


@action_for(OWNERS)
def use_general(request: HttpRequest, member: Member) -> HttpResponse:
    runs.use_general(member.study, member, _failed(request, member.study))
    return redirect("rubrics", member.study.slug)


@action_for(OWNERS)
def approve_all(request: HttpRequest, member: Member) -> HttpResponse:
    runs.approve_all(member.study)
    return redirect("rubrics", member.study.slug)


@action_for(OWNERS)
def test_model(request: HttpRequest, member: Member) -> HttpResponse:
    name = valid(NewRunForm(request.POST))["model"]
    trials.request_connection_test(member.study.scope, name, member.study.protocol.dimensions)
    return redirect("rubrics", member.study.slug)
