"""The server's Models pages."""

from collections import defaultdict
from typing import NamedTuple
from urllib.parse import urlencode

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from config.operations import model_setup
from config.operations.jobs import LIST_MODELS, SERVER
from config.operations.model_forms import SETTINGS, ConnectionForm, ModelForm, NewModelForm, StudyCapForm
from pairmark.accounts.views import admin_of
from pairmark.errors import UserError
from pairmark.forms import posted, valid
from pairmark.jobs import spending
from pairmark.jobs.queue import worker_alive
from pairmark.llm import catalog
from pairmark.llm.models import Account
from rubrics.jobs import MODEL_TEST
from rubrics.trials import request_connection_test
from studies.models import Study


class StudySpend(NamedTuple):
    study: Study
    spent: float
    own_cap: float | None
    in_money: bool
    """The unit of its own cap, or else that which a new one would have."""


def _page_of(name: str) -> str:
    return f"{reverse('model')}?{urlencode({'name': name})}"


@sensitive_post_parameters("key")
def models_page(request: HttpRequest) -> HttpResponse:
    admin_of(request)
    form, problem = ConnectionForm(request.POST or None), ""
    if form.is_valid():
        try:
            return redirect("choose-model", model_setup.connect(**form.cleaned_data).public_id)
        except UserError as error:
            form.add_error(None, str(error))
    try:
        catalog.configured()
    except UserError as error:
        problem = str(error)
    tests, accounts = {job.key: job for job in MODEL_TEST.jobs(SERVER)}, defaultdict(list)
    for account in Account.objects.all():
        accounts[account.model].append(account)
    context = {
        "form": form,
        "problem": problem,
        "models": [
            (model, spending.spent_on(model, accounts[name]), tests.get(name))
            for name, model in catalog.usable().items()
        ],
        "testing": any(not job.finished for job in tests.values()),
        "worker_alive": worker_alive(),
    }
    return render(request, "server/models.html", context)


def choose_model(request: HttpRequest, public_id: str) -> HttpResponse:
    admin_of(request)
    job, form = get_object_or_404(LIST_MODELS.jobs(SERVER), public_id=public_id), NewModelForm(request.POST or None)
    if form.is_valid():
        try:
            name = model_setup.add_model(job, form.cleaned_data)
        except UserError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, _("Added “%(name)s”. Every study can use it.") % {"name": name})
            return redirect("models")
    return render(request, "server/choose_model.html", {"job": job, "form": form, "worker_alive": worker_alive()})


def _spends(model: catalog.Model) -> list[StudySpend]:
    accounts, found = {each.scope: each for each in Account.objects.filter(model=model.name)}, []
    for study in Study.objects.exclude(status=Study.Status.DELETED).order_by("name"):
        account = accounts.get(study.scope) or Account()
        in_money = account.is_capped_in_money(model.priced)
        found.append(StudySpend(study, spending.spent_on(model, [account]), account.cap, in_money))
    return sorted(found, key=lambda each: -each.spent)


@sensitive_post_parameters("key")
def model_page(request: HttpRequest) -> HttpResponse:
    admin_of(request)
    name, form = request.GET.get("name", ""), None
    if not (model := catalog.usable().get(name)):
        raise Http404
    if name not in catalog.from_operator():
        stored = model.model_dump(include=set(SETTINGS), exclude_unset=True)
        form = ModelForm(dict.fromkeys(SETTINGS) | stored, request.POST or None)
    if form and form.is_valid():
        try:
            model_setup.change_model(name, form.changes, form.cleaned_data["key"])
        except UserError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, _("Saved."))
            return redirect("models")
    return render(request, "server/model.html", {"model": model, "form": form, "spends": _spends(model)})


@require_POST
def test_model(request: HttpRequest) -> HttpResponse:
    admin_of(request)
    try:
        request_connection_test(SERVER, posted(request, "model"))
    except UserError as error:
        messages.error(request, str(error))
    return redirect("models")


@require_POST
def remove_model(request: HttpRequest) -> HttpResponse:
    admin_of(request)
    model_setup.remove_model(posted(request, "model"))
    return redirect("models")


@require_POST
def cap_study(request: HttpRequest) -> HttpResponse:
    admin_of(request)
    name = posted(request, "model")
    try:
        given = valid(StudyCapForm(request.POST))
        model_setup.cap_study(given["study"], name, given["cap"], given["in_money"])
        messages.success(request, _("Saved. A run that stopped at the cap goes on when its owner resumes it."))
    except UserError as error:
        messages.error(request, str(error))
    return redirect(_page_of(name) if name in catalog.usable() else "models")
