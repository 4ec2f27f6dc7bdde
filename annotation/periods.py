"""Stretches of time, for which work is totalled and priced."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Annotated, Self

from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import Field, model_validator

from pairmark.days import start_of
from pairmark.strict import Strict

Day = Annotated[date, Field(ge=date(2000, 1, 1), le=date(9000, 1, 1))]


@dataclass(frozen=True)
class Span:
    """Between two moments, which unlike days are the same for every reader."""

    start: datetime | None = None
    end: datetime | None = None

    def __and__(self, other: Span) -> Span:
        starts, ends = filter(None, (self.start, other.start)), filter(None, (self.end, other.end))
        return Span(max(starts, default=None), min(ends, default=None))

    def overlaps(self, first: str, last: str) -> Q:
        """The time from one column to another."""
        after = Q(**{f"{last}__gte": self.start}) if self.start else Q()
        return after & (Q(**{f"{first}__lt": self.end}) if self.end else Q())

    def holds(self, column: str) -> Q:
        return self.overlaps(column, column)


ALWAYS = Span()


class Period(Strict):
    since: Day | None = None
    until: Day | None = Field(None, description="The last day that counts.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError(_("The period ends before it begins."))
        return self

    @property
    def span(self) -> Span:
        """In the current time zone."""
        zone = timezone.get_current_timezone()
        start = start_of(self.since, zone) if self.since else None
        return Span(start, start_of(self.until + timedelta(days=1), zone) if self.until else None)
