"""Studies, their people and tokens."""

from typing import Annotated, Literal

from pydantic import AliasChoices, Field, JsonValue

from pairmark.text import Text
from pairmark.wire.base import In, Out, PublicId


class StudyListed(Out):
    slug: str
    name: str
    status: str


class StudyInfo(StudyListed):
    systems: list[str]
    compares: bool = Field(description="It stops asking for votes once a match-up is answered.")
    lacks_model: str = Field(description="If its rubrics need a model and the server has none: how to add one.")


Settings = Annotated[
    dict[Text, JsonValue] | list[Text], Field(description="Changes to the protocol: an object, or a list of KEY=VALUE.")
]


class NewStudy(In):
    slug: Text
    name: Text = ""
    preset: Text = Field("logic", description="compare, logic, preference or quick.")
    settings: Settings = {}


class ProtocolChange(In):
    settings: Settings
    protocol_version: int | None = Field(None, description="The one that you last read. 409 if there is a newer one.")
    confirm: bool = Field(False, description="Needed if existing labels would change or be withdrawn.")


class ProtocolEffect(Out):
    saved: bool
    labels_kept: int
    labels_changed: int
    labels_lost: int
    labels_gained: int
    pairs_discarded: int
    votes_dropped: int
    votes_wanted: int
    facts: dict[str, int] = Field(description="Those that matter, in words and numbers.")


class Wanted(In):
    slug: Text
    name: Text = ""
    gold: bool = Field(True, description="With its gold pairs and their rubrics.")
    team: bool = Field(True, description="With its people, except recruits.")


class Link(Out):
    email: str
    link: str | None


class CopyOut(Out):
    slug: str
    invitations: list[Link] = Field(description="For those of the team who need a link after all.")


RoleName = Literal["annotator", "adjudicator", "viewer", "owner"]


class MemberOut(Out):
    id: PublicId
    email: str = Field(validation_alias=AliasChoices("email", "name"))
    full_name: str
    vendor_id: str = Field(description="Of a recruit, whose address is made up.")
    pseudonym: str
    role: str
    standing: str = Field(validation_alias=AliasChoices("shown_standing", "standing"))
    removed: bool
    languages: list[str]
    topics: list[str]
    quota: int | None
    done: int


class Invited(MemberOut):
    mailed: bool
    link: str | None = Field(description="Null if they have already joined, or got a token.")
    token: str | None = None
    reset_link: str | None = Field(None, description="If their account had to be reset before it got a token.")


class TokenLimits(In):
    study: Text | None = Field(None, description="The short name of the one study that it opens.")
    read_only: bool = False
    days: int | None = Field(None, ge=1, le=3650, description="After which it stops working.")


class NewMember(In):
    email: Text
    role: RoleName = "annotator"
    full_name: Text = Field("", max_length=100)
    direct: bool = Field(False, description="Let someone from another of your studies in without a link, if safe.")
    change_role: bool = Field(False, description="Give `role` also to someone who is in the study, or was removed.")
    languages: list[Text] = []
    topics: list[Text] = []
    token: TokenLimits | None = Field(
        None, description="For a script: a token for this study in place of a link. Not for someone with an account."
    )
