"""Votes go on whatever other clients, or the database's neighbours, do. Everything is on loopback."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.support import services
from tests.support.site import COMMAND
from tests.support.stalling import stalled_clients
from tests.support.studies import pair_record

pytestmark = pytest.mark.processes
PATIENCE = 20
"""Seconds. Against a hang, not a measure of speed."""


def begin(site, pairs=40, filler=0):
    site.run("study", "create", "s", "--preset", "quick", "--set", "votes_per_pair=1")
    site.import_records("s", [pair_record(n, metadata={"filler": "x" * filler}) for n in range(pairs)])
    (annotator,) = site.callers("s", 1)
    annotator.connection.timeout = PATIENCE
    return annotator


def vote(annotator, count=10):
    for _vote in range(count):
        shown = annotator.post("studies/s/next/")["assignment"]
        annotator.post(f"assignments/{shown['id']}/vote/", {"choice": "left"})


def test_votes_and_pages_go_on_beside_half_sent_forms_and_stalled_downloads(any_site):
    annotator, (owner,) = begin(any_site, filler=200_000), any_site.callers("s", 1, "owner")
    any_site.serve("--workers", 1)
    with stalled_clients(any_site, "s", owner):
        vote(annotator)
        assert len(owner.send("GET", "studies/s/export/gold/").splitlines()) == 10
        assert json.loads(owner.send("GET", "studies/s/"))["slug"] == "s"
        vote(annotator)
    assert "Traceback" not in any_site.log


def test_erasing_a_person_during_a_slow_export_holds_up_no_vote_and_is_finished_after_it(site):
    annotator = begin(site, filler=100_000)
    site.run("member", "add", "s", "planted-name@example.org", "--token")
    site.serve("--workers", 1)
    with subprocess.Popen(
        [COMMAND, "export", "s", "--format", "pairs"], env=site.env, stdout=subprocess.PIPE
    ) as export:
        export.stdout.read(1)
        subprocess.run(
            [COMMAND, "account", "erase", "planted-name@example.org", "--yes"],
            env=site.env,
            timeout=PATIENCE,
            check=True,
        )
        vote(annotator)
        export.stdout.read()
    files = list((site.folder / "data").glob("pairmark.sqlite3*"))
    services.wait_until(lambda: not any(b"planted-name" in file.read_bytes() for file in files))


def test_a_study_runs_behind_a_pooler_that_shares_sessions_between_transactions(site, postgres):
    services.need("PgBouncer", shutil.which("pgbouncer"))
    with services.PgBouncer(postgres.new_database()) as pooler:
        site.env["DATABASE_URL"] = pooler.url
        annotator = begin(site)
        site.serve()
        vote(annotator, 30)
        site.import_records("s", [{"pair_id": "p1", "annotator": "o3", "choice": "a"}], "verdicts.jsonl")
        site.run("release", "s", "v1")
        assert "Votes: 31" in site.run("backup", site.folder / "backup.zip")
        settings = site.python(
            "from pairmark import db; print({db.fetch('SHOW synchronous_commit')[0] for _ in range(9)})"
        )
        assert settings.strip() == "{('on',)}" and "Traceback" not in site.log


def test_an_old_sqlite_is_refused_at_the_start(site):
    code = "import sqlite3; sqlite3.sqlite_version_info = (3, 34, 1); from config.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "study", "list"], env=site.env, capture_output=True, text=True)
    assert "needs SQLite 3.37" in done.stderr and "Traceback" not in done.stderr
