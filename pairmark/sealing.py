"""Encrypting what has to be read again and must not be readable in the database."""

import base64
from typing import TYPE_CHECKING

from django.utils.crypto import salted_hmac

if TYPE_CHECKING:
    from cryptography.fernet import Fernet


def key_for(purpose: str, subject: str) -> bytes:
    """32 bytes that follow from the server's secret, which is not in the database."""
    return salted_hmac(purpose, subject, algorithm="sha256").digest()


def seal_for(purpose: str, subject: str) -> Fernet:
    from cryptography.fernet import Fernet

    return Fernet(base64.urlsafe_b64encode(key_for(purpose, subject)))
