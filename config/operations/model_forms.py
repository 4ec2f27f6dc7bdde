from typing import TYPE_CHECKING

from django import forms
from django.utils.translation import gettext_lazy as _

from pairmark.editing import EditForm, TextField
from pairmark.llm.vendors import VENDORS
from pairmark.wire.runs import MOST_BUDGET
from studies.models import Study

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


def _key(help_text: StrOrPromise) -> TextField:
    box = forms.PasswordInput({"autocomplete": "new-password"})
    return TextField(label=_("Key"), required=False, max_length=4000, widget=box, help_text=help_text)


class _AmountBox(forms.NumberInput):
    def format_value(self, value: object) -> str | None:
        return f"{value:.15g}" if isinstance(value, float) else super().format_value(value)


def _amount(label: StrOrPromise) -> forms.FloatField:
    return forms.FloatField(label=label, required=False, min_value=0, max_value=MOST_BUDGET, widget=_AmountBox)


def _whole(label: StrOrPromise, usual: object, least: int, most: int = 10**8) -> forms.IntegerField:
    box = forms.NumberInput({"placeholder": usual})
    return forms.IntegerField(label=label, required=False, min_value=least, max_value=most, widget=box)


class ConnectionForm(forms.Form):
    provider = forms.ChoiceField(label=_("Provider"), choices=[(key, _(each.name)) for key, each in VENDORS.items()])
    address = TextField(
        label=_("Address"),
        required=False,
        max_length=500,
        help_text=_("Only for Azure, a compatible server, or an Ollama on another machine."),
    )
    key = _key(_("It is kept in the data folder, and is never shown again."))


class _Settings(forms.Form):
    input_price = _amount(_("Input price"))
    cached_input_price = _amount(_("Cached input price"))
    output_price = _amount(_("Output price"))
    study_cap = _amount(_("Cap for each study"))
    cap = _amount(_("Cap for all studies together"))
    concurrency = _whole(_("Calls at once"), 4, 1, 256)
    context_tokens = _whole(_("Context, in tokens"), "", 256)
    max_output_tokens = _whole(_("Longest reply, in tokens"), 4096, 16)
    timeout = _whole(_("Seconds to wait for a reply"), 600, 1, 86_400)


SETTINGS = list(_Settings.base_fields)


class NewModelForm(_Settings):
    model = TextField(
        label=_("Model"),
        max_length=200,
        widget=forms.TextInput({"list": "offered", "autocomplete": "off"}),
        help_text=_("Choose from the server's list, or type a name. On Azure, type your deployment's."),
    )
    name = TextField(label=_("Name in Pairmark"), required=False, max_length=200, help_text=_("Optional"))


class ModelForm(EditForm, _Settings):
    key = _key(_("Leave it empty to keep the present one."))


class StudyCapForm(forms.Form):
    study = forms.ModelChoiceField(Study.objects.exclude(status=Study.Status.DELETED), to_field_name="slug")
    cap = _amount(_("Cap"))
    in_money = forms.BooleanField(required=False)
