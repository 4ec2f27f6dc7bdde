from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from pairmark.editing import EditForm, TextField
from pairmark.errors import UserError
from people.models import Rates
from people.questions import Question, read_checks, read_questions

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


def _code(label: StrOrPromise) -> forms.RegexField:
    problem = _("A code has only letters, digits, hyphens and underscores.")
    return forms.RegexField(
        r"^[A-Za-z0-9_-]+$", label=label, max_length=64, strip=True, error_messages={"invalid": problem}
    )


def _rate(label: StrOrPromise, required: bool = False) -> forms.DecimalField:
    box = forms.NumberInput({} if required else {"placeholder": _("as a vote")})
    return forms.DecimalField(
        label=label, required=required, min_value=0, max_value=10**6, decimal_places=4, widget=box
    )


class LinkForm(EditForm):
    is_on = forms.BooleanField(label=_("Anyone with the link can take a place"), required=False)
    places = forms.IntegerField(label=_("Places"), min_value=1, max_value=100_000)
    pairs_each = forms.IntegerField(label=_("Pairs each, after calibration"), min_value=1, max_value=10_000)
    done_code = _code(_("Code for finishing"))
    screened_out_code = _code(_("Code for being screened out"))


class TermsForm(EditForm):
    consent = TextField(
        label=_("Consent, in Markdown"),
        help_text=_("Everyone who labels must agree to it, and again whenever you change it."),
        required=False,
        max_length=100_000,
        widget=forms.Textarea({"rows": 7}),
    )
    questions = TextField(
        label=_("Questionnaire"),
        help_text=_("A question, then its answers one a line, then an empty line. Anyone may prefer not to say."),
        required=False,
        max_length=100_000,
        widget=forms.Textarea({"rows": 6, "placeholder": _("Your highest degree?\nBachelor's\nMaster's\nDoctorate")}),
    )
    checks = TextField(
        label=_("Comprehension check"),
        help_text=_("For recruits, under the guidelines, with two tries. Put an asterisk before the right answer."),
        required=False,
        max_length=100_000,
        widget=forms.Textarea(
            {"rows": 6, "placeholder": _("Which report is better?\nThe longer\n* The better argued")}
        ),
    )

    def clean_questions(self) -> object:
        return self._read(read_questions, "questions")

    def clean_checks(self) -> object:
        return self._read(read_checks, "checks")

    def _read(self, reader: Callable[[str], object], name: str) -> object:
        try:
            return reader(self.cleaned_data[name])
        except UserError as error:
            raise forms.ValidationError(str(error)) from None


class StepForm(forms.Form):
    """One step of the way in, with a field for each of its questions."""

    version = forms.IntegerField(widget=forms.HiddenInput)
    attempt = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, questions: Sequence[Question], optional: bool, data: QueryDict | None, **initial: int) -> None:
        super().__init__(data, initial=initial, label_suffix="")
        self.questions = questions
        for at, question in enumerate(questions):
            choices: list[tuple[str, object]] = [(str(n), each) for n, each in enumerate(question.options)]
            choices += [("none", _("Prefer not to say"))] * optional
            self.fields[f"q{at}"] = forms.ChoiceField(label=question.text, choices=choices, widget=forms.RadioSelect)

    def answers(self) -> dict[str, str]:
        chosen = [self.cleaned_data[f"q{at}"] for at in range(len(self.questions))]
        return {
            question.text: "" if choice == "none" else question.options[int(choice)]
            for question, choice in zip(self.questions, chosen, strict=True)
        }


class RatesForm(forms.Form):
    unit = forms.ChoiceField(label=_("Pay"), choices=Rates.Unit.choices)
    currency = TextField(
        label=_("Currency"), required=False, max_length=8, widget=forms.TextInput({"placeholder": "USD"})
    )
    votes = _rate(_("Votes"), required=True)
    calibration = _rate(_("Calibration"))
    rulings = _rate(_("Rulings"))
    gold = _rate(_("Gold labelling"))
    since = forms.DateField(
        label=_("From"),
        widget=forms.DateInput({"type": "date"}, format="%Y-%m-%d"),
        help_text=_("Earlier work keeps its rates. These replace only any that begin on the same day."),
    )
