"""Everything that an annotator receives about a pair. Only what is listed here leaves the server."""

from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from adjudication.deciding import majorities
from adjudication.history import history
from adjudication.judgements import Judgement
from adjudication.models import Exclusion, Purpose, Ruling, Vote
from annotation.calibration import exam_progress
from annotation.correcting import correctable_until, last_correctable
from annotation.models import Assignment, Lane
from annotation.replies import Cast, Correctable, DraftState, OwnProgress, Served, ShownAssignment, UnderReview
from annotation.submissions import shown_evidence, shown_judgement
from annotation.voting import judgement_in, too_fast_under
from annotation.workload import Idle, done_today
from pairmark.markdown.anchors import Finder
from rubrics.cues import finders
from rubrics.display import rubric_view
from rubrics.versions import content_of
from studies.display import html_for_annotator, query_view, rendered_pair, to_show
from studies.models import Member, Pair, Review, Standing


def _page_to_go_to(member: Member, idle: Idle) -> str | None:
    if member.must_enter:
        return reverse("entry", args=[member.study.slug])
    return reverse("finish", args=[member.study.slug]) if member.vendor_id and idle.is_final else None


def next_payload(member: Member, found: Assignment | Idle) -> Served:
    today, per_day = done_today(member, timezone.now()), member.study.protocol.pairs_per_day
    progress = OwnProgress(done=member.done, today=today, per_day=per_day)
    if member.standing == Standing.CALIBRATING:
        progress["calibration_done"], progress["calibration_size"] = exam_progress(member)
    changed = 0 < member.guidelines_read < member.study.guidelines_version
    if isinstance(found, Idle):
        return Served(
            go_to=_page_to_go_to(member, found),
            assignment=None,
            progress=progress,
            guidelines_changed=changed,
            reason=found.reason,
            message=found.message,
            resumes_at=found.resumes_at,
        )
    return Served(assignment=assignment_payload(found), progress=progress, guidelines_changed=changed)


def assignment_payload(assignment: Assignment) -> ShownAssignment:
    study, sides, pair = assignment.member.study, assignment.sides, to_show(assignment.pair_id)
    protocol, reports = study.protocol_at(assignment.protocol_version), rendered_pair(study, pair)
    left, right = html_for_annotator(sides.arrange(*reports), assignment.public_id)
    texts = finders(reports)
    content = content_of(assignment.rubric) if assignment.rubric else None
    open_for = (timezone.now() - assignment.opened_at).total_seconds()
    payload: ShownAssignment = {
        **query_view(pair.query),
        **draft_payload(assignment, texts),
        "id": assignment.public_id,
        "left": {"html": left},
        "right": {"html": right},
        "rubric": rubric_view(protocol, assignment.arm, content, sides, reports),
        "calibration": assignment.purpose == Purpose.CALIBRATION,
        "form": {
            "dimensions": [dimension.key for dimension in protocol.judged],
            "ties": protocol.ties,
            "reason": protocol.reason,
            "confidence": protocol.confidence,
        },
        "too_fast_for": 0,
    }
    if assignment.vote:
        payload["vote"] = submitted_payload(assignment, assignment.vote)
        payload["draft"] = shown_judgement(judgement_in(assignment.vote), sides, texts)
    elif ruling := assignment.ruling:
        said = Judgement(ruling.choice, ruling.dimensions, ruling.reason, "", ruling.evidence)
        payload["vote"] = submitted_payload(assignment, ruling)
        payload["draft"] = {**shown_judgement(said, sides, texts), "action": ruling.action}
    elif assignment.lane == Lane.WORK:
        payload["too_fast_for"] = round(max(0, too_fast_under(assignment, pair.characters) - open_for), 1)
    if assignment.lane == Lane.RULING:
        payload["review"] = _review(assignment, pair, texts)
    return payload


def draft_payload(assignment: Assignment, texts: dict[str, Finder]) -> DraftState:
    draft = None
    if assignment.draft:
        stored = dict(assignment.draft)
        active_seconds, action = stored.pop("active_seconds"), stored.pop("action", None)
        draft = shown_judgement(Judgement(**stored), assignment.sides, texts)
        draft["active_seconds"], draft["action"] = active_seconds, action
    return DraftState(draft=draft, revision=assignment.draft_revision)


def _seconds_to_correct(assignment: Assignment) -> int:
    until = correctable_until(assignment)
    return round((until - timezone.now()).total_seconds()) if until else 0


def submitted_payload(assignment: Assignment, submitted: Vote | Ruling) -> Cast:
    return {"id": submitted.public_id, "correctable_for": _seconds_to_correct(assignment)}


def correctable_payload(member: Member, lane: str) -> Correctable | None:
    """For a page that has just been opened, and so has not seen the last vote go."""
    last = last_correctable(member, lane)
    return {"assignment": last.public_id, "correctable_for": _seconds_to_correct(last)} if last else None


def _review(assignment: Assignment, pair: Pair, texts: dict[str, Finder]) -> UnderReview:
    """For adjudicators only: the votes, laid on the reports in the adjudicator's own order."""
    tally, sides = assignment.tally, assignment.sides
    votes = (
        tally.votes.filter(purpose__in=[Purpose.LABEL, Purpose.IMPORTED])
        .exclude(excluded_because=Exclusion.CORRECTED)
        .exclude(batch__published=False)
    )
    entries = history(assignment.member.study, pair, sides, for_owner=False)
    counted = [vote for vote in votes if not vote.excluded_because]
    decided = {"overall", *majorities(counted)}
    by_dimension: dict[str, list[str]] = {}
    for vote in counted:
        for key, verdict in {**vote.dimensions, "overall": vote.choice}.items():
            by_dimension.setdefault(key, []).append(sides.shown(verdict))
    because = assignment.ruling.review if assignment.ruling else tally.review
    why = dict(Review.choices).get(because)
    return {
        "because": because,
        "html": render_to_string("annotation/review.html", {"entries": entries, "why": why}),
        "verdicts": by_dimension,
        "without_majority": [key for key in by_dimension if key not in decided],
        "evidence": [{**each, "note": ""} for vote in votes for each in shown_evidence(vote.evidence, sides, texts)],
    }
