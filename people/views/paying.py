from collections.abc import Callable
from datetime import date
from decimal import Decimal
from functools import partial
from typing import Literal

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from pydantic import BaseModel, Field

from annotation.models import Task
from annotation.periods import Day, Period
from annotation.team_table import PEOPLE_A_PAGE
from pairmark.confirming import Confirmation
from pairmark.errors import UserError, parsed, parsed_form
from pairmark.forms import page_of, posted, query_of
from pairmark.spreadsheets import csv_download, write_csv
from pairmark.text import Text
from people.forms import RatesForm
from people.pay import Payroll, bonus_rows, pay_rows, payroll, repricing_by
from people.rates import Amount, RateCard, card_on, cards_of, remove_rates, set_rates, stamp_of
from studies.access import OWNERS, action_for, page_for
from studies.models import Member, Study
from studies.pool import ownerless_studies, studies_owned_by
from studies.tokens import refuse_if_for_one_study


class Asked(Period):
    studies: Literal["this", "all"] = Field(
        "this", description="“all” adds your other studies, and for an admin those that have no owner."
    )
    already_paid: Amount = Field(Decimal(0), description="For the bonus list: the reward for each submission.")

    def studies_for(self, owner: Member) -> list[Study]:
        assert owner.user
        if self.studies == "this":
            return [owner.study]
        refuse_if_for_one_study(owner.user)
        return [owner.study, *studies_owned_by(owner.user), *(ownerless_studies() if owner.user.is_admin else [])]

    def payroll_for(self, owner: Member) -> Payroll:
        return payroll(self.studies_for(owner), self)


class Change(BaseModel):
    """Which rates a link or a button is about."""

    since: Day
    seen: Text = ""


def _being_edited(request: HttpRequest) -> date | None:
    return parsed_form(Change, {"since": request.GET["rates"]}).since if request.GET.get("rates") else None


def _rates_form(request: HttpRequest, study: Study, editing: date | None) -> RatesForm:
    card = card_on(study, day := editing or timezone.localdate())
    form = RatesForm(request.POST or None, initial=card.model_dump() if card else {"since": day})
    if editing:
        form.fields["since"].help_text = ""
    return form


def _question(
    request: HttpRequest, study: Study, change: Callable[[], None], title: str, button: str
) -> Confirmation | None:
    """What must still be confirmed, if the change would reprice work that has been done."""
    if not (about := repricing_by(study, change)):
        return None
    question = Confirmation(title, about, [], button, _pay_url(request, study))
    return None if question.confirmed_by(request) else question


def _pay_url(request: HttpRequest, study: Study) -> str:
    return reverse("pay", args=[study.slug], query=query_of(request, without=["rates"]))


@page_for(OWNERS, when_archived=True)
def pay_page(request: HttpRequest, member: Member) -> HttpResponse:
    """Rates can be set after a study has ended, since that is when many are paid."""
    study = member.study
    try:
        asked, editing = parsed_form(Asked, query_of(request, without=["rates", "page"])), _being_edited(request)
    except UserError as error:
        messages.error(request, str(error))
        return redirect(request.path)
    if (form := _rates_form(request, study, editing)).is_valid():
        try:
            card, seen = parsed(RateCard, form.cleaned_data), posted(request, "seen") or None
            change = partial(set_rates, study, member, card, seen, editing)
            if question := _question(request, study, change, _("Reprice work that has been done?"), _("Save")):
                return question.page(request)
            change()
        except UserError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, _("Saved."))
            return redirect(_pay_url(request, study))
    found, cards = asked.payroll_for(member), cards_of(study)
    context = {
        "asked": asked,
        "form": form,
        "editing": editing,
        "payroll": found,
        "page": page_of(request, found.people, PEOPLE_A_PAGE),
        "cards": list(zip(cards, study.rates.order_by("since").values_list("time_zone", flat=True), strict=False)),
        "seen": stamp_of(cards),
        "tasks": Task.labels,
        "has_recruits": any(each.person.vendor_id for each in found.people),
    }
    return render(request, "people/pay.html", context)


@action_for(OWNERS, when_archived=True)
def drop_rates(request: HttpRequest, member: Member) -> HttpResponse:
    study, which = member.study, parsed_form(Change, request.POST)
    change = partial(remove_rates, study, member, which.since, which.seen)
    title = _("Remove the rates that begin on %(day)s?") % {"day": which.since}
    if question := _question(request, study, change, title, _("Remove")):
        return question.page(request)
    change()
    messages.success(request, _("Removed. The study's log keeps what they were."))
    return redirect(_pay_url(request, study))


@page_for(OWNERS)
def pay_table(request: HttpRequest, member: Member) -> HttpResponse:
    return csv_download("pay", pay_rows(parsed_form(Asked, query_of(request)).payroll_for(member).people))


def bonus_list(asked: Asked, owner: Member) -> HttpResponse:
    """It is pasted into Prolific's box, so it has no header and no byte-order mark."""
    response = HttpResponse(content_type="text/plain; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, "bonuses.txt") or ""
    write_csv(response, bonus_rows(asked.studies_for(owner), asked, asked.already_paid))
    return response


@page_for(OWNERS)
def bonuses(request: HttpRequest, member: Member) -> HttpResponse:
    response = bonus_list(parsed_form(Asked, query_of(request)), member)
    if response.content:
        return response
    messages.info(request, _("Nobody from Prolific has earned more than that."))
    return redirect("pay", member.study.slug)
