"""The fault tests at full length. A disk that really fills is a small tmpfs, which needs root."""

import os
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tests.support import faults
from tests.support.services import running_postgres
from tests.support.site import Site


@contextmanager
def small_disk():
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200m,mode=755", "tmpfs", folder], check=True)
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


def on_a_full_disk(database):
    with small_disk() as disk, tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        postgres = database == "PostgreSQL" and stack.enter_context(running_postgres(durable=True, within=disk))
        variables = {"PAIRMARK_DATA_DIR": str(disk / "data")} | (
            {"DATABASE_URL": postgres.new_database()} if postgres else {}
        )

        def fill(server):
            with suppress(OSError), (disk / "filler").open("wb", buffering=0) as file:
                while file.write(bytes(2**16)):
                    pass

        def empty(server):
            (disk / "filler").unlink()
            if postgres:
                postgres.start()  # It may have shut itself down.

        return faults.fill_disk(stack.enter_context(Site(folder, **variables)), fill, empty)


def run(kills=50):
    with tempfile.TemporaryDirectory() as folder:
        with Site(f"{folder}/sqlite") as site:
            yield f"SQLite, {kills} kills", faults.break_everything(site, int(kills), voters=16)
        with running_postgres(durable=True) as postgres, Site(f"{folder}/postgresql") as site:
            yield (
                f"PostgreSQL and Celery, {kills} kills",
                faults.break_everything(site, int(kills), postgres, voters=16),
            )
    for database in ("SQLite", "PostgreSQL") if os.geteuid() == 0 else ():
        yield f"{database}, full disk", on_a_full_disk(database)
