from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from candidates import eligibility, searching
from candidates.composing import SystemOptions
from candidates.jobs import PROMPTS
from candidates.screening import QueryScreen, ReportScreen, add_screen, overrule_query, overrule_report
from candidates.stages import Which, queries_by_batch, rubrics_to_come, stage_counts, with_reports
from candidates.writing import PLACES, WORKFLOW_NAMES, Writer, add_system
from pairmark.editing import TextField
from pairmark.errors import UserError, parsed_form
from pairmark.forms import valid
from pairmark.jobs.models import Job
from studies import prompts
from studies.access import OWNERS, action_for, back, page_for
from studies.display import html_for_owner, rendered
from studies.forms import PromptForm
from studies.models import Member, Study
from studies.narrowing import batch_names
from studies.runs.plans import named_runs
from studies.runs.views import NewRunForm, model_choices, statuses


class SystemForm(NewRunForm):
    temperature = TextField(required=False)
    instructions = TextField(required=False)
    workflow = TextField(required=False)
    search = TextField(required=False)
    turns = TextField(required=False)
    searches = TextField(required=False)


class WordingForm(forms.Form):
    use = TextField()


class ReportRulingForm(forms.Form):
    ruling = TextField(required=False)


@action_for(OWNERS)
def new_system(request: HttpRequest, member: Member) -> HttpResponse:
    try:
        given = valid(SystemForm(request.POST))
        model, name = given.pop("model"), given.pop("name")
        add_system(member.study, member, model, name, parsed_form(SystemOptions, given))
    except UserError as error:
        messages.error(request, str(error))
        return _page(request, member.study)  # With what was typed.
    return redirect("generate", member.study.slug)


@action_for(OWNERS)
def new_screen(request: HttpRequest, member: Member, of: str) -> HttpResponse:
    add_screen(member.study, member, of, valid(NewRunForm(request.POST))["model"])
    return redirect("generate", member.study.slug)


@action_for(OWNERS)
def save_prompt(request: HttpRequest, member: Member, kind: str) -> HttpResponse:
    if kind not in PROMPTS:
        raise Http404
    form = PromptForm(member.study, kind, request.POST)
    if not form.is_valid():
        return _page(request, member.study, form)
    if form.changes:
        prompts.choose_prompt(member.study, member, kind, form.changes["text"])
    messages.success(request, _("Saved."))
    return redirect("generate", member.study.slug)


@page_for(OWNERS)
def generate_page(request: HttpRequest, member: Member) -> HttpResponse:
    return _page(request, member.study)


def _page(request: HttpRequest, study: Study, refused: PromptForm | None = None) -> HttpResponse:
    which = parsed_form(Which, request.GET)
    by_batch = queries_by_batch(study)
    counts = stage_counts(study, which.batch, by_batch)
    queries = which.queries(study).filter(batch__in=by_batch)  # It need not go through the batches of pairs again.
    paginator = Paginator(queries.select_related("screening__rewrite").order_by("pk"), 25)
    paginator.count = getattr(counts, which.show or "queries")  # It would count them again.
    page = paginator.get_page(request.GET.get("page"))
    context: dict[str, object] = {
        "counts": counts,
        "which": which,
        "address": reverse("generate", args=[study.slug]) if request.method == "POST" else "",
        "busy": Job.objects.filter(scope=study.scope, state__in=[Job.State.QUEUED, Job.State.RUNNING]).exists(),
        "cards": named_runs(study).values_list("public_id", flat=True),
        "page": page,
        "listed": with_reports(study, page),
    }
    if "HX-Request" in request.headers and context["busy"]:  # The cards are replaced only once, at the end.
        return render(request, "candidates/live.html", context)
    context |= model_choices() | {
        "batches": {pk: name for pk, name in batch_names(study).items() if pk in by_batch},
        "rubrics": rubrics_to_come(study),
        "workflows": WORKFLOW_NAMES,
        "places": PLACES if searching.corpus_of(study).has_web else None,
        "systems": statuses(study, Writer),
        "query_screen": statuses(study, QueryScreen),
        "report_screen": statuses(study, ReportScreen),
        "prompts": {kind: refused if refused and refused.kind == kind else PromptForm(study, kind) for kind in PROMPTS},
    }
    return render(request, "candidates/page.html", context)


@page_for(OWNERS)
def query_page(request: HttpRequest, member: Member, number: int) -> HttpResponseBase:
    study = member.study
    query = get_object_or_404(eligibility.originals(study).select_related("screening__rewrite", "made"), pk=number)
    (each,) = with_reports(study, [query], text=True)
    shown = [(report, html_for_owner(rendered(study, report), study)) for report in each.reports]
    paired = {pk for pair in each.pairs for pk in (pair.a_id, pair.b_id)}
    return render(request, "candidates/query.html", {"each": each, "shown": shown, "paired": paired})


@action_for(OWNERS)
def choose_wording(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    query = get_object_or_404(eligibility.originals(member.study), pk=number)
    overrule_query(member, query, valid(WordingForm(request.POST))["use"])
    return back(request, member, "#queries")


@action_for(OWNERS)
def rule_on_report(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    report = get_object_or_404(eligibility.candidates(member.study), pk=number)
    overrule_report(member, report, valid(ReportRulingForm(request.POST))["ruling"])
    return back(request, member)
