"""A person's own settings and API tokens."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import translation
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from pairmark.accounts.forms import ProfileForm
from pairmark.accounts.models import User
from pairmark.accounts.views import not_for_recruits, signed_in
from pairmark.editing import TextField
from pairmark.errors import UserError
from pairmark.forms import is_repeat, show_once, take_secret, valid
from pairmark.wire.studies import TokenLimits
from studies.membership import studies_of
from studies.tokens import make_token, tokens_of


class TokenForm(forms.Form):
    name = TextField(label=_("What it is for"), required=False, max_length=100)
    study = forms.ChoiceField(label=_("It opens"), required=False)
    days = forms.IntegerField(
        label=_("Days until it ends"),
        required=False,
        min_value=1,
        max_value=3650,
        widget=forms.NumberInput({"placeholder": _("no limit")}),
    )
    read_only = forms.BooleanField(label=_("It only reads"), required=False)

    def __init__(self, user: User, data: QueryDict | None = None) -> None:
        super().__init__(data, auto_id="token-%s")
        choices = [("", _("All your studies")), *studies_of(user).order_by("name").values_list("slug", "name")]
        self.fields["study"].choices = choices  # type: ignore[attr-defined]


@not_for_recruits
def account(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    form = ProfileForm(user, request.POST)
    if form.is_valid():
        User.objects.filter(pk=user.pk).update(language=translation.get_language(), **form.changes)
        messages.success(request, _("Saved."))
        return redirect("account")
    context = {"form": form, "secret": take_secret(request), "tokens": tokens_of(user), "token_form": TokenForm(user)}
    return render(request, "account/account.html", context)


@require_POST
@not_for_recruits
def create_token(request: HttpRequest) -> HttpResponse:
    try:
        given = valid(TokenForm(user := signed_in(request), request.POST))
    except UserError as error:
        messages.error(request, str(error))
        return redirect("account")
    if is_repeat(request):
        return redirect("account")
    name = given.pop("name") or str(_("Unnamed"))
    return show_once(request, reverse("account"), make_token(user, name, TokenLimits(**given)))


@require_POST
@not_for_recruits
def revoke_token(request: HttpRequest, number: int) -> HttpResponse:
    signed_in(request).tokens.filter(pk=number).delete()
    messages.success(request, _("The token no longer works."))
    return redirect("account")
