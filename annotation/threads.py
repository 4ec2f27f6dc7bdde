"""What an annotator and the owner say to each other about a pair. Nothing in it may unblind the annotator."""

import re

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from adjudication.models import Purpose
from annotation.models import Assignment, Note
from pairmark.errors import UserError
from studies.models import Member
from studies.naming_people import as_words, names_of

MOST_NOTES = 50
_SEED_WORDS = as_words(["seed", "seeds", "gold"])
_SAYS_SEED = re.compile(
    r"(?:known|correct|right) answer|(?:seed|gold) ?(?:pair|question|answer|item|题)|(?:was|is|'s) a seed\W*$"
    r"|暗题|基准题|金标准题|(?:已知|标准|正确)答案",
    re.I | re.M,
)
_IN_MANY_NAMES = {"system", "model", "report", "agent", "research", "deep", "open", "base", "new", "old", "final"}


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
    study, wording = assignment.study, assignment.pair.wording

    def telling(pattern: re.Pattern[str]) -> str:
        return next((word for word in pattern.findall(text) if not as_words([word]).search(wording)), "")

    parts = {part.lower() for system in study.systems for part in re.findall("[A-Za-z]{3,}", system)} - _IN_MANY_NAMES
    if study.without_systems(text, assignment.pair.query.text) != text or telling(as_words(parts)):
        return _("It names a system. Write “Report 1” or “Report 2”.")
    seed_word = said[0] if (said := _SAYS_SEED.search(text)) else telling(_SEED_WORDS)
    if seed_word and assignment.purpose != Purpose.CALIBRATION:
        return _("“%(word)s” would tell them which pairs have a known answer.") % {"word": seed_word}
    peers = study.members.filter(votes__tally__pair=assignment.pair_id).exclude(pk=assignment.member_id)
    names = {name for peer in peers.select_related("user") for name in (peer.pseudonym, *names_of(peer))}
    name = telling(as_words(names - names_of(assignment.member)))
    return name and _("It names %(name)s, who voted on this pair too.") % {"name": name}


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
