"""What a receiver is told. It is built from names and counts, and never from a report or a model's error."""

import html
import json

from django.urls import reverse

from comparisons.answers import answer_of
from pairmark.web import absolute
from pairmark.wire.comparing import sentence
from pairmark.wire.webhooks import Happening, WebhookBody
from studies.finishing import finished_state
from webhooks.models import Delivery, Hook

_LINES = {
    "match_up.ended": "{} has ended.",
    "match_up.reopened": "{} is collecting votes again.",
    "batch.published": "Imported: {}",
    "batch.finished": "The batch {} needs no more votes or rulings.",
    "run.failed": "A run has failed, or has paused itself: {}",
    "owner.needed": "{}",
    "test": "This is a test of the webhook.",
}


def _happening(delivery: Delivery) -> Happening:
    study, text, answer = delivery.study, _LINES[delivery.type].format(delivery.detail), None
    path = reverse("study", args=[study.slug]) if study else reverse("home")
    if study and (match_up := delivery.match_up):
        with finished_state(study):
            answer, path = answer_of(study, match_up), reverse("match-up", args=[study.slug, match_up.public_id])
        if delivery.type == "match_up.ended" and answer["state"] != "collecting":
            text = f"{sentence(answer)}."
    return Happening(study=study and study.slug, text=text, url=absolute(path), detail=delivery.detail, answer=answer)


def body_of(delivery: Delivery) -> str:
    happening = _happening(delivery)
    if delivery.hook.form == Hook.Form.STANDARD:
        return WebhookBody(type=delivery.type, timestamp=delivery.created_at, data=happening).model_dump_json()
    # In a chat, <…> and @… would call people, and […](…) would hide a link.
    line = html.escape(f"{happening.study or 'Pairmark'}: {happening.text}", quote=False)
    quiet = line.replace("@", "@\u2060").replace("](", "]\u2060(")
    return json.dumps({"text": f"{quiet} {happening.url}", "mrkdwn": False})
