"""API tokens."""

import secrets
from datetime import datetime

from django.utils.translation import gettext as _
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request

from pairmark import ids, limits, rows
from pairmark.accounts.models import Token, User
from pairmark.errors import Forbidden


def issue_token(
    user: User, name: str, scope: str = "", read_only: bool = False, expires_at: datetime | None = None
) -> str:
    secret = f"pm_{secrets.token_hex(24)}"
    user.tokens.create(
        name=name, secret_hash=ids.digest(secret), scope=scope, read_only=read_only, expires_at=expires_at
    )
    return secret


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, None] | None:
        scheme, _space, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        token = rows.find(Token, along="user", secret_hash=ids.digest(secret.strip()))
        if token is None or not token.user.is_active:
            # Only failures are counted, so that nobody can lock a working token out.
            limits.BAD_SECRETS.spend(request.META["REMOTE_ADDR"])
            raise AuthenticationFailed(_("This token is unknown or was revoked."))
        if token.has_expired:
            raise AuthenticationFailed(_("This token has expired."))
        if token.read_only and request.method not in SAFE_METHODS:
            raise Forbidden(_("This token can only read."))
        token.user.token = token
        return token.user, None

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"
