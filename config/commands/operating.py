"""Looking after the server."""

import socket
import sys
from pathlib import Path

import click

from config.commands import prepare_here, say, tell_of_reset

_COUNTED = {
    "Studies": "studies.Study",
    "Accounts": "accounts.User",
    "Pairs": "studies.Pair",
    "Votes": "adjudication.Vote",
}


def _tell(counts: dict[str, int]) -> None:
    for name, table in _COUNTED.items():
        click.echo(f"{name}: {counts[table]}")


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Write everything to one file. People can go on voting."""
    prepare_here()
    from config.operations.backups import back_up

    _tell(back_up(file))
    say("Keep it private: it holds people's addresses and the server's secret.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Bring a backup back, into an empty SQLite or PostgreSQL database."""
    prepare_here()
    from config.operations import backups

    _tell(backups.restore(file))
    say("Restored. If a server is running, start it again.")


@click.command()
@click.option("--here", type=click.Choice(["worker", "scheduler"]), help="Check only that one runs on this machine.")
def status(here: str | None) -> None:
    """Check the database, the broker and the workers. The exit code is 1 if one is missing."""
    prepare_here()
    from config.operations.status import checks

    key = {"worker": "works", "scheduler": "schedules"}.get(here or "")
    found = [each for each in checks(socket.gethostname() if here else "") if key in (None, each.key)]
    for each in found:
        click.echo(f"{'ok' if each.ok else 'PROBLEM':<9}{each.name}: {each.detail}")
    sys.exit(not all(each.ok for each in found))


@click.group()
def account() -> None:
    """Reset or confirm an account, make an admin, or erase a person."""


@account.command()
@click.argument("email")
def reset(email: str) -> None:
    """End someone's password, sessions and tokens now, and print a link with which they choose a new password."""
    prepare_here()
    from pairmark.accounts.links import find_account, reset_account
    from pairmark.web import absolute

    click.echo(absolute(reset_account(find_account(email))))


@account.command()
@click.argument("email")
def confirm(email: str) -> None:
    """Vouch that an account which was made through an owner's link is in the right person's hands."""
    prepare_here()
    from pairmark.accounts.links import confirm_account, find_account

    confirm_account(find_account(email))
    say("Saved.")


@account.command()
@click.argument("email")
@click.option("--revoke", is_flag=True)
def admin(email: str, revoke: bool) -> None:
    """Make someone an admin, who owns every study and looks after accounts."""
    prepare_here()
    from config.operations.people import make_admin, revoke_admin
    from pairmark.accounts.links import find_account
    from pairmark.web import absolute

    user = find_account(email)
    if revoke:
        revoke_admin(user)
    else:
        tell_of_reset((path := make_admin(user)) and absolute(path))
    say("Saved.")


@account.command()
@click.argument("email")
@click.confirmation_option(prompt="Erase their account, address and name for good? Their votes stay.")
def erase(email: str) -> None:
    """Erase a person. Their votes stay, under their pseudonym."""
    prepare_here()
    from config.operations.people import erase_person

    erase_person(email)
    say("Erased.")


COMMANDS = [backup, restore, status, account]
