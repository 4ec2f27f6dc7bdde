from decimal import Decimal
from typing import Literal

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from pydantic import Field

from annotation.models import Task
from annotation.work_report import Period
from pairmark.errors import UserError, parsed, parsed_form
from pairmark.forms import query_of
from pairmark.spreadsheets import csv_download, write_csv
from people.forms import RatesForm
from people.pay import Amount, Payroll, RateCard, bonus_rows, pay_rows, payroll, rates_of, set_rates
from studies.access import OWNERS, page_for
from studies.models import Member, Study
from studies.pool import studies_owned_by
from studies.tokens import refuse_if_for_one_study


class Asked(Period):
    studies: Literal["this", "all"] = Field("this", description="“all” adds the other studies that you own.")
    already_paid: Amount = Field(Decimal(0), description="For the bonus list: the reward for each submission.")

    def studies_for(self, owner: Member) -> list[Study]:
        assert owner.user
        if self.studies == "all":
            refuse_if_for_one_study(owner.user)
        return [owner.study, *(studies_owned_by(owner.user) if self.studies == "all" else [])]

    def payroll_for(self, owner: Member) -> Payroll:
        return payroll(self.studies_for(owner), self)


@page_for(OWNERS, when_archived=True)
def pay_page(request: HttpRequest, member: Member) -> HttpResponse:
    """Rates can be set after a study has ended, since that is when many are paid."""
    try:
        asked, cards = parsed_form(Asked, query_of(request)), rates_of(member.study)
    except UserError as error:
        messages.error(request, str(error))
        return redirect(request.path)
    stored = (
        cards[-1].model_dump() if cards else dict.fromkeys(RateCard.model_fields) | {"unit": "piece", "currency": ""}
    )
    stored["since"] = max([timezone.localdate(), *(card.since for card in cards)])
    form = RatesForm(stored, request.POST)
    if form.is_valid():
        set_rates(member.study, member, parsed(RateCard, stored | form.changes))
        messages.success(request, _("Saved."))
        return redirect(request.get_full_path())
    found = asked.payroll_for(member)
    context = {
        "asked": asked,
        "form": form,
        "payroll": found,
        "cards": cards,
        "tasks": Task.labels,
        "has_recruits": any(each.person.vendor_id for each in found.people),
    }
    return render(request, "people/pay.html", context)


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
    return bonus_list(parsed_form(Asked, query_of(request)), member)
