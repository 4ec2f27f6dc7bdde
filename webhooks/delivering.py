"""One attempt at one delivery, signed as the Standard Webhooks specification says."""

import base64
import hmac
import random
import time
from datetime import timedelta
from functools import cache
from typing import NamedTuple

import httpx2
from cryptography.fernet import InvalidToken
from django.conf import settings
from django.urls import set_script_prefix
from django.utils import timezone

from pairmark import db
from pairmark.jobs.models import Job
from webhooks.hooks import LOCK, signing_key, url_of
from webhooks.messages import body_of
from webhooks.models import Delivery

State = Delivery.State
TIMEOUT = 15
PAUSES = (5, 30, 120, 300, 600, 1800, *[3600] * 4, *[6 * 3600] * 12)
"""Seconds after each failed attempt. They add up to a little over three days."""
LONGEST_ASKED = 6 * 3600


class Attempt(NamedTuple):
    outcome: str
    status: int = 0
    asked_wait: int = 0


@cache
def _client() -> httpx2.Client:
    return httpx2.Client(timeout=TIMEOUT, limits=httpx2.Limits(max_connections=None))


def _headers(delivery: Delivery) -> dict[str, str]:
    name, now = f"msg_{delivery.public_id}", str(int(time.time()))
    signature = hmac.digest(signing_key(delivery.hook), f"{name}.{now}.{delivery.body}".encode(), "sha256")
    return {
        "Content-Type": "application/json",
        "User-Agent": "Pairmark",
        "webhook-id": name,
        "webhook-timestamp": now,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }


def _post(delivery: Delivery) -> Attempt:
    """The reply's body is never read, and no redirect is followed. An error's own words could hold the address."""
    try:
        url, body = url_of(delivery.hook), delivery.body.encode()
        with _client().stream("POST", url, content=body, headers=_headers(delivery)) as reply:
            asked = reply.headers.get("Retry-After", "")
    except InvalidToken:
        return Attempt("The server's secret has changed. Add the webhook again.")
    except httpx2.TimeoutException:
        return Attempt(f"No answer within {TIMEOUT} s")
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        return Attempt("Its certificate was refused" if "CERTIFICATE" in str(error) else "It could not be reached")
    outcome = f"{reply.status_code} {httpx2.codes.get_reason_phrase(reply.status_code)}"
    wait = min(int(asked), LONGEST_ASKED) if asked.isdecimal() and len(asked) < 10 else 0
    return Attempt(outcome + (", and redirects are not followed" if reply.is_redirect else ""), reply.status_code, wait)


def attempt(delivery: Delivery) -> None:
    same = Delivery.objects.filter(pk=delivery.pk)
    if not delivery.body:
        delivery.body = body_of(delivery)
        with db.writing(LOCK):
            same.update(body=delivery.body)
    made, state, due_at = _post(delivery), State.FAILED, None
    if 200 <= made.status < 300:
        state = State.DELIVERED
    elif delivery.attempts < len(PAUSES) and delivery.type != "test" and made.status != 410:
        pause = max(made.asked_wait, PAUSES[delivery.attempts] * random.uniform(1, 1.1))
        state, due_at = State.WAITING, timezone.now() + timedelta(seconds=pause)
    with db.writing(LOCK):
        same.update(state=state, due_at=due_at, attempts=delivery.attempts + 1, outcome=made.outcome)
        if state == State.DELIVERED:  # The receiver is back, so the others need not sit out their pauses.
            delivery.hook.deliveries.filter(state=State.WAITING, attempts__gt=0).update(due_at=timezone.now())


def deliver_job(job: Job) -> None:
    set_script_prefix(settings.FORCE_SCRIPT_NAME or "/")
    if delivery := Delivery.objects.filter(pk=int(job.key), state=State.WAITING).first():
        attempt(delivery)
