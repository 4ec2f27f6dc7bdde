"""Studies, their members and their statistics."""

import sys
from zoneinfo import available_timezones

import click

from config.commands import key_values, load_study, say, tell_of_reset
from config.startup import prepare
from pairmark.errors import UserError


def _known_zone(name: str) -> str:
    if name not in available_timezones():
        raise UserError(f"There is no time zone called “{name}”. Write it as in Europe/Paris.")
    return name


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
    prepare()
    from pairmark.llm import catalog
    from studies.creation import create_study
    from studies.protocol import parse_settings

    models = catalog.configured()
    created = create_study(slug, preset.lower(), parse_settings(settings), name)
    say(f"Created “{slug}”. Next: pairmark import {slug} FILE...")
    if created.protocol.needs_model and not models:
        say(f"Its rubrics need a model, and none is configured here. {catalog.how_to_configure()}")
        say(f"Or use the general rubric: pairmark study set {slug} rubric=general")


@study.command("copy")
@click.argument("source")
@click.argument("slug")
@click.option("--name", default="")
@click.option("--gold/--no-gold", default=True, help="With its gold pairs and their rubrics.")
@click.option("--team/--no-team", default=True, help="With its people.")
def study_copy(source: str, slug: str, name: str, gold: bool, team: bool) -> None:
    """Create a study with another's protocol, guidelines, prompts, gold and team."""
    found = load_study(source, when_archived=True)
    from exchange.copying import Wanted, copy_study

    copied = copy_study(found, None, Wanted(slug=slug, name=name, gold=gold, team=team))
    for each in copied.invitations:
        click.echo(f"{each.email}\t{each.link}")
    say(f"Created “{slug}”. Next: pairmark import {slug} FILE...")


@study.command("set")
@click.argument("slug")
@click.argument("settings", nargs=-1, required=True, metavar="KEY=VALUE...")
@click.option("--yes", is_flag=True, help="Go ahead even if existing labels would change or reopen.")
def study_set(slug: str, settings: tuple[str, ...], yes: bool) -> None:
    """Change a study's protocol."""
    found = load_study(slug)
    from annotation.rebuilding import change_protocol, preview_change
    from studies.finishing import catch_up
    from studies.protocol import parse_settings

    changes = parse_settings(settings)
    effect = preview_change(found, found.protocol.changed(changes))
    say(", ".join(f"{name}: {count}" for name, count in effect.facts()))
    if effect.alters_labels and not yes:
        raise UserError("Nothing was changed, because this would alter existing labels. Repeat with --yes to go ahead.")
    change_protocol(found, None, changes)
    catch_up(found)
    say("Saved.")


@study.command("list")
def study_list() -> None:
    """Print each study's short name, status and name."""
    prepare()
    from studies.models.study import existing_studies

    for each in existing_studies().order_by("slug"):
        click.echo(f"{each.slug}\t{each.status}\t{each.name}")


@study.command("status")
@click.argument("slug")
@click.argument("status", type=click.Choice(["open", "paused", "archived"], False))
def study_status(slug: str, status: str) -> None:
    """Pause, archive or reopen a study."""
    found = load_study(slug, when_archived=True)
    from studies.lifecycle import set_status

    set_status(found, None, status)
    say("Saved.")


@study.command("delete")
@click.argument("slug")
@click.option("--confirm", prompt="This deletes its votes for good. Type its short name", metavar="SLUG")
def study_delete(slug: str, confirm: str) -> None:
    """Delete a study with all its reports, votes and releases."""
    found = load_study(slug, when_archived=True)
    from config.operations.removal import deletion_job, request_deletion

    deletion_job(job := request_deletion(found, confirm))
    job.delete()
    say("Deleted.")


@click.group()
def member() -> None:
    """Add people to a study."""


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
def member_add(slug: str, email: str, role: str, languages: tuple[str], topics: tuple[str], token: bool) -> None:
    """Print an invitation link for someone."""
    found = load_study(slug)
    from pairmark.accounts.tokens import issue_token
    from pairmark.web import absolute
    from studies import membership
    from studies.languages import languages_named

    # Both first, so that a misspelt language adds nobody, and an account is secured before it gains anything.
    codes = languages_named(found, languages)
    if token:
        tell_of_reset(email, membership.secure_newcomer(found, email))
    added = membership.add_member(found, email, role) if role else membership.welcome(found, email, "annotator")
    if languages or topics:
        membership.set_scope(added, codes, topics, added.quota)
    if token:
        click.echo(issue_token(membership.admit_directly(added), "command line"))
    else:
        click.echo(link := absolute(membership.invite(added, by=None)))
        if membership.mail_invitations([(added, link)]):
            say("It was also sent to them by mail.")


@click.command()
@click.argument("slug")
@click.option("--json", "as_json", is_flag=True)
@click.option(
    "--filter", "filters", multiple=True, metavar="KEY=VALUE", help="Such as topic=Health or since=2027-01-31."
)
@click.option("--time-zone", default="UTC", show_default=True, help="Where a day begins, such as Asia/Shanghai.")
def stats(slug: str, as_json: bool, filters: tuple[str, ...], time_zone: str) -> None:
    """Print agreement, annotators, bias, the leaderboard and the judges' scorecard."""
    found = load_study(slug, when_archived=True)
    import orjson
    from django.utils import timezone

    from dashboards.figures import compute_figures
    from dashboards.filters import Filters
    from dashboards.panels import all_panels
    from dashboards.panels.text import as_text

    with timezone.override(_known_zone(time_zone)):
        figures = compute_figures(found, Filters.parse(key_values(filters, list(Filters.model_fields))))
    click.echo(orjson.dumps(figures, option=orjson.OPT_INDENT_2) if as_json else as_text(all_panels(found, figures)))


@click.command()
@click.argument("slugs", nargs=-1, required=True, metavar="SLUG...")
@click.option("--since", help="The first day, as 2027-01-01.")
@click.option("--until", help="The last day.")
@click.option("--time-zone", default="UTC", show_default=True, help="Where a day begins, such as Asia/Shanghai.")
def pay(slugs: tuple[str, ...], since: str | None, until: str | None, time_zone: str) -> None:
    """Print what each person has earned in these studies, as CSV."""
    studies = [load_study(slug, when_archived=True) for slug in slugs]
    from django.utils import timezone

    from annotation.work_report import Period
    from pairmark.errors import parsed
    from pairmark.spreadsheets import write_csv
    from people.pay import pay_rows, payroll

    with timezone.override(_known_zone(time_zone)):
        found = payroll(studies, parsed(Period, {"since": since, "until": until}))
    for each in found.without_rates:
        say(f"“{each.slug}” has no rates, so its work is counted but not paid. Set them on its Pay page.")
    write_csv(sys.stdout, pay_rows(found.people))


COMMANDS = [study, member, stats, pay]
