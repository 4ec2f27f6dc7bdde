"""Before the first pair: consent and a questionnaire for all who label, and a comprehension check for recruits."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from enum import StrEnum

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import BaseModel, ConfigDict, Field

from adjudication.models import Purpose, Vote
from adjudication.settling import settle_all
from annotation.leases import release_all
from pairmark.errors import Stale, UserError
from pairmark.saving import assign
from pairmark.text import Text
from people.models import Entry, Participant
from people.questions import MOST_QUESTIONS, Check, Question
from studies.events import Code, record
from studies.models import Member, Study
from studies.models.people import FAILED_CHECK, MUST_ENTER

TRIES = 2


class Terms(BaseModel):
    model_config = ConfigDict(extra="forbid", from_attributes=True)

    consent: Text = Field("", max_length=100_000, description="Markdown. A changed text has to be agreed to again.")
    questions: list[Question] = Field([], max_length=MOST_QUESTIONS)
    checks: list[Check] = Field([], max_length=MOST_QUESTIONS)


class Step(StrEnum):
    CONSENT = "consent"
    QUESTIONS = "questions"
    CHECK = "check"
    SCREENED_OUT = "screened out"


def latest_entry(study: Study) -> Entry:
    """A blank one with version 0, if there is none."""
    return study.entries.order_by("version").last() or Entry(study=study, version=0)


def terms_of(study: Study) -> Terms:
    return Terms.model_validate(latest_entry(study))


def set_terms(study: Study, actor: Member | None, terms: Terms) -> None:
    """People who are at work are stopped for a new consent text or a new question, but keep the pair in hand."""
    if len({each.text for each in terms.questions}) < len(terms.questions):
        raise UserError(_("Two questions have the same words."))
    with study.writing():
        if terms == (old := terms_of(study)):
            return
        entry = study.entries.create(version=latest_entry(study).version + 1, **terms.model_dump())
        new_questions = {each.text for each in terms.questions} - {each.text for each in old.questions}
        if new_questions or terms.consent not in ("", old.consent):
            assign(study, entry_version=entry.version)
        elif not (terms.consent or terms.questions):
            assign(study, entry_version=0)
        if terms.checks != old.checks:
            allow_more_tries(study.members.all())
        record(study, actor, Code.ENTRY_CHANGED, str(entry.version))


def allow_more_tries(members: QuerySet[Member]) -> None:
    """For those of them who failed the comprehension check. Call inside `writing`."""
    failed = members.filter(entered=FAILED_CHECK)
    Participant.objects.filter(member__in=failed).update(failed_checks=0, outcome="")
    failed.update(entered=MUST_ENTER)


def copy_entry(source: Study, study: Study, actor: Member | None) -> None:
    set_terms(study, actor, terms_of(source))


def participant_of(member: Member) -> Participant:
    return Participant.objects.filter(member=member).first() or Participant(member=member)


def unanswered(member: Member, terms: Terms) -> list[Question]:
    answered = participant_of(member).answers
    return [each for each in terms.questions if each.text not in answered]


def next_step(member: Member) -> Step | None:
    terms, participant = terms_of(member.study), participant_of(member)
    standing = member.consents.filter(withdrawn_at=None, entry__consent=terms.consent)
    if member.withdrew or (terms.consent and not standing.exists()):
        return Step.CONSENT
    if participant.failed_checks >= TRIES and not participant.passed_check:
        return Step.SCREENED_OUT
    if unanswered(member, terms):
        return Step.QUESTIONS
    has_to_pass = member.vendor_id and terms.checks and not (participant.passed_check or member.done)
    return Step.CHECK if has_to_pass else None


def let_in_if_through(member: Member) -> None:
    with member.study.writing():
        member.refresh_under_lock()
        if next_step(member) is None:
            assign(member, entered=latest_entry(member.study).version)


def _current(member: Member, version: int) -> Entry:
    """Call inside `writing`."""
    member.refresh_under_lock()
    if (entry := latest_entry(member.study)).version != version:
        raise Stale(_("This page has changed since you opened it. Please read it again."))
    return entry


def _recount(member: Member) -> None:
    settle_all(member.study, set(member.votes.values_list("tally", flat=True)))


def give_consent(member: Member, version: int) -> None:
    """After a withdrawal, their votes count again."""
    with member.study.writing():
        member.consents.get_or_create(entry=_current(member, version), withdrawn_at=None)
        if member.withdrew:
            assign(member, withdrew=False)
            _recount(member)


def withdraw_consent(member: Member) -> None:
    """Their votes stop counting and leave every export. They are still paid for them."""
    with member.study.writing():
        if member.consents.filter(withdrawn_at=None).update(withdrawn_at=timezone.now()):
            assign(member, withdrew=True, entered=MUST_ENTER)
            release_all(member)
            _recount(member)
            record(member.study, None, Code.CONSENT_WITHDRAWN, member.pseudonym)


def answer_questions(member: Member, version: int, answers: Mapping[str, str]) -> None:
    with member.study.writing():
        _current(member, version)
        participant = participant_of(member)
        participant.answers |= answers
        participant.save()


def take_check(member: Member, version: int, attempt: int, answers: Mapping[str, str]) -> None:
    """`attempt` counts from 0, so that a form which is sent twice uses up one try."""
    with member.study.writing():
        checks, participant = Terms.model_validate(_current(member, version)).checks, participant_of(member)
        if attempt == participant.failed_checks and next_step(member) == Step.CHECK:
            participant.passed_check = all(answers.get(each.text) == each.right for each in checks)
            participant.failed_checks += not participant.passed_check
            participant.save()
            assign(member, guidelines_read=member.study.guidelines_version)  # They were on the same page.
            if participant.failed_checks >= TRIES:
                assign(member, entered=FAILED_CHECK)


def answer_totals(study: Study) -> dict[str, dict[str, int]]:
    """By question and answer, among those with a vote that counts. No one person's answers leave."""
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    counted = Vote.objects.filter(member=OuterRef("member"), purpose=Purpose.LABEL, excluded_because="")
    voters = Participant.objects.filter(Exists(counted), member__study=study)
    for answers in voters.values_list("answers", flat=True):
        for question, answer in answers.items():
            totals[question][answer or "no answer"] += 1
    # Sorted, since the order of first appearance would be the first person's answers.
    return {question: dict(sorted(counts.items())) for question, counts in sorted(totals.items())}


def listed_totals(study: Study) -> list[tuple[str, list[tuple[str, int]]]]:
    """For templates, where an answer such as "items" would be taken for a dictionary's method."""
    return [(question, list(counts.items())) for question, counts in answer_totals(study).items()]
