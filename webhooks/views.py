"""An admin's list of webhooks, and an owner's view of those that hear about their study."""

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from pairmark import limits
from pairmark.accounts.views import admin_of
from pairmark.editing import TextField
from pairmark.errors import UserError, parsed
from pairmark.forms import is_repeat, posted, show_once, take_secret
from pairmark.jobs.queue import worker_alive
from pairmark.wire.webhooks import EVENT_TYPES, NewHook
from studies.access import OWNERS, action_for, page_for
from studies.events import Code
from studies.models import Member, Study
from studies.models.study import existing_studies
from webhooks import hooks
from webhooks.models import Delivery, Hook

LOG_LINES = 10


class HookForm(forms.Form):
    url = TextField(label=_("Address"), max_length=2000, widget=forms.TextInput({"autocomplete": "off"}))
    study = forms.ChoiceField(
        label=_("Study"),
        required=False,
        choices=lambda: [("", _("All")), *existing_studies().order_by("name").values_list("slug", "name")],
    )
    form = forms.ChoiceField(
        label=_("What it is sent"), choices=Hook.Form, initial="standard", widget=forms.RadioSelect
    )
    events = forms.MultipleChoiceField(
        label=_("Events"),
        choices=[(each, Code(each).label) for each in EVENT_TYPES],
        initial=EVENT_TYPES,
        widget=forms.CheckboxSelectMultiple,
    )


def _log_of(hook: Hook, study: Study | None) -> QuerySet[Delivery]:
    return hook.deliveries.filter(study=study) if study else hook.deliveries.all()


def _cards(found: QuerySet[Hook], study: Study | None = None) -> dict[str, object]:
    cards = [
        {
            "hook": hook,
            "events": [Code(each).label for each in hook.events],
            "log": _log_of(hook, study).select_related("study").defer("body").order_by("-pk")[:LOG_LINES],
            "undelivered": _log_of(hook, study).exclude(state=Delivery.State.DELIVERED).exclude(type="test").count(),
        }
        for hook in found.select_related("study")
    ]
    is_moving = Delivery.objects.filter(hook__in=found, state=Delivery.State.WAITING).exists()
    return {"cards": cards, "is_moving": is_moving, "worker_alive": worker_alive()}


@sensitive_post_parameters("url")
def webhooks_page(request: HttpRequest) -> HttpResponse:
    admin, form = admin_of(request), HookForm(request.POST or None)
    if form.is_valid():
        try:
            if is_repeat(request):
                return redirect("webhooks")
            hook = hooks.add_hook(parsed(NewHook, form.cleaned_data))
        except UserError as error:
            form.add_error("url", str(error))
        else:
            messages.success(request, _("Saved."))
            return show_once(request, reverse("webhooks"), hook.form == Hook.Form.STANDARD and hooks.secret_of(hook))
    context = _cards(Hook.objects.order_by("pk")) | {"form": form, "secret": take_secret(request)}
    with timezone.override(admin.time_zone):
        return render(request, "webhooks/server.html", context)


def _act(hook: Hook, action: str, study: Study | None = None) -> None:
    if action == "test":
        hooks.queue_test(hook, study)
    elif action == "retry":
        hooks.try_again(_log_of(hook, study))


@require_POST
def steer_hook(request: HttpRequest, public_id: str) -> HttpResponse:
    admin_of(request)
    if hook := Hook.objects.filter(public_id=public_id).first():
        _act(hook, action := posted(request, "action"))
        if action == "remove":
            hooks.remove_hook(hook)
    return redirect("webhooks")


@page_for(OWNERS)
def study_page(request: HttpRequest, member: Member) -> HttpResponse:
    return render(request, "webhooks/study.html", _cards(hooks.hooks_for(member.study), member.study))


@action_for(OWNERS)
def steer_own_hook(request: HttpRequest, member: Member, public_id: str) -> HttpResponse:
    limits.COSTLY_CALLS.spend(member.user_id)
    _act(get_object_or_404(hooks.hooks_for(member.study), public_id=public_id), posted(request, "action"), member.study)
    return redirect("study-webhooks", member.study.slug)
