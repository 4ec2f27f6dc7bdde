from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext_lazy

from pairmark.editing import TextField
from pairmark.errors import UserError
from pairmark.forms import valid
from pairmark.jobs.models import Run
from pairmark.jobs.queue import worker_alive
from pairmark.llm import catalog
from pairmark.wire.runs import MOST_BUDGET
from studies.access import OWNERS, action_for, back, page_for
from studies.models import Member, Study
from studies.runs.plans import AnyPlan, named_runs
from studies.runs.status import Status, status_of
from studies.runs.steering import Action, go_on_with, steer


class NewRunForm(forms.Form):
    model = TextField(required=False)
    name = TextField(required=False)


class BudgetForm(forms.Form):
    budget = forms.FloatField(label=gettext_lazy("Budget"), required=False, min_value=0, max_value=MOST_BUDGET)
    shown = forms.FloatField(required=False)


def budget_for(action: Action, request: HttpRequest, run: Run | None) -> float | None:
    """A box that was left as it was keeps the stored budget, which another tab may have set since."""
    if action != "start":
        return None
    given = valid(BudgetForm(request.POST))
    is_untouched = "shown" in request.POST and given["budget"] == given["shown"]
    return run.budget if run and is_untouched else given["budget"]


@page_for(OWNERS)
def run_card(request: HttpRequest, member: Member, public_id: str) -> HttpResponse:
    """A busy run's card refreshes itself from here."""
    run = get_object_or_404(named_runs(member.study), public_id=public_id)
    return render(request, "parts/run.html", {"status": status_of(run, member.study), "worker_alive": worker_alive()})


@action_for(OWNERS)
def steer_run(request: HttpRequest, member: Member, public_id: str, action: Action) -> HttpResponse:
    run = get_object_or_404(named_runs(member.study), public_id=public_id)
    budget = budget_for(action, request, run)
    if action == "start":
        go_on_with(run, valid(NewRunForm(request.POST))["model"] or run.model)
    steer(member.study, member, run, action, budget)
    return back(request, member)


def statuses(study: Study, *plans: type[AnyPlan], count: bool = True) -> list[Status]:
    return [status_of(run, study, count) for plan in plans for run in plan.runs(study)]


def model_choices() -> dict[str, object]:
    """For a page that adds runs."""
    try:
        catalog.find()
    except UserError as error:
        return {"problem": str(error), "worker_alive": worker_alive()}
    return {"models": list(catalog.configured()), "worker_alive": worker_alive()}
