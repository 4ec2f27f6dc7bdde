"""What each person has earned, at the rates of the day on which they worked."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from django.utils.translation import gettext as _

from annotation.models import Task
from annotation.periods import ALWAYS, Period
from annotation.team_table import people_of
from annotation.work_totals import Work, work_by_task
from pairmark import db
from pairmark.errors import UserError
from people.models import Participant
from people.rates import RateCard, Spans, spans_of
from studies.models import Member, Study

_NO_RATES = RateCard(votes=Decimal(0))


def _in_cents(amount: Decimal) -> Decimal:
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)


class Part(NamedTuple):
    task: Task
    work: Work
    amount: Decimal


@dataclass
class Earnings:
    """One person's, in one currency."""

    person: Member
    currency: str
    has_rates: bool = False
    work: defaultdict[Task, Work] = field(default_factory=lambda: defaultdict(Work))
    unrounded: defaultdict[Task, Decimal] = field(default_factory=lambda: defaultdict(Decimal))

    def add(self, work: dict[Task, Work], card: RateCard) -> None:
        self.has_rates |= card is not _NO_RATES
        for task, done in work.items():
            self.work[task] += done
            self.unrounded[task] += card.pay_for(task, done)

    @property
    def parts(self) -> list[Part]:
        return [Part(task, self.work[task], _in_cents(self.unrounded[task])) for task in Task]

    @property
    def total(self) -> Decimal:
        """Of the rounded parts, so that the table adds up."""
        return sum((part.amount for part in self.parts), Decimal(0))

    @property
    def all_work(self) -> Work:
        return sum(self.work.values(), Work())

    @property
    def hourly(self) -> Decimal | None:
        return _in_cents(self.total / Decimal(self.all_work.hours)) if self.all_work.active_seconds >= 1 else None


class Payroll(NamedTuple):
    people: list[Earnings]
    studies: list[Study]
    without_rates: list[Study]
    """Their work is listed under no currency, and earns nothing."""

    @property
    def owed(self) -> set[tuple[Member, str, Decimal]]:
        return {(each.person, each.currency, each.total) for each in self.people if each.total}

    @property
    def in_all(self) -> str:
        """Such as "3.00 EUR + 36.00 USD"."""
        by_currency: defaultdict[str, Decimal] = defaultdict(Decimal)
        for each in self.people:
            by_currency[each.currency] += each.total
        return " + ".join(f"{total:,} {currency}".strip() for currency, total in by_currency.items() if total) or "0"


def payroll(studies: Iterable[Study], period: Period, rates_of: Callable[[Study], Spans] = spans_of) -> Payroll:
    earnings: dict[tuple[str, str, str], Earnings] = {}
    studies, without_rates = list(dict.fromkeys(studies)), []
    for study in studies:
        spans, people = rates_of(study), people_of(study)
        for span, card in spans or [(ALWAYS, _NO_RATES)]:
            work = work_by_task(study, period.span & span)
            if work and not spans:
                without_rates.append(study)
            for person in (each for each in people.select_related("user") if each.pk in work):
                who = (person.vendor_id, "" if person.vendor_id else person.name, card.currency)
                earnings.setdefault(who, Earnings(person, card.currency)).add(work[person.pk], card)
    by_name = sorted(earnings.values(), key=lambda each: (str(each.person).casefold(), each.currency))
    return Payroll(by_name, studies, without_rates)


def repricing_by(study: Study, change: Callable[[], None]) -> str:
    """What a change of rates would do to anybody's pay for work that has been done. First rates need no asking."""
    if not study.rates.exists():
        return ""
    with study.rehearsing():
        change()
        changed = spans_of(study)
    with db.snapshot():
        before, after = payroll([study], Period()), payroll([study], Period(), lambda _study: changed)
    if before.owed == after.owed:
        return ""
    if before.in_all == after.in_all:
        return _("People's pay for work that has been done would change, though its total would not.")
    about = _("This study's pay for all work so far would go from %(before)s to %(after)s.")
    return about % {"before": before.in_all, "after": after.in_all}


def pay_rows(people: Iterable[Earnings]) -> Iterator[list[object]]:
    by_task = [f"{task}{column}" for task in Task.values for column in ("", "_hours", "_pay")]
    yield ["name", "address", *by_task, "skips", "too_fast", "hours", "total", "currency", "hourly"]
    for each in people:
        parts = [cell for part in each.parts for cell in (part.work.done, round(part.work.hours, 4), part.amount)]
        work = each.all_work
        totals = [work.skips, work.too_fast, round(work.hours, 4), each.total, each.currency, each.hourly]
        yield [str(each.person), each.person.address, *parts, *totals]


def bonus_rows(studies: Iterable[Study], period: Period, reward: Decimal) -> list[tuple[str, Decimal]]:
    """Each Prolific id, with what it has earned beyond the reward for each of its submissions.

    Someone who was screened out or withdrew gets no such reward. Someone who was removed gets no bonus.
    """
    owed: defaultdict[str, Decimal] = defaultdict(Decimal)
    currencies = set()
    for study in dict.fromkeys(studies):
        theirs = Participant.objects.filter(member__study=study, member__removed=False, from_prolific=True)
        outcomes = dict(theirs.values_list("member", "outcome"))
        for each in (each for each in payroll([study], period).people if each.person.pk in outcomes):
            is_unrewarded = each.person.withdrew or outcomes[each.person.pk] == Participant.Outcome.SCREENED_OUT
            if (bonus := each.total - (0 if is_unrewarded else reward)) > 0:
                owed[each.person.vendor_id] += _in_cents(bonus)
            if each.total:
                currencies.add(each.currency)
    if len(currencies) > 1:
        raise UserError(
            _("A bonus list has one currency, and this work has several. Take one study or period at a time.")
        )
    return sorted(owed.items())
