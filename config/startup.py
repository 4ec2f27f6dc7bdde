"""What every command does first: load Django, and bring the database up to date."""

import os
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

from pairmark.errors import UserError


def choose_settings() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    # Idle BLAS threads would spin on the cores that serve annotators.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def load_rest_framework_alone() -> None:
    """It imports these if they are installed, for features that we do not use, at 17 MB and a tenth of a start."""
    optional = {"django.contrib.postgres", "yaml", "requests", "pygments"} - sys.modules.keys()
    sys.modules.update(dict.fromkeys(optional))  # type: ignore[arg-type]
    import rest_framework.compat  # noqa: F401

    for name in optional:
        del sys.modules[name]


def _copy_before_upgrade(live: sqlite3.Connection, folder: Path) -> None:
    """Through SQLite itself, because a copy of the file can lack committed rows."""
    folder.mkdir(exist_ok=True)
    partial = folder / "partial"
    partial.unlink(missing_ok=True)
    with closing(sqlite3.connect(partial)) as copy:
        live.backup(copy)
    kept = partial.replace(folder / time.strftime("before-upgrade-%Y%m%d-%H%M%S.sqlite3", time.gmtime()))
    print(f"Upgrading the database. The old one is kept as {kept}", file=sys.stderr)


def prepare() -> None:
    choose_settings()
    import django

    django.setup()
    from django.apps import apps
    from django.conf import settings
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    from config.schema import lay_out
    from pairmark import db

    # On PostgreSQL this connects outside the pool, which would wait for an absent server and then hide the reason.
    with db.exclusive("migrate"):
        executor = MigrationExecutor(connection)
        applied, graph = executor.loader.applied_migrations, executor.loader.graph
        if applied.keys() - graph.nodes.keys():
            raise UserError("This database was written by a newer version of Pairmark. Upgrade to use it.")
        if not applied:
            lay_out(apps, graph.nodes.keys())
        elif executor.migration_plan(graph.leaf_nodes()):
            if db.on_sqlite():
                _copy_before_upgrade(connection.connection, settings.DATA_DIR / "backups")
            call_command("migrate", verbosity=0, skip_checks=True)
