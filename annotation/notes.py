"""What annotators have told the owner: notes, disputes and skips."""

from typing import Literal

from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _
from pydantic import Field

from adjudication.history import Entry, history
from annotation.models import Note
from pairmark.strict import Strict
from pairmark.text import Text
from studies.models import Pair, Study
from studies.sides import Sides


class NoteFilter(Strict):
    kind: Literal["", "note", "dispute", "skip", "reply"] = Field("", description="Default: all but replies.")
    cause: Literal["", "expertise", "broken_report", "bad_rubric", "other"] = ""
    annotator: Text = Field("", description="A pseudonym.")
    unread: bool = False

    def matching(self, study: Study) -> QuerySet[Note]:
        notes = study.notes.filter(**self.model_dump(include={"kind", "cause"}, exclude_defaults=True))
        notes = notes if self.kind else notes.exclude(kind=Note.Kind.REPLY)
        notes = notes.filter(Q(assignment__member__pseudonym=self.annotator) if self.annotator else Q())
        notes = notes.filter(Q(read=False) if self.unread else Q())
        return notes.select_related("assignment__member__user", "assignment__pair__query")


def unread_by_owners(study: Study) -> QuerySet[Note]:
    """Never replies, which are for their annotator to read."""
    return NoteFilter(unread=True).matching(study)


def unread_page(study: Study) -> str:
    return reverse("notes", args=[study.slug], query={"unread": "true"})


def whole_history(study: Study, pair: Pair, sides: Sides) -> list[Entry]:
    """For an owner: its votes and rulings, annotators' notes on it, and what they had written when they left it."""
    notes = Note.objects.filter(assignment__pair=pair).select_related("assignment__member", "assignment__pair__query")
    entries = history(study, pair, sides)
    doings = {
        Note.Kind.NOTE: _("left a note"),
        Note.Kind.DISPUTE: _("disputed the answer"),
        Note.Kind.SKIP: _("skipped it"),
        Note.Kind.REPLY: _("was answered"),
    }
    for note in notes:
        who, what = note.assignment.member.pseudonym, doings[Note.Kind(note.kind)]
        entries.append(Entry(note.at, who, what, remark=note.get_cause_display(), reason=note.text_for(sides)))
    for left in pair.assignments.exclude(state="open").filter(draft__isnull=False).select_related("member"):
        if left.draft and left.draft["reason"]:
            reason = sides.retold(left.draft["reason"], left.sides, pair.wording)
            entries.append(Entry(left.opened_at, left.member.pseudonym, _("left a draft"), reason=reason, struck=True))
    return sorted(entries, key=lambda entry: entry.at)
