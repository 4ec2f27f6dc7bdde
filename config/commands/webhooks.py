"""Webhooks. Against a server, these need an admin's token."""

import time
from typing import Any

import click

from config.commands import connect, say
from pairmark.errors import UserError, parsed

TEST_SECONDS = 60


@click.group()
def webhook() -> None:
    """Tell a pipeline or a chat what happens in studies."""


@webhook.command("add")
@click.argument("url")
@click.option("--study", metavar="SLUG", help="Default: every study.")
@click.option("--chat", is_flag=True, help="Send one line of text, as Slack takes it.")
@click.option("--event", "events", multiple=True, help="Such as match_up.ended. Repeatable. Default: all.")
def add(chat: bool, **given: Any) -> None:
    """Add one, and print the secret with which its receiver checks signatures."""
    from pairmark.wire.webhooks import HookOut, NewHook

    hook = connect().call(
        "POST", "webhooks/", HookOut, parsed(NewHook, given | {"form": "chat" if chat else "standard"})
    )
    click.echo(hook.secret)
    say(f"Added. Try it: pairmark webhook test {hook.id}")


@webhook.command("list")
def list_() -> None:
    """Print each one's id, host, study, form and events."""
    from pairmark.wire.webhooks import HookOut

    for each in connect().listed("webhooks/", HookOut):
        click.echo(f"{each.id}\t{each.host}\t{each.study or 'all'}\t{each.form}\t{','.join(each.events) or 'all'}")


@webhook.command()
@click.argument("hook", metavar="ID")
def test(hook: str) -> None:
    """Have the running server send a test. The exit code is 1 unless it is delivered."""
    from pairmark.client.calling import pauses
    from pairmark.wire.webhooks import DeliveryOut

    client, deadline = connect(), time.monotonic() + TEST_SECONDS
    delivery = client.call("POST", f"webhooks/{hook}/test/", DeliveryOut)
    for _turn in pauses(2):
        delivery = client.call("GET", f"webhooks/{hook}/deliveries/{delivery.id}/", DeliveryOut)
        if delivery.state != "waiting" or time.monotonic() > deadline:
            break
    if delivery.state != "delivered":
        raise UserError(delivery.outcome or "It has not been sent yet. Is the server running, with a worker?")
    click.echo(delivery.outcome)


@webhook.command()
@click.argument("hook", metavar="ID")
@click.option("--retry", is_flag=True, help="First have whatever waits or was given up sent again.")
def log(hook: str, retry: bool) -> None:
    """Print its deliveries of the last 30 days."""
    from pairmark.wire.webhooks import DeliveryOut

    client, path = connect(), f"webhooks/{hook}/deliveries/"
    if retry:
        client.send("POST", path)
    for each in client.listed(path, DeliveryOut):
        click.echo(f"{each.created_at:%Y-%m-%d %H:%M:%S}\t{each.type}\t{each.state}\t{each.attempts}\t{each.outcome}")


@webhook.command()
@click.argument("hook", metavar="ID")
def remove(hook: str) -> None:
    """Remove one, with its log."""
    connect().send("DELETE", f"webhooks/{hook}/")
    say("Removed.")


COMMANDS = [webhook]
