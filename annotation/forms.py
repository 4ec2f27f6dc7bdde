"""The owner's forms about people and pairs."""

import re

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotation.stranded import Stuck
from pairmark.editing import EditForm, LinesField, TextField
from pairmark.errors import UserError
from pairmark.text import storable
from studies.inviting import Invitation
from studies.languages import languages_named
from studies.models import Member, Study
from studies.narrowing import values_in_use

ROLES = [(role.value, role.label) for role in Member.ROLES]
MOST_TOPIC_BOXES = 60
_NAMED = re.compile(r'("[^"\n]{0,200}" ?|[^,;，；<>@\n]{0,200})<([^<>\s]{1,254})>')


class InvitationForm(forms.Form):
    colleagues = forms.Field(required=False, widget=forms.MultipleHiddenInput)
    """The addresses that were ticked in the owner's pool."""
    emails = TextField(
        label=_("Email addresses"),
        required=False,
        help_text=_("With names if you like, as a mail program writes them. Each gets a link."),
        widget=forms.Textarea({"rows": 3}),
    )
    role = forms.ChoiceField(label=_("Role"), choices=ROLES)

    def invitations(self) -> list[Invitation]:
        """The addresses may be pasted from a mail program, with or without names."""
        typed = self.cleaned_data["emails"]
        names = {address: name.strip().strip('"') for name, address in _NAMED.findall(typed)}
        addresses = dict.fromkeys(re.findall(r"[^\s,;，；]+", _NAMED.sub(r" \2 ", typed)))
        colleagues = [Invitation(storable(address), direct=True) for address in self.cleaned_data["colleagues"] or []]
        return colleagues + [Invitation(address, names.get(address, "")) for address in addresses]


class MemberForm(EditForm):
    full_name = TextField(label=_("Name"), required=False, max_length=100)
    role = forms.ChoiceField(label=_("Role"), choices=ROLES)
    languages = TextField(
        label=_("Languages"),
        help_text=_("Leave empty for all."),
        required=False,
        widget=forms.TextInput({"placeholder": "en, zh"}),
    )
    topics: forms.Field = LinesField(
        label=_("Topics"),
        help_text=_("One a line. Leave empty for all."),
        required=False,
        widget=forms.Textarea({"rows": 4}),
    )
    quota = forms.IntegerField(
        label=_("Quota of votes"),
        required=False,
        min_value=0,
        max_value=2**31 - 1,
        widget=forms.NumberInput({"placeholder": _("no limit")}),
    )

    def __init__(self, person: Member, data: QueryDict | None = None) -> None:
        stored = {"role": person.role, "languages": ", ".join(person.languages), "topics": person.topics}
        super().__init__(stored | {"quota": person.quota, "full_name": person.full_name}, data)
        self.fields["full_name"].widget.attrs["placeholder"] = person.user.name if person.user else ""
        self.person = person
        self.known_topics = sorted({*values_in_use(person.study).topics, *person.topics})
        if len(self.known_topics) <= MOST_TOPIC_BOXES:
            self.fields["topics"] = forms.MultipleChoiceField(
                label=_("Topics"),
                help_text=_("Leave empty for all.") if self.known_topics else _("The study's pairs have no topics."),
                required=False,
                choices=[(topic, topic) for topic in self.known_topics],
                widget=forms.CheckboxSelectMultiple,
            )

    def clean_languages(self) -> list[str]:
        typed = set(filter(None, re.split(r"[\s,;，、]+", self.cleaned_data["languages"])))
        kept = typed.intersection(self.person.languages)
        try:
            return [*kept, *languages_named(self.person.study, typed - kept)]
        except UserError as error:
            raise forms.ValidationError(str(error)) from None

    def clean_topics(self) -> list[str]:
        known = {topic.casefold() for topic in self.known_topics}
        if unknown := [topic for topic in self.cleaned_data["topics"] if topic.casefold() not in known]:
            raise forms.ValidationError(gettext("No pair has the topic “%(topic)s”.") % {"topic": unknown[0][:80]})
        return self.cleaned_data["topics"]


class DecisionForm(forms.Form):
    """A ruling or a gold answer, on a pair's page."""

    choice = forms.ChoiceField(choices=[(each, each) for each in ("left", "right", "tie")], required=False)
    reason = TextField(required=False, max_length=20_000)
    version = forms.CharField(required=False)


class PilotForm(forms.Form):
    size = forms.IntegerField(label=_("Pairs"), required=False)


class ReadForm(forms.Form):
    def __init__(self, study: Study, data: QueryDict) -> None:
        super().__init__(data)
        self.fields["notes"] = forms.ModelMultipleChoiceField(study.notes.all(), label=_("Notes"))


class StrandedForm(forms.Form):
    """Which of the stranded pairs an action is for: those that are ticked, or else all with this cause."""

    cause = forms.ChoiceField(choices=Stuck.choices, required=False)
    tallies = forms.Field(required=False, widget=forms.MultipleHiddenInput)

    def among(self, stuck: dict[int, Stuck]) -> list[int]:
        if not self.is_valid():
            return []
        ticked, cause = set(self.cleaned_data["tallies"]), self.cleaned_data["cause"]
        return [pk for pk in stuck if (str(pk) in ticked if ticked else cause in ("", stuck[pk]))]
