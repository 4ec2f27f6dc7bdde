"""Handing a pair on."""

import re

from adjudication.rulings import flag
from annotation import leases
from annotation.efforts import note_effort
from annotation.models import Assignment, Cause, Effort, Lane, Note
from annotation.submissions import check_open
from pairmark.saving import assign
from rubrics.runs import send_back
from studies.models import Tally

FREE_COMPLAINTS = 3
VOTES_FOR_A_COMPLAINT = 10


def cause_from(words: str) -> Cause:
    """Scripts spell causes in many ways; one that is not recognised is still a skip."""
    for pattern, cause in (("expert", Cause.EXPERTISE), ("rubric", Cause.BAD_RUBRIC), ("broken", Cause.BROKEN)):
        if re.search(pattern, words, re.I):
            return cause
    return Cause.OTHER


def skip_pair(assignment: Assignment, cause: Cause, text: str = "", active_seconds: float | None = None) -> None:
    """Its draft stays with it."""
    member = assignment.member
    with assignment.study.writing():
        assignment.refresh_under_lock()
        if assignment.state == Assignment.State.SKIPPED:
            return
        check_open(assignment)
        leases.release(assignment)
        note_effort(assignment, Effort.Kind.SKIP, assignment.opened_at, active_seconds)
        # If they take it again, its time starts afresh.
        draft = assignment.draft and assignment.draft | {"active_seconds": 0}
        assign(assignment, state=Assignment.State.SKIPPED, skip_cause=cause, draft=draft)
        assign(member, skipped=member.skipped + 1)
        for_the_owner = bool(text)
        if cause == Cause.BROKEN and assignment.lane == Lane.WORK:
            flag(member, Tally.objects.get(pk=assignment.tally_id), text, assignment.sides)
        if cause == Cause.BAD_RUBRIC and assignment.rubric and assignment.lane != Lane.RULING:
            if _is_upheld(assignment):
                # The model that rewrites it sees the reports in an order of its own.
                complaint = re.sub("⟦[ab]⟧", "one report", assignment.sides.stored_text(text, assignment.pair.wording))
                send_back(assignment.study, assignment.rubric, complaint)
            else:
                for_the_owner = True
        assignment.notes.create(
            study=assignment.study, kind=Note.Kind.SKIP, cause=cause, text=text, read=not for_the_owner
        )


def _is_upheld(assignment: Assignment) -> bool:
    """Sending a rubric back holds its pairs and pays for a model. Past an allowance, one person's word won't do."""
    member = assignment.member
    earlier = Note.objects.filter(study=member.study, assignment__member=member, cause=Cause.BAD_RUBRIC).count()
    others = Assignment.objects.filter(rubric=assignment.rubric_id, skip_cause=Cause.BAD_RUBRIC).exclude(member=member)
    return member.is_owner or earlier < FREE_COMPLAINTS + member.done // VOTES_FOR_A_COMPLAINT or others.exists()
