"""Recruiting and pay."""

import json
from collections.abc import Callable
from functools import partial

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext as _
from pydantic import BaseModel, Field

from annotation.periods import Day, Period
from annotation.team_table import people_of
from pairmark.errors import Unconfirmed
from pairmark.spreadsheets import csv_download
from pairmark.strict import Strict
from pairmark.web import absolute
from pairmark.wire.base import Out
from people import entry, pay, rates, recruiting
from people.entry import Terms
from people.erasing import erase_as_owner
from people.rates import RateCard
from people.recruiting import LinkSettings
from people.views.paying import Asked, bonus_list
from studies.access import OWNERS
from studies.creation import find_study
from studies.endpoints import call, member_for_a_call
from studies.models import Member, Study


class LinkOut(LinkSettings):
    url: str | None = Field(description="Null until it is saved for the first time, and for a token that only reads.")
    taken: int


class PartOut(Out):
    done: int
    hours: float
    pay: str


class EarningsOut(Out):
    name: str
    address: str = Field(description="Or a recruit's id.")
    currency: str
    parts: dict[str, PartOut] = Field(description="By calibration, votes, rulings and gold.")
    total: str
    hourly: str | None


class PayOut(Out):
    people: list[EarningsOut]
    studies: list[str]
    without_rates: list[str] = Field(description="Studies whose work is counted, and earns nothing.")


@call("get")
def get_open_link(member: Member) -> LinkOut:
    """Read the open link's settings"""
    link, taken = recruiting.link_of(member.study), recruiting.recruits(member.study).count()
    only_reads = member.user and member.user.token and member.user.token.read_only
    url = absolute(reverse("arrive", args=[link.secret])) if link.pk and not only_reads else None
    return LinkOut(**dict(LinkSettings.model_validate(link)), url=url, taken=taken)


@call("put", LinkSettings)
def set_open_link(member: Member, given: LinkSettings) -> None:
    """Turn the open link on or off, and set its places, pairs and codes"""
    recruiting.set_link(member.study, member, given)


@call("get")
def get_terms(member: Member) -> Terms:
    """Read the consent text, the questionnaire and the comprehension check"""
    return entry.terms_of(member.study)


@call("put", Terms)
def set_terms(member: Member, given: Terms) -> None:
    """Replace them with a new version"""
    entry.set_terms(member.study, member, given)


class RatesOut(Out):
    rates: list[RateCard] = Field(description="The earliest first. Those also cover the work before them.")


class Repricing(BaseModel):
    confirm: bool = Field(False, description="Needed if the pay for work that has been done would change.")

    def make(self, study: Study, change: Callable[[], None]) -> None:
        if not self.confirm and (about := pay.repricing_by(study, change)):
            raise Unconfirmed(f"{about} " + _("Nothing was changed. Repeat it with “confirm”."), {})
        change()


class NewRates(Repricing, RateCard):
    """An amount that is left out is that of `votes`."""


class WhichRates(Repricing, Strict):
    since: Day


@call("get")
def get_rates(member: Member) -> RatesOut:
    """List the rates"""
    return RatesOut(rates=rates.cards_of(member.study))


@call("put", NewRates, when_archived=True)
def set_rates(member: Member, given: NewRates) -> None:
    """Set the rates from a day on, in place of any that begin on that day"""
    given.make(member.study, partial(rates.set_rates, member.study, member, given))


@call("delete", WhichRates, when_archived=True)
def remove_rates(member: Member, given: WhichRates) -> None:
    """Remove the rates that begin on a day"""
    given.make(member.study, partial(rates.remove_rates, member.study, member, given.since))


def _earnings(each: pay.Earnings) -> EarningsOut:
    return EarningsOut(
        name=str(each.person),
        address=each.person.address,
        currency=each.currency,
        parts={task: PartOut(done=work.done, hours=work.hours, pay=str(amount)) for task, work, amount in each.parts},
        total=str(each.total),
        hourly=None if each.hourly is None else str(each.hourly),
    )


@call("get", Asked, costly=True)
def get_pay(member: Member, asked: Asked) -> PayOut:
    """Read what each person has earned"""
    found = asked.payroll_for(member)
    return PayOut(
        people=list(map(_earnings, found.people)),
        studies=[each.slug for each in found.studies],
        without_rates=[each.slug for each in found.without_rates],
    )


class Listed(Period):
    also: str = Field("", description="Further studies' short names, with commas.")


@call("get", Listed, costly=True)
def download_pay_table(member: Member, listed: Listed) -> HttpResponseBase:
    """Download the same as CSV"""

    def owned(slug: str) -> Study:
        return member_for_a_call(member.user, slug, OWNERS).study if member.user else find_study(slug)

    found = pay.payroll([member.study, *map(owned, filter(None, listed.also.split(",")))], listed)
    response = csv_download("pay", pay.pay_rows(found.people))
    unpaid = "“{}” has no rates, so its work is counted but not paid. Set them on its Pay page."
    response["Pairmark-Notes"] = json.dumps([unpaid.format(each.slug) for each in found.without_rates])
    response["Content-Type"] = "application/octet-stream"
    return response


@call("get", Asked, costly=True)
def download_bonuses(member: Member, asked: Asked) -> HttpResponseBase:
    """Download Prolific's bonus list"""
    response = bonus_list(asked, member)
    response["Content-Type"] = "application/octet-stream"
    return response


@call("post", when_archived=True)
def erase_member(member: Member, public_id: str) -> None:
    """Erase a recruit, or someone who never joined"""
    erase_as_owner(get_object_or_404(people_of(member.study), public_id=public_id), member)
