"""Mail, where the operator has configured a server. Everything works without it."""

import logging
from collections.abc import Iterable

from django.conf import settings
from django.core.mail import EmailMessage, mailers
from django.template.loader import render_to_string

from pairmark.logs import cause_of

log = logging.getLogger(__name__)


def send(template: str, letters: Iterable[tuple[str, dict[str, object]]]) -> set[str]:
    """Each letter is a recipient and a context. The template's first line is the subject. Returns who was reached."""
    reached: set[str] = set()
    if not (settings.MAIL and (letters := list(letters))):
        return reached
    try:
        with mailers.default as mailer:
            for recipient, context in letters:
                subject, _newline, body = render_to_string(f"mail/{template}.txt", context).strip().partition("\n\n")
                try:
                    mailer.send_messages([EmailMessage(" ".join(subject.split()), body, to=[recipient])])
                except OSError as error:
                    log.warning("mail refused", extra={"facts": {"error": cause_of(error)}})
                else:
                    reached.add(recipient)
    except OSError as error:
        log.warning("mail server unusable", extra={"facts": {"error": cause_of(error)}})
    return reached
