"""The open link: taking a place, finding the way back to it, and leaving with a code.

Anyone can edit the id in the link, so an id alone never opens a place that is taken. The ways back in are the browser's
session, a personal link, and the vendor's own secret for the submission.
"""

import re
import secrets
from collections.abc import Mapping
from typing import NamedTuple, Self

from django.core import signing
from django.db.models import QuerySet, Sum
from django.urls import reverse
from django.utils.translation import gettext as _
from pydantic import BaseModel, ConfigDict, Field, model_validator

from annotation.allocation import claim_pair, why_barred
from annotation.workload import Idle, skips_too_much
from pairmark import ids
from pairmark.accounts.models import User
from pairmark.errors import Conflict, UserError
from pairmark.zones import zone_names
from people.entry import participant_of
from people.models import OpenLink, Participant, link_secret
from studies.events import Code, record
from studies.membership import RECRUITS_DOMAIN, new_pseudonym
from studies.models import Member, Role, State, Study, Tally
from studies.models.people import MUST_ENTER

Outcome = Participant.Outcome
ID_NAMES = ("prolific_pid", "id", "participant_id", "workerid")
SUBMISSION_NAMES = ("session_id", "assignmentid")
PROLIFIC_COMPLETION = "https://app.prolific.com/submissions/complete?cc="
_ID = re.compile(r"[A-Za-z0-9][\w.@+-]{0,63}", re.A)
_UNGUESSABLE = re.compile(r"(?=.*\d)[\w-]{16,200}", re.A)
_CODE = r"^[A-Za-z0-9_-]{1,64}$"
_SIGNER = signing.Signer(salt="way back in")


class LinkSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", from_attributes=True)

    is_on: bool
    places: int = Field(ge=1, le=100_000)
    pairs_each: int = Field(
        ge=1, le=10_000, description="After calibration. It applies to those who have yet to begin."
    )
    done_code: str = Field(pattern=_CODE)
    screened_out_code: str = Field(pattern=_CODE)

    @model_validator(mode="after")
    def _tell_apart(self) -> Self:
        if self.done_code == self.screened_out_code:
            raise ValueError(_("The two codes must differ."))
        return self


class Arrival(NamedTuple):
    """What the vendor added to the link."""

    vendor_id: str
    submission_hash: str
    from_prolific: bool

    @classmethod
    def of(cls, parameters: Mapping[str, str], typed_id: str = "") -> Arrival:
        given = {name.lower(): value.strip() for name, value in parameters.items()}
        in_the_link = next((given[name] for name in ID_NAMES if _ID.fullmatch(given.get(name, ""))), "")
        submission = next((given[name] for name in SUBMISSION_NAMES if _UNGUESSABLE.fullmatch(given.get(name, ""))), "")
        return cls(in_the_link or typed_id, submission and ids.digest(submission), "prolific_pid" in given)


def link_of(study: Study) -> OpenLink:
    """One that is off and not stored, until an owner saves it."""
    codes = {name: ids.digest(study.seed, name)[:8].upper() for name in ("done_code", "screened_out_code")}
    return OpenLink.objects.filter(study=study).first() or OpenLink(study=study, **codes)


def set_link(study: Study, actor: Member | None, settings: LinkSettings) -> None:
    with study.writing():
        OpenLink.objects.update_or_create(study=study, defaults=settings.model_dump())
        record(study, actor, Code.OPEN_LINK_CHANGED, f"{'on' if settings.is_on else 'off'}: {settings.places}")


def replace_link(study: Study, actor: Member | None) -> None:
    """For a link that has got out. Those who have begun keep their personal links."""
    with study.writing():
        OpenLink.objects.filter(study=study).update(secret=link_secret())
        record(study, actor, Code.OPEN_LINK_CHANGED, "replaced")


def recruits(study: Study) -> QuerySet[Member]:
    """Everyone who holds a place. Being screened out frees none, or one person could try id after id."""
    return study.members.filter(removed=False).exclude(vendor_id="")


def votes_wanted(study: Study) -> int:
    return Tally.objects.of(study).filter(state=State.OPEN, ready=True).aggregate(n=Sum("wanted", default=0))["n"]


def why_closed(link: OpenLink) -> str:
    if not link.is_on or link.study.status != Study.Status.OPEN or not votes_wanted(link.study):
        return _("This study is not taking new people.")
    return _("All places in this study are taken.") if recruits(link.study).count() >= link.places else ""


def returning(study: Study, arrival: Arrival) -> Member | None:
    """The recruit whose id and submission these both are. A secret that two came with was in the link for all."""
    same = study.members.filter(participant__submission_hash=arrival.submission_hash)
    is_theirs_alone = arrival.submission_hash and same.count() == 1
    return same.filter(vendor_id=arrival.vendor_id, removed=False).first() if is_theirs_alone else None


def take_place(link: OpenLink, arrival: Arrival, time_zone: str) -> Member:
    if not _ID.fullmatch(arrival.vendor_id):
        raise UserError(
            _("Give the id that you have with the service that sent you here: Latin letters and digits, no spaces.")
        )
    study = link.study
    with study.writing():
        link.refresh_from_db()
        if member := returning(study, arrival):
            return member
        if same := study.members.filter(vendor_id__iexact=arrival.vendor_id).first():
            if same.removed:
                raise Conflict(_("You cannot go on with this study. Thank you for your time."))
            raise Conflict(_("This id has begun. Use the same browser or your personal link, or ask the researcher."))
        if why := why_closed(link):
            raise Conflict(why)
        user = User(email=f"{secrets.token_hex(12)}@{RECRUITS_DOMAIN}", name=arrival.vendor_id, is_recruit=True)
        user.time_zone = time_zone if time_zone in zone_names() else "UTC"
        user.set_unusable_password()
        user.save()
        about = {"vendor_id": arrival.vendor_id, "quota": link.pairs_each, "entered": MUST_ENTER}
        pseudonym = new_pseudonym(study, "annotator")
        member = study.members.create(user=user, name=user.email, role=Role.ANNOTATOR, pseudonym=pseudonym, **about)
        Participant.objects.create(
            member=member, from_prolific=arrival.from_prolific, submission_hash=arrival.submission_hash
        )
        record(study, None, Code.MEMBER_ADDED, f"{pseudonym}: recruit")
    return member


def personal_path(member: Member) -> str:
    return reverse("way-back", args=[f"{member.public_id}-{_SIGNER.signature(member.public_id)}"])


def by_personal_link(secret: str) -> Member | None:
    public_id, _hyphen, signature = secret.partition("-")
    if not secrets.compare_digest(signature, _SIGNER.signature(public_id)):
        return None
    return Member.objects.filter(public_id=public_id, removed=False, user__is_recruit=True).first()


def _outcome_now(member: Member) -> str:
    if member.withdrew or member.failed_check or why_barred(member) or skips_too_much(member):
        return Outcome.SCREENED_OUT
    if member.quota is not None and member.done >= member.quota:
        return Outcome.DONE
    if member.must_enter:
        return ""
    found = claim_pair(member)
    return Outcome.DONE if isinstance(found, Idle) and found.is_final else ""


def conclude(member: Member) -> str:
    """The outcome whose code they get, or nothing while they have work left. Once they are done, they stay so."""
    participant = participant_of(member)
    if participant.outcome != Outcome.DONE and (outcome := _outcome_now(member)) != participant.outcome:
        with member.study.writing():
            participant.outcome = outcome
            participant.save()
    return participant.outcome
