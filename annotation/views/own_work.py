"""What an annotator sees of the study and of their own work."""

from difflib import SequenceMatcher

from django.contrib import messages
from django.db.models import Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _

from adjudication.models import Purpose
from annotation.allocation import review_queue, why_barred
from annotation.correcting import correctable_until
from annotation.models import Assignment, Effort, Lane, Note, Task
from annotation.news import new_guidelines, new_replies
from annotation.periods import Period
from annotation.standing import record_of
from annotation.threads import leave_note
from annotation.work_totals import work_by_task, work_report_rows
from annotation.workload import done_today, limit_reached
from pairmark.errors import parsed_form
from pairmark.forms import page_of, posted, query_of
from pairmark.saving import assign
from pairmark.spreadsheets import csv_download
from studies.access import WORKERS, page_for
from studies.display import html_for_annotator, rendered_pair, with_text
from studies.guidelines import guidelines_text
from studies.models import Member, Pair, Standing
from studies.sides import Sides

PAGES: dict[str, str] = {Lane.RULING: "adjudicate", Lane.PRACTICE: "practice", Lane.GOLD: "label-gold"}
"""Where each lane's workspace is, to go back to after the guidelines."""


def _history_row(assignment: Assignment) -> dict[str, object]:
    vote, ruling, notes = assignment.vote, assignment.ruling, list(assignment.notes.all())
    verdict = assignment.sides.label(said.choice) if (said := vote or ruling) else ""
    return {
        "id": assignment.public_id,
        "query": assignment.pair.query.text,
        "at": assignment.submitted_at or assignment.opened_at,
        "verdict": verdict or (ruling and ruling.get_action_display()),
        "is_ruling": assignment.ends_in_a_ruling,
        "is_open": assignment.state == Assignment.State.OPEN,
        "seconds": vote and vote.seconds,
        "too_fast": vote and vote.too_fast,
        "correctable": not assignment.ends_in_a_ruling and correctable_until(assignment),
        "notes": sum(bool(note.text) for note in notes),
        "is_answered": any(note.kind == Note.Kind.REPLY and not note.read for note in notes),
    }


def own_page(request: HttpRequest, member: Member) -> HttpResponse:
    has_notes, only_notes = (
        Q(Exists(Note.objects.filter(assignment=OuterRef("pk")))),
        request.GET.get("show") == "notes",
    )
    finished = Q(state__in=[Assignment.State.DONE, Assignment.State.SKIPPED]) & ~Q(lane=Lane.PRACTICE)
    listed = member.assignments.filter(has_notes if only_notes else finished | has_notes).order_by("-opened_at")
    page = page_of(request, listed.select_related("vote", "ruling", "pair__query").prefetch_related("notes"), 20)
    decisions = member.efforts.filter(kind=Effort.Kind.DECISION)
    work = work_by_task(member.study, only=member)[member.pk]
    context = {
        "page": page,
        "history": list(map(_history_row, page)),
        "only_notes": only_notes,
        "today": done_today(member, timezone.now())
        + decisions.filter(Period(since=timezone.localdate()).span.holds("at")).count(),
        "hours": sum(each.hours for each in work.values()),
        "rulings": work[Task.RULING].done,
        "gold": work[Task.GOLD].done,
        "news": [*new_replies(member), *new_guidelines(member)],
        "notice": why_barred(member) or limit_reached(member, timezone.now()),
        "queue": review_queue(member).count() if member.adjudicates else None,
    }
    return render(request, "annotation/my_work.html", context)


my_work = page_for(WORKERS)(own_page)


@page_for(WORKERS)
def my_work_report(request: HttpRequest, member: Member) -> HttpResponse:
    rows = work_report_rows(member.study, parsed_form(Period, query_of(request)), only=member)
    return csv_download(f"{member.study.slug}-my-work", rows)


@page_for(WORKERS)
def guidelines(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    if request.method == "POST":
        shown = posted(request, "version")
        with study.writing():
            assign(member, guidelines_read=min(study.guidelines_version, int(shown) if shown.isdecimal() else 1))
        return redirect(PAGES.get(request.GET.get("lane", ""), "work"), study.slug)
    text, changes = guidelines_text(study), []
    if 0 < member.guidelines_read < study.guidelines_version:
        old, new = guidelines_text(study, member.guidelines_read).splitlines(), text.splitlines()
        for tag, *spans in SequenceMatcher(None, old, new).get_opcodes():
            if tag != "equal":
                changes.append(("\n".join(old[spans[0] : spans[1]]), "\n".join(new[spans[2] : spans[3]])))
    return render(request, "annotation/guidelines.html", {"text": text, "changes": changes})


def _gold_verdicts(member: Member, pair: Pair, sides: Sides) -> list[tuple[str, str]]:
    """On each dimension, where whoever gave the gold answer judged those too."""
    verdicts = pair.tallies.get(main=True).dimensions
    judged = [each for each in member.study.protocol.judged if each.key in verdicts]
    return [(_(each.name), sides.label(verdicts[each.key])) for each in judged]


@page_for(WORKERS)
def debrief(request: HttpRequest, member: Member) -> HttpResponse:
    """Only once a calibration is over: an answer shown earlier would help with the pairs that follow."""
    record = record_of(member)
    if not record.exam or record.standing == Standing.CALIBRATING:
        return redirect("study", member.study.slug)
    if member.vendor_id and why_barred(member):  # They could come back under another id, knowing the answers.
        return redirect("finish", member.study.slug)
    places = [answer.place for answer in record.exam_answers if answer.place <= record.debriefed_to]
    taken = member.assignments.filter(purpose=Purpose.CALIBRATION, vote__in=places).order_by("pk")
    if request.method == "POST":
        leave_note(
            get_object_or_404(taken, public_id=posted(request, "pair")), posted(request, "text"), Note.Kind.DISPUTE
        )
        messages.success(request, _("The study's owner will see this."))
        return redirect("debrief", member.study.slug)
    answers = []
    for each in taken.select_related("vote"):
        pair, sides = with_text(each.pair_id), each.sides
        if each.vote and pair.gold:
            reports = sides.arrange(*rendered_pair(member.study, pair))
            answers.append(
                {"id": each.public_id, "query": pair.query.text, "right": each.vote.choice == pair.gold}
                | {
                    "yours": sides.label(each.vote.choice),
                    "answer": sides.label(pair.gold),
                    "reason": member.study.without_systems(pair.gold_reason_for(sides), pair.query.text),
                }
                | {"dimensions": _gold_verdicts(member, pair, sides)}
                | {"reports": html_for_annotator(reports, each.public_id)}
            )
    right, marked = record.exam_score
    context = {"answers": answers, "right": right, "marked": marked, "notice": why_barred(member)}
    return render(request, "annotation/debrief.html", context)
