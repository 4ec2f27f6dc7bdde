"""One person's work on one pair, with what they and the owner said about it."""

from collections.abc import Callable
from functools import partial

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from adjudication.models import KNOWN_ANSWER, Purpose, Ruling, Vote
from annotation import threads
from annotation.api import load_assignment
from annotation.models import Assignment, Lane
from annotation.views.team import load_person
from pairmark.accounts.views import signed_in
from pairmark.editing import TextField
from pairmark.errors import UserError
from pairmark.forms import page_of
from studies.access import OWNERS, WORKERS, page_for
from studies.display import html_for_annotator, html_for_owner, query_view, rendered_pair, with_text
from studies.models import Member


class MessageForm(forms.Form):
    text = TextField(max_length=20_000)


def _verdict(assignment: Assignment, said: Vote | Ruling) -> str:
    """In the order in which they saw the reports. A ruling may pick neither."""
    return assignment.sides.label(said.choice) or (said.get_action_display() if isinstance(said, Ruling) else "")


def _as_they_saw_it(assignment: Assignment, for_owner: bool) -> dict[str, object]:
    """Only their own words. It is the same for a seed as for any other pair."""
    study, sides, pair = assignment.study, assignment.sides, with_text(assignment.pair_id)
    said, names = assignment.vote or assignment.ruling, {each.key: _(each.name) for each in study.protocol.dimensions}
    reports = sides.arrange(*rendered_pair(study, pair))
    if for_owner:
        shown = [html_for_owner(report, study) for report in reports]
    else:
        shown = html_for_annotator(reports, assignment.public_id)
    return {
        **query_view(pair.query),
        "title": pair.query.text,
        "reports": shown,
        "is_open": assignment.state == Assignment.State.OPEN,
        "said": said
        and {
            "verdict": _verdict(assignment, said),
            "reason": said.reason,
            "dimensions": [(names.get(key, key), sides.label(each)) for key, each in said.dimensions.items()],
            "evidence": [each | {"report": sides.label(each["report"])} for each in said.evidence],
        },
    }


def _was_sent(request: HttpRequest, form: MessageForm, send: Callable[[str], None]) -> bool:
    if form.is_valid():
        try:
            send(form.cleaned_data["text"])
        except UserError as error:
            form.add_error("text", str(error))
        else:
            messages.success(request, _("Sent."))
    return form.is_valid()


@page_for(WORKERS)
def own_thread(request: HttpRequest, member: Member, public_id: str) -> HttpResponse:
    assignment, form = load_assignment(signed_in(request), public_id), MessageForm(request.POST or None)
    if assignment.member != member:
        raise Http404
    if _was_sent(request, form, partial(threads.leave_note, assignment)):
        return redirect(request.path)
    notes = [(note, threads.as_its_annotator_reads(note)) for note in assignment.notes.order_by("pk")]
    threads.mark_replies_read(assignment)
    context = _as_they_saw_it(assignment, for_owner=False) | {"notes": notes, "form": form}
    return render(request, "annotation/thread.html", context)


@page_for(OWNERS)
def thread(request: HttpRequest, member: Member, public_id: str) -> HttpResponse:
    assignment = get_object_or_404(Assignment, public_id=public_id, member__study=member.study)
    form, pair = MessageForm(request.POST or None), assignment.pair
    if _was_sent(request, form, partial(threads.reply, member, assignment)):
        return redirect(request.path)
    context = _as_they_saw_it(assignment, for_owner=True) | {
        "notes": [(note, note.text) for note in assignment.notes.select_related("author__user").order_by("pk")],
        "form": form,
        "person": assignment.member,
        "pair": pair,
        "systems": assignment.sides.arrange(pair.system_a, pair.system_b),
        "is_seed": assignment.purpose == Purpose.SEED,
    }
    return render(request, "annotation/thread.html", context)


@page_for(OWNERS)
def reasons_of(request: HttpRequest, member: Member, public_id: str) -> HttpResponse:
    person = load_person(member, public_id)
    done = person.assignments.filter(state=Assignment.State.DONE).exclude(lane=Lane.PRACTICE)
    page = page_of(request, done.select_related("vote", "ruling", "pair__query").order_by("-pk"), 30)
    rows = [
        (each, said, _verdict(each, said), each.purpose in KNOWN_ANSWER)
        for each in page
        if (said := each.vote or each.ruling)
    ]
    return render(request, "annotation/reasons.html", {"person": person, "page": page, "rows": rows})
