"""The owner's list of annotators' notes, disputes and skips."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.forms import ReadForm
from annotation.models import Cause, Note
from annotation.notes import NoteFilter, unread_by_owners
from pairmark.errors import parsed_form
from pairmark.forms import page_of, query_of, valid
from studies.access import OWNERS, action_for, back, page_for
from studies.models import Member
from studies.sides import AS_IMPORTED


@page_for(OWNERS)
def notes_page(request: HttpRequest, member: Member) -> HttpResponse:
    wanted = parsed_form(NoteFilter, query_of(request, without=["page"]))
    matching = wanted.matching(member.study).order_by("-pk")
    page = page_of(request, matching)
    writers = member.study.members.filter(pk__in=member.study.notes.values("assignment__member"))
    context = {
        "wanted": wanted,
        "page": page,
        "notes": [(note, note.text_for(AS_IMPORTED)) for note in page],
        "unread": [note.pk for note in page if not note.read and note.kind != Note.Kind.REPLY],
        "kinds": Note.Kind.choices,
        "causes": Cause.choices,
        "people": writers.select_related("user").order_by("name"),
    }
    return render(request, "annotation/notes.html", context)


@action_for(OWNERS)
def mark_read(request: HttpRequest, member: Member) -> HttpResponse:
    """Only those that were on the page, so that none goes unseen."""
    shown = valid(ReadForm(member.study, request.POST))["notes"]
    unread_by_owners(member.study).filter(pk__in=shown).update(read=True)
    return back(request, member)
