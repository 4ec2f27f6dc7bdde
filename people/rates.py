"""What a study pays for work, and from which day."""

import re
from datetime import date
from decimal import Decimal
from itertools import pairwise, starmap
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import BaseModel, ConfigDict, Field

from annotation.models import Task
from annotation.periods import Day, Span
from annotation.work_totals import Work
from pairmark import ids
from pairmark.days import start_of
from pairmark.errors import Absent, Conflict, Stale
from pairmark.text import Text
from people.models import Rates
from studies.events import Code, record
from studies.models import Member, Study

Amount = Annotated[Decimal, Field(ge=0, le=10**6, decimal_places=4)]


class RateCard(BaseModel):
    """An amount that is left out is that of `votes`."""

    model_config = ConfigDict(extra="forbid")

    since: Day = Field(default_factory=timezone.localdate, description="In your time zone. Default: today.")
    unit: Literal["piece", "hour"] = "piece"
    currency: Text = Field("", max_length=8)
    votes: Amount
    calibration: Amount | None = None
    rulings: Amount | None = None
    gold: Amount | None = None

    @property
    def unit_name(self) -> str:
        return str(Rates.Unit(self.unit).label)

    @property
    def amounts(self) -> dict[Task, Decimal]:
        return {task: self.votes if (own := getattr(self, task.value)) is None else own for task in Task}

    @property
    def shown_amounts(self) -> list[str]:
        """With at least two decimals, like the totals."""
        return [re.sub(r"0{1,2}$", "", f"{amount:,.4f}") for amount in self.amounts.values()]

    def pay_for(self, task: Task, work: Work) -> Decimal:
        units = work.done if self.unit == Rates.Unit.PIECE else Decimal(f"{work.active_seconds:.3f}") / 3600
        return self.amounts[task] * units


type Spans = list[tuple[Span, RateCard]]


def _card(rates: Rates) -> RateCard:
    return RateCard(since=rates.since, unit=rates.unit, currency=rates.currency, **rates.amounts)


def cards_of(study: Study) -> list[RateCard]:
    """The earliest first."""
    return list(map(_card, study.rates.order_by("since")))


def card_on(study: Study, day: date) -> RateCard | None:
    rates = study.rates.order_by("since")
    in_force = rates.filter(since__lte=day).last() or rates.first()
    return _card(in_force).model_copy(update={"since": day}) if in_force else None


def spans_of(study: Study) -> Spans:
    """Each card with the time that it prices. The first also has all the time before it."""
    stored = list(study.rates.order_by("since"))
    changes = [start_of(each.since, ZoneInfo(each.time_zone)) for each in stored[1:]]
    spans = starmap(Span, pairwise([None, *changes, None]))
    return list(zip(spans, map(_card, stored), strict=False))


def stamp_of(cards: list[RateCard]) -> str:
    """By which a page names the rates that it showed."""
    return ids.digest(*cards)


def _refuse_if_changed(study: Study, seen: str | None) -> None:
    if seen is not None and seen != stamp_of(cards_of(study)):
        raise Stale(_("Nothing was changed, because someone changed the rates since. Check them, and try again."))


def _in_words(rates: Rates) -> str:
    amounts = ", ".join(f"{task}: {amount}" for task, amount in rates.amounts.items())
    return f"{rates.since}, {amounts} {rates.currency} / {rates.unit}"


def _keep_earlier_work(study: Study, since: date) -> None:
    """New rates that come first would reprice all work before them, so that gets a copy of the rates which it had."""
    first, began = study.rates.order_by("since").first(), timezone.localdate(study.created_at)
    if first and began < since <= first.since:
        same = {name: getattr(first, name) for name in ("unit", "currency", "amounts", "time_zone")}
        study.rates.create(since=began, **same)


def set_rates(
    study: Study, actor: Member | None, card: RateCard, seen: str | None = None, editing: date | None = None
) -> None:
    """They replace any that begin on the same day, and keep the moment at which those began.

    `editing` is the day of rates that are being corrected, and so may move.
    """
    amounts = card.model_dump(mode="json", include=set(Task.values), exclude_none=True)
    given = {"unit": card.unit, "currency": card.currency.strip().upper(), "amounts": amounts}
    new = given | {"time_zone": timezone.get_current_timezone_name()}
    with study.writing():
        _refuse_if_changed(study, seen)
        if editing is None:
            _keep_earlier_work(study, card.since)
        elif editing != card.since:
            if study.rates.filter(since=card.since).exists():
                raise Conflict(_("Other rates begin on that day. Edit or remove those first."))
            remove_rates(study, actor, editing)
        # The first cover all earlier work, which a raise on the same day must leave alone.
        since = card.since if study.rates.exists() else min(card.since, timezone.localdate(study.created_at))
        rates = study.rates.update_or_create(since=since, defaults=given, create_defaults=new)[0]
        record(study, actor, Code.RATES_CHANGED, _in_words(rates))


def remove_rates(study: Study, actor: Member | None, since: date, seen: str | None = None) -> None:
    """The log keeps what they were."""
    with study.writing():
        _refuse_if_changed(study, seen)
        if (rates := study.rates.filter(since=since).first()) is None:
            raise Absent(_("No rates begin on %(day)s.") % {"day": since})
        record(study, actor, Code.RATES_REMOVED, _in_words(rates))
        rates.delete()


def copy_rates(source: Study, study: Study, actor: Member | None) -> None:
    if card := card_on(source, timezone.localdate()):
        set_rates(study, actor, card)
