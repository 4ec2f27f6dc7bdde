"""The Sources page, and a report's trace."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _

from candidates import corpus, retrieval, searching
from candidates.jobs import ADD_DOCUMENTS, FIND_PASSAGES
from candidates.models import Trace
from candidates.query_making import MakerOptions, QueryMaker, add_query_maker
from candidates.writing import PLACES
from exchange.uploads import keep_files
from pairmark.editing import LinesField, TextField
from pairmark.errors import parsed_form
from pairmark.forms import page_of, valid
from pairmark.jobs.queue import worker_alive
from pairmark.text import storable
from pairmark.wire.research import PassagesWanted
from studies.access import OWNERS, action_for, page_for
from studies.models import Member
from studies.runs.views import NewRunForm, model_choices, statuses

TRIED_RESULTS = 5
ROLES = {
    "agent": _("Agent"),
    "search": _("Search"),
    "summary": _("Summary"),
    "searcher": _("Search agent"),
    "memory": _("Memory"),
    "reviser": _("Draft"),
}


class PassagesForm(forms.Form):
    search = TextField(required=False)
    count = forms.IntegerField(label=_("Passages for each query"), min_value=0, max_value=50)


class MakerForm(NewRunForm):
    search = TextField(required=False)
    count = forms.IntegerField(label=_("Queries"), min_value=1, max_value=5000)
    hops = forms.IntegerField(label=_("Hops"), min_value=2, max_value=4)
    topics = LinesField(required=False)


@page_for(OWNERS)
def sources_page(request: HttpRequest, member: Member) -> HttpResponse:
    study, words = member.study, storable(request.GET.get("q", ""))[:300]
    adding, finding = (kind.jobs(study.scope).last() for kind in (ADD_DOCUMENTS, FIND_PASSAGES))
    held = searching.corpus_of(study)
    context = model_choices() | {
        "corpus": held,
        "places": PLACES if held.has_web else None,
        "page": page_of(request, study.documents.order_by("name"), 10),
        "words": words,
        "hits": corpus.search_documents(study, words, TRIED_RESULTS) if words else [],
        "adding": adding,
        "finding": finding,
        "busy": any(job and not job.finished for job in (adding, finding)),
        "worker_alive": worker_alive(),
        "wanted": retrieval.wanted_by(study),
        "bare": retrieval.bare_queries(study).count(),
        "makers": statuses(study, QueryMaker),
    }
    return render(request, "candidates/sources.html", context)


@action_for(OWNERS)
def add_documents(request: HttpRequest, member: Member) -> HttpResponse:
    corpus.queue_documents(member, keep_files(member.study, request))
    return redirect("sources", member.study.slug)


@action_for(OWNERS)
def remove_documents(request: HttpRequest, member: Member) -> HttpResponse:
    corpus.remove_documents(member.study, member)
    ADD_DOCUMENTS.jobs(member.study.scope).exclude(finished_at=None).delete()
    return redirect("sources", member.study.slug)


@action_for(OWNERS)
def find_passages(request: HttpRequest, member: Member) -> HttpResponse:
    retrieval.ask_for_passages(member.study, parsed_form(PassagesWanted, valid(PassagesForm(request.POST))))
    return redirect("sources", member.study.slug)


@action_for(OWNERS)
def new_query_maker(request: HttpRequest, member: Member) -> HttpResponse:
    given = valid(MakerForm(request.POST))
    model, name = given.pop("model"), given.pop("name")
    add_query_maker(member.study, member, model, name, parsed_form(MakerOptions, given))
    return redirect("sources", member.study.slug)


@page_for(OWNERS)
def trace_page(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    trace = get_object_or_404(Trace.of_report(member.study, number))
    steps = [
        {
            "role": ROLES[step["role"]],
            "is_search": step["role"] == "search",
            "text": step["text"],
            "found": [(mark, trace.passages[mark - 1]) for mark in step["passages"]],
        }
        for step in trace.steps
    ]
    return render(request, "candidates/trace.html", {"trace": trace, "report": trace.report, "steps": steps})
