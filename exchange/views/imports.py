import re
from dataclasses import dataclass

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from comparisons.precision import hours_a_vote
from exchange.importing import MOST_TABLES
from exchange.jobs import IMPORT
from exchange.preview import preview
from exchange.undoing import Undoing, undo_batch
from exchange.uploads import Upload, keep_files, queue_import
from pairmark.confirming import Confirmation
from pairmark.downloads import attachment
from pairmark.errors import parsed
from pairmark.forms import posted, valid
from pairmark.jobs.models import Job
from pairmark.jobs.queue import worker_alive
from pairmark.wire.files import AsRead
from pairmark.wire.options import Options
from pairmark.wire.summary import Summary
from studies.access import OWNERS, action_for, page_for
from studies.models import Member, Study
from studies.tallies import steer_batch

FIELDS = {
    "query": gettext_lazy("Query"),
    "report_a": gettext_lazy("Report a"),
    "report_b": gettext_lazy("Report b"),
    "system_a": gettext_lazy("System a"),
    "system_b": gettext_lazy("System b"),
    "report": gettext_lazy("A single report"),
    "system": gettext_lazy("Its system"),
    "chosen": gettext_lazy("Chosen"),
    "rejected": gettext_lazy("Rejected"),
    "preference": gettext_lazy("Preference"),
    "annotator": gettext_lazy("Annotator"),
    "id": gettext_lazy("Id"),
    "topic": gettext_lazy("Topic"),
    "language": gettext_lazy("Language"),
    "context": gettext_lazy("Source passages"),
}
ENCODINGS = {
    "": "Unicode",
    "cp1252": gettext_lazy("Windows, Western"),
    "gb18030": gettext_lazy("Simplified Chinese (GBK)"),
    "cp950": gettext_lazy("Traditional Chinese (Big5)"),
    "cp932": "Shift JIS",
    "cp949": "EUC-KR",
    "cp1250": "Windows-1250",
    "cp1251": "Windows-1251",
    "mac_roman": "Mac Roman",
}


class PlaceForm(forms.Form):
    place = forms.ChoiceField(choices=[(each, each) for each in ("urgent", "normal", "held")])


@page_for(OWNERS)
def import_page(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    if request.method == "POST":
        return redirect("preview", study.slug, keep_files(study, request).key)
    job = IMPORT.jobs(study.scope).last()
    context: dict[str, object] = {"job": job, "summary": Summary(**job.result) if job and job.result else None}
    batches = study.batches.filter(published=True).annotate(pair_count=Count("pairs")).order_by("-pk")
    context |= {"batches": batches, "worker_alive": worker_alive()}
    return render(request, "exchange/import.html", context)


@action_for(OWNERS)
def place_batch(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    batch, place = get_object_or_404(member.study.batches, pk=number, published=True), valid(PlaceForm(request.POST))
    steer_batch(batch, held=place["place"] == "held", urgent=place["place"] == "urgent")
    return redirect("import", member.study.slug)


@action_for(OWNERS)
def undo(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    study, url = member.study, reverse("import", args=[member.study.slug])
    if batch := study.batches.filter(pk=number, published=True).first():
        undoing = Undoing(batch)
        undoing.refuse_if_worked_on()
        about = _(
            "This deletes what only this batch brought, and what LLM judges said about its pairs. Importing its files "
            "again brings the batch back."
        )
        title = _("Undo “%(name)s”?") % {"name": batch}
        question = Confirmation(title, about, undoing.facts(), _("Delete this batch"), url)
        if not question.confirmed_by(request):
            return question.page(request)
        undo_batch(batch, member)
        IMPORT.jobs(study.scope).filter(state=Job.State.DONE).delete()
    messages.success(request, _("The batch has been undone."))
    return redirect(url)


@dataclass
class Alike:
    """Files with the same columns, which share one part of the form."""

    files: list[AsRead]
    options: Options

    @property
    def fields(self) -> list[tuple[str, object, str | None, str | None]]:
        """Each one's name, label, guessed column and chosen one."""
        first = self.files[0]
        chosen = self.options.mapping_for(first["name"])
        return [(name, label, first["mapping"].get(name), chosen.get(name)) for name, label in FIELDS.items()]

    @property
    def needs_attention(self) -> bool:
        return any(file["problem"] or self.options.mapping_for(file["name"]) for file in self.files)


def _mapping(request: HttpRequest) -> dict[str, str]:
    """Each part of the form has a number, and names its files."""
    return {
        f"{file}:{name}": column
        for part in range(MOST_TABLES)
        for file in request.POST.getlist(f"files_{part}")
        for name in FIELDS
        if (column := posted(request, f"map_{part}_{name}"))
    }


@page_for(OWNERS)
def preview_page(request: HttpRequest, member: Member, key: str) -> HttpResponse:
    study, upload = member.study, Upload.find(member.study, key)
    if upload.imported:
        return redirect("import", study.slug)
    tried = IMPORT.jobs(study.scope).filter(key=key).last()
    options = IMPORT.told(tried).options if tried else Options()
    if request.method == "POST":
        mapping = _mapping(request)
        given = {name: value for name in Options.model_fields if (value := posted(request, name))}
        voters = {kind: re.findall(r"[^,，\s][^,，]*", posted(request, kind)) for kind in ("people", "models")}
        options = parsed(Options, given | {"mapping": mapping, "baseline": request.POST.getlist("baseline")} | voters)
        if "go" in request.POST or options.dry_run:
            queue_import(member, upload, options)
            return redirect("import", study.slug)
    found = preview(study, upload.sources, options)
    parts: dict[tuple[str, ...], Alike] = {}
    for file in found["files"]:
        parts.setdefault(tuple(file["columns"]), Alike([], options)).files.append(file)
    context: dict[str, object] = {**found, "options": options, "encodings": ENCODINGS}
    context["hours_a_vote"] = hours_a_vote(study)
    has_problem = any(file["problem"] for file in found["files"])
    context["asks_about_voters"] = bool(options.people or options.models or has_problem)
    context["renamed"] = sorted(set(found["systems"]) & set(study.former_systems) - set(study.systems))
    context["parts"] = list(parts.values())
    context["matched"] = sum(not (each["left_out"] or each["problem"]) for each in found["documents"])
    return render(request, "exchange/preview.html", context)


def rejects_file(study: Study, key: str) -> FileResponse:
    path = Upload.find(study, key).rejects
    if not path.exists():
        raise Http404
    return attachment(path.open("rb"), path.name)


@page_for(OWNERS)
def rejects(request: HttpRequest, member: Member, key: str) -> HttpResponseBase:
    return rejects_file(member.study, key)
