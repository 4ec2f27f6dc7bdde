"""Webhooks, for admins."""

from django.shortcuts import get_object_or_404

from pairmark.accounts.models import User
from pairmark.wire.base import Page
from pairmark.wire.webhooks import DeliveryOut, HookOut, NewHook
from studies.endpoints import Paging, call, paged
from studies.tokens import refuse_if_limited
from webhooks import hooks
from webhooks.models import Hook


def _find(public_id: str) -> Hook:
    return get_object_or_404(Hook, public_id=public_id)


def _shown(hook: Hook, secret: str | None = None) -> HookOut:
    study = hook.study.slug if hook.study else None
    return HookOut(id=hook.public_id, host=hook.host, study=study, form=hook.form, events=hook.events, secret=secret)


@call("get", Paging, for_admins=True)
def list_webhooks(user: User, paging: Paging) -> Page[HookOut]:
    """List webhooks"""
    return paged(Hook.objects.select_related("study"), paging, _shown)


@call("post", NewHook, status=201, costly=True, for_admins=True)
def add_webhook(user: User, wanted: NewHook) -> HookOut:
    """Add a webhook"""
    refuse_if_limited(user)
    return _shown(hook := hooks.add_hook(wanted), hooks.secret_of(hook))


@call("delete", for_admins=True)
def remove_webhook(user: User, public_id: str) -> None:
    """Remove a webhook, with what it has not been sent yet"""
    hooks.remove_hook(_find(public_id))


@call("get", Paging, for_admins=True)
def list_deliveries(user: User, paging: Paging, public_id: str) -> Page[DeliveryOut]:
    """Read its log, of the last 30 days"""
    return paged(_find(public_id).deliveries.all(), paging, DeliveryOut.model_validate)


@call("get", for_admins=True)
def get_delivery(user: User, public_id: str, key: str) -> DeliveryOut:
    """See how one delivery stands"""
    return DeliveryOut.model_validate(get_object_or_404(_find(public_id).deliveries, public_id=key))


@call("post", status=202, costly=True, for_admins=True)
def test_webhook(user: User, public_id: str) -> DeliveryOut:
    """Send it a test, which is tried once"""
    return DeliveryOut.model_validate(hooks.queue_test(_find(public_id)))


@call("post", costly=True, for_admins=True)
def retry_deliveries(user: User, public_id: str) -> None:
    """Send now whatever waits or was given up"""
    hooks.try_again(_find(public_id).deliveries.all())
