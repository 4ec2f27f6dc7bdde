"""What an annotator and the owner say to each other about a pair. Nothing in it may unblind the annotator."""

import re

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from adjudication.models import Purpose
from annotation.models import Assignment, Note
from pairmark.errors import UserError
from studies.models import Member

MOST_NOTES = 50
_SAYS_SEED = re.compile(r"\b(?:seed|gold|known answer)s?\b|暗题|基准题|已知答案", re.I)


def _add(assignment: Assignment, text: str, kind: Note.Kind, author: Member | None = None) -> None:
    if not text.strip():
        raise UserError(_("The note is empty."))
    if assignment.notes.count() >= MOST_NOTES:
        raise UserError(_("This pair already has as many notes as it can take."))
    with assignment.study.writing():
        assignment.notes.get_or_create(study=assignment.study, kind=kind, text=text.strip(), author=author)


def leave_note(assignment: Assignment, text: str, kind: Note.Kind = Note.Kind.NOTE) -> None:
    _add(assignment, text, kind)


def _giveaway_in(text: str, assignment: Assignment) -> str:
    """What a reply would reveal, as far as its words show it. A word that the pair itself uses reveals nothing."""
    study, wording = assignment.study, assignment.pair.wording.casefold()
    if study.without_systems(text, assignment.pair.query.text) != text:
        return _("It names a system. Write “Report 1” or “Report 2”.")
    if assignment.purpose != Purpose.CALIBRATION:
        for word in (each for each in _SAYS_SEED.findall(text) if each.casefold() not in wording):
            return _("“%(word)s” would tell them which pairs have a known answer.") % {"word": word}
    peers = study.members.filter(votes__tally__pair=assignment.pair_id).exclude(pk=assignment.member_id)
    for name in {name for peer in peers.select_related("user") for name in (peer.pseudonym, peer.address, str(peer))}:
        if len(name) > 2 and name.casefold() not in wording and re.search(rf"\b{re.escape(name)}\b", text, re.I):
            return _("It names %(name)s, who voted on this pair too.") % {"name": name}
    return ""


def reply(owner: Member, assignment: Assignment, text: str) -> None:
    """An answer, or a comment on their vote. "Report 1" is the one that they saw on the left."""
    if giveaway := _giveaway_in(text, assignment):
        raise UserError(f"{_('Not sent.')} {giveaway}")
    with owner.study.writing():
        _add(assignment, text, Note.Kind.REPLY, owner)
        assignment.notes.exclude(kind=Note.Kind.REPLY).update(read=True)


def as_its_annotator_reads(note: Note) -> str:
    """Systems may have been added or renamed since a reply was checked."""
    study, query = note.assignment.study, note.assignment.pair.query
    return study.without_systems(note.text, query.text) if note.kind == Note.Kind.REPLY else note.text


def unread_replies(member: Member) -> QuerySet[Note]:
    return Note.objects.filter(study=member.study_id, kind=Note.Kind.REPLY, read=False, assignment__member=member)


def mark_replies_read(assignment: Assignment) -> None:
    if (unread := assignment.notes.filter(kind=Note.Kind.REPLY, read=False)).exists():
        with assignment.study.writing():
            unread.update(read=True)
