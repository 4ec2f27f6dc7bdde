"""Webhooks, their deliveries, and what a receiver is sent."""

from datetime import datetime
from typing import Literal, get_args

from pydantic import Field

from pairmark.text import Text
from pairmark.wire.base import In, Out, PublicId
from pairmark.wire.comparing import Answer

EventType = Literal[
    "match_up.ended", "match_up.reopened", "batch.published", "batch.finished", "run.failed", "owner.needed"
]
EVENT_TYPES: tuple[EventType, ...] = get_args(EventType)


class NewHook(In):
    url: Text = Field(max_length=2000)
    study: Text | None = Field(None, description="A short name. Null for every study.")
    form: Literal["standard", "chat"] = Field("standard", description="“chat” sends one line, as Slack takes it.")
    events: list[EventType] = Field([], description="Empty for all.")


class HookOut(Out):
    id: PublicId
    host: str = Field(description="The rest of the address is never shown, since a chat's is its key.")
    study: str | None
    form: str
    events: list[str]
    secret: str | None = Field(None, description="For checking signatures. Given once, when it is added.")


class DeliveryOut(Out):
    id: PublicId
    type: str
    state: Literal["waiting", "delivered", "failed"]
    attempts: int
    outcome: str = Field(description="Of the last attempt.")
    created_at: datetime
    due_at: datetime | None


class Happening(Out):
    study: str | None
    text: str = Field(description="One line, in English.")
    url: str
    detail: str = Field(description="The match-up, batch or run that it is about.")
    answer: Answer | None = Field(None, description="For a match-up, as it stood at the first attempt.")


class WebhookBody(Out):
    type: EventType | Literal["test"]
    timestamp: datetime
    data: Happening
