"""Studies, their members and their statistics."""

import sys
from typing import Any

import click

from config.commands import connect, key_values, open_study, say, tell_of_reset
from pairmark.errors import UserError

time_zone_option = click.option(
    "--time-zone", default="UTC", show_default=True, help="Where a day begins, such as Asia/Shanghai."
)


@click.group()
def study() -> None:
    """Create a study, change its protocol, or end it."""


@study.command("create")
@click.argument("slug")
@click.option("--preset", default="logic", show_default=True, help="compare, logic, preference or quick.")
@click.option("--name", default="")
@click.option("--set", "settings", multiple=True, metavar="KEY=VALUE")
def study_create(slug: str, preset: str, name: str, settings: tuple[str, ...]) -> None:
    """Create a study from a preset."""
    from pairmark.wire.studies import NewStudy, StudyInfo

    wanted = NewStudy(slug=slug, name=name, preset=preset.lower(), settings=list(settings))
    created = connect().call("POST", "studies/", StudyInfo, wanted)
    say(f"Created “{slug}”. Next: pairmark import {slug} FILE...")
    if created.lacks_model:
        say(f"Its rubrics need a model, and none is configured. {created.lacks_model}")
        say(f"Or use the general rubric: pairmark study set {slug} rubric=general")


@study.command("copy")
@click.argument("source")
@click.argument("slug")
@click.option("--name", default="")
@click.option("--gold/--no-gold", default=True, help="With its gold pairs and their rubrics.")
@click.option("--team/--no-team", default=True, help="With its people.")
def study_copy(source: str, **wanted: Any) -> None:
    """Create a study with another's protocol, guidelines, prompts, gold and team."""
    from pairmark.wire.studies import CopyOut, Wanted

    copied = open_study(source).call("POST", "copies/", CopyOut, Wanted(**wanted))
    for each in copied.invitations:
        click.echo(f"{each.email}\t{each.link}")
    say(f"Created “{copied.slug}”. Next: pairmark import {copied.slug} FILE...")


@study.command("set")
@click.argument("slug")
@click.argument("settings", nargs=-1, required=True, metavar="KEY=VALUE...")
@click.option("--yes", is_flag=True, help="Go ahead even if existing labels would change or reopen.")
def study_set(slug: str, settings: tuple[str, ...], yes: bool) -> None:
    """Change a study's protocol."""
    from pairmark.wire.studies import ProtocolChange, ProtocolEffect

    effect = open_study(slug).call(
        "PATCH", "protocol/", ProtocolEffect, ProtocolChange(settings=list(settings), confirm=yes)
    )
    say(", ".join(f"{name}: {count}" for name, count in effect.facts.items()))
    if not effect.saved:
        raise UserError("Nothing was changed, because this would alter existing labels. Repeat with --yes to go ahead.")
    say("Saved.")


@study.command("list")
def study_list() -> None:
    """Print each study's short name, status and name."""
    for each in sorted(connect().studies(), key=lambda each: each.slug):
        click.echo(f"{each.slug}\t{each.status}\t{each.name}")


@study.command("status")
@click.argument("slug")
@click.argument("status", type=click.Choice(["open", "paused", "archived"], False))
def study_status(slug: str, status: str) -> None:
    """Pause, archive or reopen a study."""
    open_study(slug).send("PUT", "status/", {"status": status})
    say("Saved.")


@study.command("delete")
@click.argument("slug")
@click.option("--confirm", prompt="This deletes its votes for good. Type its short name", metavar="SLUG")
def study_delete(slug: str, confirm: str) -> None:
    """Delete a study with all its reports, votes and releases."""
    open_study(slug).delete(confirm)
    say("Deleted.")


@click.group()
def member() -> None:
    """Add people to a study, or list them."""


@member.command("add")
@click.argument("slug")
@click.argument("email")
@click.option(
    "--role",
    type=click.Choice(["annotator", "adjudicator", "viewer", "owner"], False),
    help="Default: as it is, or annotator.",
)
@click.option("--language", "languages", multiple=True, help="Serve them only these languages.")
@click.option("--topic", "topics", multiple=True, help="Serve them only these topics.")
@click.option("--token", is_flag=True, help="Print an API token in place of an invitation link.")
@click.option("--one-study", is_flag=True, help="The token opens only this study.")
@click.option("--read-only", is_flag=True, help="The token only reads.")
@click.option("--days", type=click.IntRange(1, 3650), help="The token ends after so many.")
def member_add(
    slug: str,
    email: str,
    role: str | None,
    token: bool,
    one_study: bool,
    read_only: bool,
    days: int | None,
    **scope: Any,
) -> None:
    """Print an invitation link for someone."""
    if (one_study or read_only or days) and not token:
        raise UserError("--one-study, --read-only and --days go with --token.")
    limits = {"study": slug if one_study else None, "read_only": read_only, "days": days} if token else None
    added = open_study(slug).invite(email, role or "annotator", change_role=bool(role), token=limits, **scope)
    tell_of_reset(added.reset_link)
    if way_in := added.token or added.link:
        click.echo(way_in)
    else:
        say(f"They have joined already, and need no link. Their role: {added.role}.")
    if added.mailed:
        say("It was also sent to them by mail.")


@member.command("list")
@click.argument("slug")
def member_list(slug: str) -> None:
    """Print each member's address or id, role, standing and number of votes."""
    from pairmark.wire.studies import MemberOut

    for each in open_study(slug).listed("members/", MemberOut):
        standing = "removed" if each.removed else each.standing
        click.echo(f"{each.vendor_id or each.email}\t{each.role}\t{standing}\t{each.done}")


@click.command()
@click.argument("slug")
@click.option("--json", "as_json", is_flag=True)
@click.option(
    "--filter", "filters", multiple=True, metavar="KEY=VALUE", help="Such as topic=Health or since=2027-01-31."
)
@time_zone_option
def stats(slug: str, as_json: bool, filters: tuple[str, ...], time_zone: str) -> None:
    """Print agreement, annotators, bias, the leaderboard and the judges' scorecard."""
    import orjson

    from pairmark.wire.base import Words

    found, given = open_study(slug, time_zone), key_values(filters)
    if as_json:
        click.echo(orjson.dumps(found.send("GET", "stats/", given), option=orjson.OPT_INDENT_2))
    else:
        click.echo(found.call("GET", "stats/text/", Words, given).text)


@click.command()
@click.argument("slugs", nargs=-1, required=True, metavar="SLUG...")
@click.option("--since", help="The first day, as 2027-01-01.")
@click.option("--until", help="The last day.")
@time_zone_option
def pay(slugs: tuple[str, ...], since: str | None, until: str | None, time_zone: str) -> None:
    """Print what each person has earned in these studies, as CSV."""
    given = {"also": ",".join(slugs[1:]), "since": since, "until": until}
    with open_study(slugs[0], time_zone).download("pay/table/", **{k: v for k, v in given.items() if v}) as table:
        sys.stdout.write(b"".join(table.blocks).decode("utf-8-sig"))
        for note in table.notes:
            say(note)


COMMANDS = [study, member, stats, pay]
