"""The `pairmark` command's parts. They import what they need only when they run, so that `--help` is quick.

A command that is about a study goes through `pairmark.client`, to a server or to this machine's own data.
"""

import os
from typing import TYPE_CHECKING

import click

from config.startup import load_rest_framework_alone, prepare
from pairmark.errors import UserError

if TYPE_CHECKING:
    from pairmark.client import Client, Study


def say(message: str) -> None:
    click.echo(message, err=True)


def _is_remote() -> bool:
    """An address without a token is refused by the client: a pipeline's missing secret must not mean "locally"."""
    return bool(os.environ.get("PAIRMARK_URL", "").strip())


def connect(time_zone: str = "UTC") -> Client:
    if _is_remote():
        from pairmark.client import Client

        return Client(progress=say, time_zone=time_zone)
    prepare()
    load_rest_framework_alone()
    from config.commands.local import LocalClient

    return LocalClient(say, time_zone)


def open_study(slug: str, time_zone: str = "UTC") -> Study:
    return connect(time_zone).study(slug)


def prepare_here() -> None:
    """For what only the operator can do."""
    if _is_remote():
        raise UserError("This command works only on the server's own machine. Run it there, without PAIRMARK_URL.")
    prepare()


def tell_of_reset(link: str | None) -> None:
    """For a command that had to secure an account before it gave the account more access."""
    if link:
        say("Its password, sessions and earlier tokens have ended. Send them this link to choose a new password:")
        say(link)


def key_values(given: tuple[str, ...]) -> dict[str, str]:
    values = {key.strip().lower(): value for key, _equals, value in (each.partition("=") for each in given)}
    if len(values) < len(set(given)):
        raise UserError("Each filter takes one value.")
    return values
