from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.password_validation import validate_password
from django.http import QueryDict
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from pairmark.accounts.links import may_set_password
from pairmark.accounts.models import Link, User
from pairmark.editing import EditForm, TextField
from pairmark.zones import zone_names


class ProfileForm(EditForm):
    name = TextField(label=_("Your name"), max_length=100, required=False)
    time_zone = forms.ChoiceField(label=_("Time zone"), choices=lambda: [(zone, zone) for zone in sorted(zone_names())])
    wants_digest = forms.BooleanField(
        label=_("Mail me about new work, replies and changed guidelines, once a day at most"), required=False
    )

    def __init__(self, user: User, data: QueryDict) -> None:
        super().__init__({"name": user.name, "time_zone": user.time_zone, "wants_digest": user.wants_digest}, data)
        if not settings.MAIL:
            self.fields["wants_digest"].widget = forms.HiddenInput()


class NewAccountForm(forms.Form):
    email = forms.EmailField(label=_("Email"), widget=forms.EmailInput({"autocomplete": "username"}))
    name = forms.CharField(label=_("Your name"), max_length=100, required=False)
    password = forms.CharField(
        label=_("Password"),
        strip=False,
        help_text=_("At least 8 characters."),
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        validators=[validate_password],
    )
    time_zone = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, link: Link, data: Any, name: str) -> None:
        super().__init__(data, initial={"email": link.email, "name": name})
        self.link = link
        self.fields["email"].disabled = bool(link.email)
        if link.kind == Link.Kind.RESET:
            del self.fields["name"], self.fields["time_zone"]

    def clean_email(self) -> str:
        email = self.cleaned_data["email"].lower()
        if not may_set_password(self.link, User.objects.filter(email=email).first()):
            raise forms.ValidationError(_("This address has an account. Sign in, then open this link again."))
        return email

    def user(self) -> User:
        """The account, not yet saved: hashing takes too long to do inside a write."""
        email = self.cleaned_data["email"]
        user = User.objects.filter(email=email).first() or User(email=email, confirmed=False)
        user.name, user.language = self.cleaned_data.get("name", user.name), get_language() or "en"
        if self.cleaned_data.get("time_zone") in zone_names():
            user.time_zone = self.cleaned_data["time_zone"]
        user.set_password(self.cleaned_data["password"])
        return user
