"""What an annotator sends, and its translation from their left and right into a and b."""

from typing import Annotated, Literal

from django.utils.translation import gettext as _
from pydantic import BaseModel, BeforeValidator, Field

from adjudication.judgements import Evidence, Judgement
from annotation.models import Assignment
from annotation.replies import ShownDraft, ShownQuote
from pairmark.errors import Conflict, Stale, UserError
from pairmark.markdown import VERSION
from pairmark.markdown.anchors import Finder
from pairmark.text import Text
from rubrics.cues import finders
from studies.display import rendered_pair, to_show
from studies.protocol import Protocol
from studies.sides import Sides

AROUND = 40
RulingAction = Literal["label", "discard", "redo", "dismiss"]
Words = Annotated[Text, BeforeValidator(lambda value: "" if value is None else value), Field(max_length=20_000)]


class Quote(BaseModel):
    side: Literal["left", "right"]
    quote: Text = Field(min_length=1, max_length=5000)
    start: int = Field(0, ge=0, le=10**8, description="In code points of the report's text content.")
    note: Words = ""
    dimension: Text = Field("", max_length=40)


class Draft(BaseModel):
    choice: Literal["left", "right", "tie"] | None = None
    dimensions: dict[Text, Literal["left", "right", "both_good", "both_bad"]] | None = Field(None, max_length=50)
    reason: Words = ""
    confidence: Literal["low", "medium", "high", ""] | None = None
    evidence: list[Quote] = Field([], max_length=100)
    active_seconds: float | None = Field(None, ge=0, le=10**7)


class Final(Draft):
    revision: int | None = Field(None, description="Of the draft that it was made from. 409 if there is a newer one.")
    corrects: str | None = Field(None, description="The id of the vote or ruling that this one replaces.")
    next: bool = Field(False, description="Also claim the next pair, and put it in the reply.")


class Submission(Final):
    choice: Literal["left", "right", "tie"]


class Decision(Final):
    action: RulingAction = "label"


def check_open(assignment: Assignment, revision: int | None = None) -> None:
    """Call inside `writing`, before a first vote, ruling or skip."""
    if assignment.member.withdrew:
        raise Conflict(_("You have withdrawn your consent, and your votes no longer count."))
    if assignment.state == Assignment.State.SKIPPED:
        raise Conflict(_("You skipped this pair."))
    if assignment.state != Assignment.State.OPEN:
        raise Conflict(_("This pair is no longer open."))
    if revision not in (None, assignment.draft_revision):
        raise Stale(_("A newer draft of this pair has been saved. Look at it before you submit."))


def report_finders(assignment: Assignment) -> dict[str, Finder]:
    return finders(rendered_pair(assignment.member.study, to_show(assignment.pair_id)))


def judgement_of(assignment: Assignment, draft: Draft, strict: bool = True) -> Judgement:
    sides = assignment.sides
    evidence: list[Evidence] = []
    texts = report_finders(assignment) if draft.evidence else {}
    for given in draft.evidence:
        report = sides.stored(given.side)
        entry = Evidence(
            report=report, quote=given.quote, note=given.note, dimension=given.dimension, start=given.start, before=""
        )
        if span := texts[report].find(given.quote, given.start):
            before = texts[report].text[max(0, span.start - AROUND) : span.start]
            evidence.append({**entry, "start": span.start, "end": span.end, "before": before, "renderer": VERSION})
        elif strict:
            problem = _("The evidence “%(quote)s” is not in %(report)s. Remove it, or select it again.")
            raise UserError(problem % {"quote": given.quote[:40], "report": sides.label(report)})
        else:
            evidence.append(entry)
    choice, dimensions = sides.stored(draft.choice or ""), sides.stored_each(draft.dimensions or {})
    return Judgement(choice, dimensions, draft.reason, draft.confidence or "", evidence)


def shown_evidence(evidence: list[Evidence], sides: Sides, texts: dict[str, Finder]) -> list[ShownQuote]:
    """Stored quotes, found again in the reports as they are rendered now."""
    shown = []
    for stored in evidence:
        span = texts[stored["report"]].find(stored["quote"], stored["start"], stored["before"])
        shown.append(
            ShownQuote(
                side=sides.shown(stored["report"]),
                start=span.start if span else 0,
                end=span.end if span else 0,
                quote=stored["quote"],
                note=stored["note"],
                dimension=stored["dimension"],
            )
        )
    return shown


def shown_judgement(judgement: Judgement, sides: Sides, texts: dict[str, Finder]) -> ShownDraft:
    return {
        "choice": sides.shown(judgement.choice) or None,
        "dimensions": sides.shown_each(judgement.dimensions),
        "reason": judgement.reason,
        "confidence": judgement.confidence or None,
        "evidence": shown_evidence(judgement.evidence, sides, texts),
    }


def check_verdicts(protocol: Protocol, judgement: Judgement) -> None:
    if unknown := judgement.dimensions.keys() - {dimension.key for dimension in protocol.dimensions}:
        raise UserError(_("This study has no dimension called %(names)s.") % {"names": ", ".join(sorted(unknown))})
    if not protocol.ties and not {judgement.choice, *judgement.dimensions.values()} <= {"a", "b", ""}:
        raise UserError(_("This study does not allow ties. Choose the better report, however slightly."))


def check_complete(protocol: Protocol, judgement: Judgement) -> None:
    check_verdicts(protocol, judgement)
    if missing := [dimension.key for dimension in protocol.judged if dimension.key not in judgement.dimensions]:
        raise UserError(_("These dimensions need a verdict: %(names)s.") % {"names": ", ".join(missing)})
    if protocol.reason == "required" and not judgement.reason.strip():
        raise UserError(_("Write a reason for your choice."))
    if protocol.confidence == "required" and not judgement.confidence:
        raise UserError(_("Say how confident you are."))
