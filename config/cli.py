"""The `pairmark` command. Results go to standard output, everything else to standard error."""

import os
import sys
from collections.abc import Callable

import click

from config.commands import comparing, files, generate, judges, operating, say, studies, training, webhooks
from config.startup import prepare
from pairmark.errors import UserError, as_a_command


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="pairmark")
def cli() -> None:
    """Blind, rubric-guided comparison of long LLM reports by experts."""


def address_options(command: Callable[..., None]) -> Callable[..., None]:
    port = click.option("--port", type=click.IntRange(1, 65535), help="Default: 8000.")
    return click.option("--host", default="127.0.0.1", show_default=True)(port(command))


@cli.command()
@address_options
@click.option("--workers", type=click.IntRange(1, 64), default=2, show_default=True, help="Web processes.")
def serve(host: str, port: int | None, workers: int) -> None:
    """Serve the site. Without REDIS_URL, this also runs the background jobs."""
    from config import serving

    serving.serve(host, port or 8000, workers)


@cli.command()
@address_options
@click.option("--browser/--no-browser", default=True, help="Open the owner's link.")
def demo(host: str, port: int | None, browser: bool) -> None:
    """Serve a sample study from a temporary folder, with a sign-in link for each role."""
    from config import serving

    serving.serve_demo(host, port, browser)


def _prepare_for_celery() -> None:
    if not os.environ.get("REDIS_URL"):
        raise UserError("This needs REDIS_URL. Without it, `pairmark serve` runs the jobs itself.")
    os.environ.setdefault("PAIRMARK_LOG_LEVEL", "INFO")
    prepare()


@cli.command()
def scheduler() -> None:
    """Hand jobs to workers that run with --no-scheduler, and recover those that were lost."""
    _prepare_for_celery()
    from config.celery import start_schedule

    say("Pairmark scheduler started.")
    start_schedule(works=False, schedules=True).join()


@cli.command()
@click.option("--concurrency", type=click.IntRange(1, 512), default=64, show_default=True, help="Jobs at once.")
@click.option("--scheduler/--no-scheduler", "schedules", default=True, help="Whether it is its own scheduler.")
def worker(concurrency: int, schedules: bool) -> None:
    """Run background jobs as a Celery worker."""
    _prepare_for_celery()
    from config.celery import app, start_schedule

    start_schedule(works=True, schedules=schedules)
    say("Pairmark worker started.")
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel=WARNING"]
    app.start(["--quiet", "worker", "--pool=threads", f"--concurrency={concurrency}", *quiet])


for module in (studies, files, comparing, generate, judges, training, webhooks, operating):
    for command in module.COMMANDS:
        cli.add_command(command)


def main() -> None:
    try:
        with as_a_command():
            cli(prog_name="pairmark")
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
    except UnicodeDecodeError:
        sys.exit("Error: a file is not UTF-8 text. Save it as UTF-8.")
    except Exception as error:
        # Only now, because the server's supervisor never loads Django.
        from django.core.exceptions import ImproperlyConfigured
        from django.db.utils import OperationalError

        if isinstance(error, OperationalError):
            sys.exit(f"Error: the database cannot be used: {' '.join(str(error).split())}")
        if isinstance(error, ImproperlyConfigured):
            sys.exit(f"Error: {error}")
        raise
