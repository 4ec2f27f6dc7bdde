from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from annotation.views.team import show_links
from exchange.copying import copy_study
from pairmark.accounts.views import signed_in
from pairmark.editing import TextField
from pairmark.errors import UserError
from pairmark.wire.studies import Wanted
from studies.access import OWNERS, page_for
from studies.creation import slug_for
from studies.models import Member


class CopyForm(forms.Form):
    name = TextField(label=_("Name"), max_length=120)
    slug = TextField(
        label=_("Short name"),
        required=False,
        help_text=_("For addresses and commands. Made from the name if left empty."),
    )
    gold = forms.BooleanField(
        label=_("With its gold pairs"),
        required=False,
        initial=True,
        help_text=_("Whoever passed their calibration here needs no new one."),
    )
    team = forms.BooleanField(label=_("With its team"), required=False, initial=True, help_text=_("Except recruits."))


@page_for(OWNERS, when_archived=True)
def copy_page(request: HttpRequest, member: Member) -> HttpResponse:
    form = CopyForm(request.POST or None)
    if form.is_valid():
        wanted = Wanted(**form.cleaned_data | {"slug": slug_for(form.cleaned_data["slug"], form.cleaned_data["name"])})
        try:
            copied = copy_study(member.study, signed_in(request), wanted)
        except UserError as error:
            form.add_error("slug", str(error))
        else:
            if copied.invitations:
                return show_links(request, copied.study, copied.invitations)
            return redirect("study", copied.study.slug)
    return render(request, "exchange/copy.html", {"form": form})
