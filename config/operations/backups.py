"""Everything in one zip file that either database can read back.

It holds `manifest.json`, a JSON Lines file of rows for each table, and the data folder's files. The manifest names the
migrations that the rows were written under, so a later version restores them under those and then migrates.
"""

import os
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import IO, Any

import orjson
from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import IntegrityError, connection, models
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from config.schema import lay_out
from exchange.storing.draft import refresh_statistics
from pairmark import db, rows
from pairmark.accounts.models import User
from pairmark.errors import UserError
from pairmark.llm import added
from studies.models import Study

FORMAT = 1
MANIFEST = "manifest.json"
MODEL_FILES = ("models.toml", added.FILE)
"""Without the keys, which stay in the data folder."""
FILES = ("secret", *MODEL_FILES, "releases/*.zip", "uploads/*/*", "attachments/*/*")
PAGE = 200
CHUNK_BYTES = 4_000_000


def _tables(registry: Any) -> list[Any]:
    """Django fills the others by itself, and Pairmark does not use them."""
    return [
        model
        for model in registry.get_models()
        if model._meta.app_label not in ("auth", "contenttypes") and model._meta.label != "jobs.Worker"
    ]


def _pages(model: Any, columns: list[str]) -> Iterator[list[Any]]:
    ordered, key = model._base_manager.order_by("pk").values_list(*columns), columns.index(model._meta.pk.attname)
    page = list(ordered[:PAGE])
    while page:
        yield page
        page = list(ordered.filter(pk__gt=page[-1][key])[:PAGE])


def _is_backup(path: Path) -> bool:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return MANIFEST in archive.namelist()
    return False


def _in_use() -> bool:
    return User.objects.exists() or Study.objects.exists()


def _write_archive(file: IO[bytes]) -> dict[str, int]:
    counts: dict[str, int] = {}
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with db.snapshot():
            applied, tables = sorted(MigrationExecutor(connection).loader.applied_migrations), {}
            for model in _tables(apps):
                label, columns = model._meta.label, [field.attname for field in model._meta.concrete_fields]
                tables[label], counts[label] = columns, 0
                with archive.open(f"tables/{label}.jsonl", "w", force_zip64=True) as entry:
                    for page in _pages(model, columns):
                        entry.write(b"".join(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in page))
                        counts[label] += len(page)
        # After the rows, so that every file which they name is there.
        for found in (each for pattern in FILES for each in settings.DATA_DIR.glob(pattern)):
            with suppress(FileNotFoundError):
                archive.write(found, f"files/{found.relative_to(settings.DATA_DIR).as_posix()}")
        manifest = {
            "format": FORMAT,
            "made_at": timezone.now(),
            "migrations": applied,
            "tables": tables,
            "rows": counts,
        }
        archive.writestr(MANIFEST, orjson.dumps(manifest))
    return counts


def back_up(path: Path) -> dict[str, int]:
    """One consistent state, while people vote. The file appears whole or not at all. Returns each table's rows."""
    if not path.parent.is_dir():
        raise UserError(f"There is no folder called {path.parent}.")
    if path.exists() and path.stat().st_size and not _is_backup(path):
        raise UserError(f"{path} exists and is not a backup. Choose another name.")
    if path.exists() and path.stat().st_size and not _in_use():
        raise UserError(
            f"This database is empty, so {path} is left as it is. Check PAIRMARK_DATA_DIR and DATABASE_URL."
        )
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        with (partial := Path(scratch) / "zip").open("wb") as file:
            partial.chmod(0o600)
            counts = _write_archive(file)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    return counts


def restore(path: Path) -> dict[str, int]:
    """Into an empty database, all at once or not at all."""
    if _in_use():
        raise UserError(
            "This database has accounts or studies. Restore into a new PAIRMARK_DATA_DIR or an empty DATABASE_URL."
        )
    try:
        with (
            zipfile.ZipFile(path) as archive,
            db.exclusive("migrate"),
            tempfile.TemporaryDirectory(dir=settings.DATA_DIR) as scratch,
        ):
            manifest = orjson.loads(archive.read(MANIFEST))
            archive.extractall(scratch, [name for name in archive.namelist() if name.startswith("files/")])
            try:
                _load(archive, manifest, _schema_of(manifest), Path(scratch) / "files")
            finally:
                executor = MigrationExecutor(connection)
                if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                    call_command("migrate", verbosity=0, skip_checks=True)
    except zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError, IntegrityError:
        raise UserError(f"{path} is not a Pairmark backup, or is damaged. Nothing was restored.") from None
    return manifest["rows"]


def _schema_of(manifest: dict[str, Any]) -> Any:
    """Takes the empty database back to the backup's migrations, and returns the models as they were then."""
    executor, applied = MigrationExecutor(connection), {(app, name) for app, name in manifest["migrations"]}
    known = executor.loader.graph.nodes.keys()
    if manifest["format"] > FORMAT or applied - known:
        raise UserError("This backup is from a newer version of Pairmark. Upgrade, and restore it again.")
    if applied == known:
        return apps
    lay_out(then := executor.loader.project_state(list(applied)).apps, applied, in_place_of=apps)
    return then


def _load(archive: zipfile.ZipFile, manifest: dict[str, Any], registry: Any, files: Path) -> None:
    tables = _tables(registry)
    with db.writing("restore"):
        for model in tables:
            db.execute(f"DELETE FROM {model._meta.db_table}")
        for model in tables:
            columns, chunk, size = manifest["tables"][model._meta.label], [], 0
            times = [field.attname for field in model._meta.concrete_fields if isinstance(field, models.DateTimeField)]
            with archive.open(f"tables/{model._meta.label}.jsonl") as entry:
                for line in entry:
                    row = dict(zip(columns, orjson.loads(line), strict=True))
                    chunk.append(row | {name: row[name] and datetime.fromisoformat(row[name]) for name in times})
                    if (size := size + len(line) + 1000) > CHUNK_BYTES:
                        rows.insert_whole(model, chunk)
                        chunk, size = [], 0
            rows.insert_whole(model, chunk)
        for statement in connection.ops.sequence_reset_sql(no_style(), tables):
            db.execute(statement)
        connection.check_constraints()
        for found in (each for pattern in FILES for each in files.glob(pattern)):
            target = settings.DATA_DIR / found.relative_to(files)
            if not (target.name in MODEL_FILES and target.exists()):  # This machine's models may be elsewhere.
                target.parent.mkdir(parents=True, exist_ok=True)
                found.replace(target).chmod(0o600)
    refresh_statistics()
