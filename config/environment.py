"""What the settings take from the machine: the data folder, the secret, the database and the public address."""

import os
import secrets
import sqlite3
import zlib
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock

from pairmark.folders import data_folder

OLDEST_SQLITE = (3, 37)
"""Django needs it, and would say so only in a traceback."""


def data_dir() -> Path:
    folder = data_folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def secret(folder: Path) -> str:
    if given := os.environ.get("PAIRMARK_SECRET_KEY"):
        return given
    path = folder / "secret"
    with FileLock(folder / "secret.lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()


def database(folder: Path) -> dict[str, object]:
    url = os.environ.get("DATABASE_URL")
    if not url:
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise ImproperlyConfigured(
                f"Pairmark needs SQLite 3.37 or later, and this Python has {sqlite3.sqlite_version}. "
                "Use a newer Python, or set DATABASE_URL to use PostgreSQL."
            )
        return {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": folder / "pairmark.sqlite3",
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 60,
                # FULL syncs the log at each commit, so an acknowledged vote survives a power cut.
                # secure_delete overwrites what is erased.
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
            },
        }
    if not url.startswith(("postgres://", "postgresql://")):
        raise ImproperlyConfigured("DATABASE_URL must look like postgresql://user:password@host/name.")
    config: dict[str, Any] = dict(dj_database_url.parse(url))
    # The pool's waits between tries double until it gives up, so it gives up soon and the next request starts afresh.
    pool = {"min_size": 1, "max_size": 16, "timeout": 10, "reconnect_timeout": 3}
    options = {"pool": pool, "connect_timeout": 5, "prepare_threshold": 5}
    config["OPTIONS"] = options | config.get("OPTIONS", {})
    config["DISABLE_SERVER_SIDE_CURSORS"] = True  # They outlive their transaction, which a pooler does not allow.
    return config


def public_url() -> SplitResult | None:
    given = os.environ.get("PAIRMARK_PUBLIC_URL", "").strip().rstrip("/")
    if not given:
        return None
    url = urlsplit(given)
    if url.scheme not in ("http", "https") or not url.hostname:
        raise ImproperlyConfigured("PAIRMARK_PUBLIC_URL must be a full address, such as https://labels.example.org.")
    return url


def fingerprint(folder: Path) -> str:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return f"{zlib.crc32(b''.join(path.read_bytes() for path in files)):08x}"


def mail() -> dict[str, object]:
    """Django's mail settings, from an address such as smtp://user:password@host:587."""
    given = os.environ.get("PAIRMARK_EMAIL_URL", "").strip()
    if not given:
        return {}
    url, sender = urlsplit(given), os.environ.get("PAIRMARK_EMAIL_FROM", "")
    ports = {"smtp": 587, "smtps": 465, "smtp+plain": 25}
    if url.scheme not in ports or not url.hostname or "@" not in sender:
        raise ImproperlyConfigured(
            "Mail needs PAIRMARK_EMAIL_URL, such as smtp://user:password@host:587, and PAIRMARK_EMAIL_FROM."
        )
    options = {
        "host": url.hostname,
        "port": url.port or ports[url.scheme],
        "username": unquote(url.username or ""),
        "password": unquote(url.password or ""),
        "use_tls": url.scheme == "smtp",
        "use_ssl": url.scheme == "smtps",
        "timeout": 10,
    }
    return {"MAILERS": {"default": {"OPTIONS": options}}, "DEFAULT_FROM_EMAIL": sender}


def oidc() -> dict[str, object] | None:
    """The provider, as allauth describes one."""
    issuer, client, key = (
        os.environ.get(f"PAIRMARK_OIDC_{name}", "") for name in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET")
    )
    if not (issuer or client):
        return None
    if not (issuer.startswith(("https://", "http://")) and client):
        raise ImproperlyConfigured(
            "Single sign-on needs PAIRMARK_OIDC_ISSUER, a full address, and PAIRMARK_OIDC_CLIENT_ID."
        )
    trusted = os.environ.get("PAIRMARK_OIDC_TRUST_EMAIL") == "1"
    return {
        "provider_id": "sso",
        "name": os.environ.get("PAIRMARK_OIDC_NAME") or urlsplit(issuer).hostname,
        "client_id": client,
        "secret": key,
        "settings": {"server_url": issuer.rstrip("/"), "oauth_pkce_enabled": True, "verified_email": trusted},
    }


def whole_number(name: str, default: int) -> int:
    if not (given := os.environ.get(name, "").strip() or str(default)).isdecimal():
        raise ImproperlyConfigured(f"{name} must be a whole number.")
    return int(given)
