import json
from urllib.parse import urlencode

from django import forms
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from dashboards.progress import may_be_alone, why_no_labels
from dashboards.snapshots import is_small
from exchange import exporting
from exchange.jobs import RELEASE
from exchange.label_exports import Selection
from exchange.releases import queue_release
from judging.verdicts import has_judging_runs
from pairmark.downloads import attachment, download_of
from pairmark.editing import TextField
from pairmark.errors import parsed_form
from pairmark.forms import query_of, valid
from pairmark.jobs.queue import worker_alive
from studies.access import OWNERS, page_for
from studies.finishing import finished_state, unfinished
from studies.models import Member, Study
from studies.narrowing import Narrowing, batch_names, values_in_use
from studies.splits import SPLITS


class ReleaseForm(forms.Form):
    name = TextField(required=False)
    free_text = forms.BooleanField(required=False)


def _selection(request: HttpRequest) -> Selection:
    return parsed_form(Selection, query_of(request, without=["type"]))


@page_for(OWNERS, when_archived=True)
def export_page(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    if request.method == "POST":
        queue_release(member, **valid(ReleaseForm(request.POST)))
        return redirect("export", study.slug)
    chosen, used = _selection(request), values_in_use(study)
    # A large study's page does not wait for its counts, but asks for them once it is shown.
    wants_counts = request.headers.get("HX-Target") == "contents" or is_small(study)
    context = {
        "labels": exporting.count_labels(study, chosen) if wants_counts else None,
        "narrowing": urlencode(chosen.model_dump(include=set(Narrowing.model_fields), exclude_defaults=True)),
        "recounting": unfinished(study).exists(),
        "why": why_no_labels(study),
        "may_be_alone": may_be_alone(study),
        "batches": batch_names(study),
        "filters": [
            ("split", _("Split"), SPLITS),
            ("topic", _("Topic"), used.topics),
            ("language", _("Language"), used.languages),
            ("system", _("System"), study.systems),
        ],
        "has_judges": has_judging_runs(study),
        "releases": study.releases.order_by("-pk"),
        "job": RELEASE.jobs(study.scope).last(),
        "worker_alive": worker_alive(),
    }
    return render(request, "exchange/export.html", context)


def export_file(study: Study, name: str, file_type: str, selection: Selection) -> FileResponse:
    with finished_state(study):
        response = download_of(exporting.export(study, name, file_type, selection), f"{study.slug}-{name}.{file_type}")
        remarks = exporting.remarks_on(study, name, selection)
    response["Pairmark-Ties-Left-Out"] = remarks.ties
    response["Pairmark-Test-Split-Left-Out"] = remarks.test_split
    response["Pairmark-Notes"] = json.dumps(remarks.notes)
    if remarks.filter_counts:
        response["Pairmark-Filter-Counts"] = json.dumps(remarks.filter_counts)
    return response


@page_for(OWNERS)
def download(request: HttpRequest, member: Member, name: str) -> HttpResponseBase:
    return export_file(member.study, name, request.GET.get("type", "jsonl"), _selection(request))


def release_file(study: Study, name: str) -> FileResponse:
    release = get_object_or_404(study.releases, name=name.replace("\0", ""))
    return attachment(release.path.open("rb"), f"{study.slug}-{release.name}.zip")


@page_for(OWNERS)
def release(request: HttpRequest, member: Member, name: str) -> HttpResponseBase:
    return release_file(member.study, name)
