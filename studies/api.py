"""Studies, their wording and log, and the caller's tokens."""

from datetime import datetime

from django.http import Http404
from django.shortcuts import get_object_or_404
from pydantic import Field

from pairmark.accounts.models import User
from pairmark.jobs.models import Job
from pairmark.llm import catalog
from pairmark.text import Text
from pairmark.wire.base import In, JobOut, Out, Page
from pairmark.wire.studies import NewStudy, StudyInfo, StudyListed, TokenLimits
from studies import blinding, creation, membership, prompts
from studies.endpoints import Paging, call, paged
from studies.events import Code
from studies.guidelines import edit_guidelines, guidelines_text
from studies.models import Event, Member, Study
from studies.models.study import pk_in
from studies.protocol import Protocol, settings_in
from studies.tokens import make_token, refuse_if_limited, tokens_of


class StudyOut(StudyInfo):
    protocol: Protocol
    protocol_version: int
    guidelines: str
    guidelines_version: int
    mask_patterns: list[str]


class StudyChange(In):
    guidelines: Text | None = Field(None, max_length=200_000, description="Empty for the built-in ones.")
    guidelines_version: int | None = Field(
        None, description="The one that they were made from. 409 if it is not the last."
    )
    mask_patterns: list[Text] | None = None


class EventOut(Out):
    at: datetime
    actor: str | None
    code: Code
    kind: str = Field(description="The code, in words.")
    detail: str


class Instructions(In):
    text: Text = Field(description="Empty for the built-in prompt.")


class InstructionsOut(Out):
    text: str


class TokenOut(Out):
    id: int
    name: str
    created_at: datetime
    study: str | None = None
    read_only: bool
    expires_at: datetime | None


class NewToken(TokenLimits):
    name: Text = Field(min_length=1, max_length=100)


class Secret(Out):
    token: str


def _shown(study: Study) -> StudyOut:
    return StudyOut(
        slug=study.slug,
        name=study.name,
        status=study.status,
        protocol=study.protocol,
        protocol_version=study.protocol_version,
        guidelines=guidelines_text(study),
        guidelines_version=study.guidelines_version,
        mask_patterns=study.mask_patterns,
        systems=study.systems,
        compares=study.protocol.compares,
        lacks_model=catalog.how_to_configure() if study.protocol.needs_model and not catalog.usable() else "",
    )


def _event(event: Event) -> EventOut:
    actor = event.actor.pseudonym if event.actor else None
    return EventOut(at=event.at, actor=actor, code=Code(event.code), kind=event.title, detail=event.detail)


@call("get", Paging, spans_studies=False)
def list_studies(user: User, paging: Paging) -> Page[StudyListed]:
    """List your studies"""
    theirs = membership.studies_of(user)
    if user.token and user.token.scope:
        theirs = theirs.filter(pk=pk_in(user.token.scope))
    return paged(theirs, paging, StudyListed.model_validate)


@call("post", NewStudy, status=201, costly=True)
def create_study(user: User, given: NewStudy) -> StudyOut:
    """Create a study

    Open to the first account and to anyone who owns a study."""
    if not membership.may_create_studies(user):
        raise Http404
    study = creation.create_study(given.slug, given.preset, settings_in(given.settings), given.name)
    if user.pk:
        membership.join_as_owner(study, user)
    return _shown(study)


@call("get")
def get_study(member: Member) -> StudyOut:
    """Read a study"""
    return _shown(member.study)


@call("patch", StudyChange)
def change_study(member: Member, given: StudyChange) -> StudyOut:
    """Change its guidelines or mask patterns"""
    with member.study.writing():
        if given.mask_patterns is not None:
            creation.set_mask_patterns(member.study, member, given.mask_patterns)
        if given.guidelines is not None:
            edit_guidelines(member.study, member, given.guidelines, given.guidelines_version)
    return _shown(member.study)


@call("post", status=202, costly=True)
def check_blinding(member: Member) -> JobOut:
    """Run the blinding check"""
    return JobOut.model_validate(blinding.request_check(member.study))


@call("get")
def get_job(member: Member, public_id: str) -> JobOut:
    """See how a job is going"""
    return JobOut.model_validate(get_object_or_404(Job, scope=member.study.scope, public_id=public_id))


@call("get", Paging)
def list_events(member: Member, paging: Paging) -> Page[EventOut]:
    """Read the study's log"""
    return paged(member.study.events.logged().select_related("actor"), paging, _event)


@call("get")
def get_prompt(member: Member, kind: str) -> InstructionsOut:
    """Read a prompt: context, weighted, report, screen_query or screen_report"""
    if not prompts.is_editable(kind):
        raise Http404
    return InstructionsOut(text=prompts.instructions(member.study, kind))


@call("put", Instructions)
def set_prompt(member: Member, given: Instructions, kind: str) -> InstructionsOut:
    """Replace a prompt"""
    if not prompts.is_editable(kind):
        raise Http404
    prompts.choose_prompt(member.study, member, kind, given.text)
    return InstructionsOut(text=prompts.instructions(member.study, kind))


@call("get", Paging)
def list_tokens(user: User, paging: Paging) -> Page[TokenOut]:
    """List your tokens"""
    slugs = dict(tokens_of(user))
    return paged(
        user.tokens.all(),
        paging,
        lambda token: TokenOut.model_validate(token).model_copy(update={"study": slugs[token]}),
    )


@call("post", NewToken, status=201, costly=True)
def create_token(user: User, given: NewToken) -> Secret:
    """Create a token

    Only its hash is stored, so this reply is the one chance to copy it."""
    return Secret(token=make_token(user, given.name, given))


@call("delete")
def revoke_token(user: User, number: int) -> None:
    """Revoke a token"""
    refuse_if_limited(user)
    get_object_or_404(user.tokens, pk=number).delete()
