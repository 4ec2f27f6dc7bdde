"""Adding and removing webhooks, and queueing what they are sent."""

import base64
import re

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from pairmark import db
from pairmark.errors import UserError
from pairmark.sealing import key_for, seal_for
from pairmark.wire.webhooks import NewHook
from studies.events import Code
from studies.models import Event, Study
from studies.models.study import existing_studies
from webhooks.jobs import TYPES
from webhooks.models import Delivery, Hook
from webhooks.watching import begin_watching

LOCK = "webhooks"
MOST_HOOKS = 200
_ADDRESS = re.compile(
    r"https?://(?:[^\s/?#]*@)?(?P<host>(?:[\w.-]{1,253}|\[[\da-f:]+\])(?::\d{1,5})?)(?:[/?]\S*)?", re.I
)


def hooks_for(study: Study) -> QuerySet[Hook]:
    return Hook.objects.filter(Q(study=study) | Q(study=None)).order_by("pk")


def signing_key(hook: Hook) -> bytes:
    return key_for("webhook signature", hook.public_id)


def secret_of(hook: Hook) -> str:
    return f"whsec_{base64.b64encode(signing_key(hook)).decode()}"


def url_of(hook: Hook) -> str:
    return seal_for("webhook address", hook.public_id).decrypt(hook.sealed_url).decode()


def add_hook(wanted: NewHook) -> Hook:
    """For admins only, since the server will connect to the address."""
    if not (address := _ADDRESS.fullmatch(wanted.url.strip())):
        raise UserError(_("Give the server's address, beginning with https:// or http://."))
    studies = existing_studies().filter(slug=wanted.study) if wanted.study else existing_studies()
    if wanted.study and not studies:
        raise UserError(_("You are in no study called “%(slug)s”.") % {"slug": wanted.study[:60]})
    hook = Hook(
        study=studies[0] if wanted.study else None, host=address["host"], form=wanted.form, events=wanted.events
    )
    hook.sealed_url = seal_for("webhook address", hook.public_id).encrypt(address[0].encode()).decode()
    for study in studies:
        if not hooks_for(study).exists():
            begin_watching(study)
    with db.writing(LOCK):
        if Hook.objects.count() >= MOST_HOOKS:
            raise UserError(_("A server can have up to %(n)d webhooks.") % {"n": MOST_HOOKS})
        hook.save()
    return hook


def remove_hook(hook: Hook) -> None:
    with db.writing(LOCK):
        hook.delete()


def queue_deliveries(event: Event) -> None:
    kind = TYPES[Code(event.code)]
    about = {"study": event.study, "match_up_id": event.match_up_id, "detail": event.detail, "created_at": event.at}
    wanting = [hook for hook in hooks_for(event.study) if kind in (hook.events or [kind])]
    Delivery.objects.bulk_create(Delivery(hook=hook, type=kind, **about) for hook in wanting)


def queue_test(hook: Hook, study: Study | None = None) -> Delivery:
    with db.writing(LOCK):
        return hook.deliveries.get_or_create(type="test", study=study or hook.study, state=Delivery.State.WAITING)[0]


def try_again(deliveries: QuerySet[Delivery]) -> None:
    """Now, for those that wait or were given up."""
    with db.writing(LOCK):
        undelivered = deliveries.exclude(state=Delivery.State.DELIVERED).exclude(type="test")
        undelivered.update(state=Delivery.State.WAITING, due_at=timezone.now())
