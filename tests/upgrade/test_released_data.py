"""What a released version stored opens whole, on both databases, and work goes on.

`a3aa5e9/` holds a data folder and a backup that this commit made, with a row in every table; the exports that it gave
for the study "sample"; and the test accounts' keys. Its reports are samples and its votes are simulated.
"""

import hashlib
import json
import sqlite3
import urllib.request
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from studies.events import Code
from tests.support.site import Caller, Site
from tests.support.studies import side_of

RELEASE = Path(__file__).parent / "a3aa5e9"
KEYS = json.loads((RELEASE / "keys.json").read_text())
MENDED = {
    "annotation.StandingChange": ["pass_mark"],
    "rubrics.Rubric": ["content"],
    "studies.Member": ["pseudonym"],
}
"""The columns that an upgrade may change, each for a fault that the changelog names."""


MOVED = {"llm.Reply": "llm.Call", "rubrics.Prompt": "studies.Prompt"}
RENAMED = {
    "jobs.Job": {"lane": "channel"},
    "studies.Event": {"kind": "code"},
    "studies.Pair": {"shapes": "measures"},
    "studies.Report": {"shape": "measures"},
}


def as_stored_today(table, row):
    row = {RENAMED.get(table, {}).get(column, column): value for column, value in row.items()}
    if table == "studies.Event":
        row["code"] = {str(code.label): code.value for code in Code}.get(row["code"], Code.RUN_STARTED.value)
    if table == "jobs.Run":
        del row["spent"]  # It follows from the tokens.
        tokens = [row.pop("tokens_in"), row.pop("tokens_out")]
        row["tokens"] = {row["model"]: tokens} if any(tokens) else {}
    if table == "jobs.Job":
        del row["reserved"]  # A call in flight is in the ledger now.
    if table == "jobs.Job" and row["kind"] == "rubric-trial":
        del row["payload"]  # It has gained its subject.
    return {column: value for column, value in row.items() if column not in MENDED.get(table, ())}


def lines_of(archive, name):
    return [json.loads(line) for line in archive.read(name).splitlines()]


def tables_in(backup):
    with zipfile.ZipFile(backup) as archive:
        return {
            table: [dict(zip(columns, row, strict=True)) for row in lines_of(archive, f"tables/{table}.jsonl")]
            for table, columns in json.loads(archive.read("manifest.json"))["tables"].items()
        }


def files_in(backup):
    with zipfile.ZipFile(backup) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name.startswith("files/")}


def open_folder(site):
    with zipfile.ZipFile(RELEASE / "data.zip") as archive:
        archive.extractall(site.folder / "data")


@pytest.fixture(params=["folder", "backup", "backup into postgresql"])
def upgraded(request, empty_site):
    if request.param == "folder":
        open_folder(empty_site)
        return empty_site
    if request.param.endswith("postgresql"):
        empty_site.env["DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
    empty_site.run("restore", RELEASE / "backup.zip")
    return empty_site


def check_rows_and_files(site):
    site.run("backup", site.folder / "now.zip")
    then, now = tables_in(RELEASE / "backup.zip"), tables_in(site.folder / "now.zip")
    for table, rows in then.items():
        expected = [as_stored_today(table, row) for row in rows]
        kept = now[MOVED.get(table, table)]
        assert [row for row in expected if not any(row.items() <= each.items() for each in kept)] == [], table
    assert files_in(site.folder / "now.zip") == files_in(RELEASE / "backup.zip")


SCHEMA = """
from django.db import connection
with connection.cursor() as cursor:
    look = connection.introspection
    for table in sorted(name for name in look.table_names(cursor) if not name.startswith("auth_")):  # Unused.
        columns = look.get_table_description(cursor, table)
        print(table, sorted((each.name, each.type_code, each.null_ok) for each in columns))
        kinds = ("columns", "primary_key", "unique", "foreign_key", "check", "index")
        print(sorted({str([each[kind] for kind in kinds]) for each in look.get_constraints(cursor, table).values()}))
    if connection.vendor == "sqlite":  # It uses a partial index only if the condition is spelt as in the query.
        cursor.execute("SELECT sql FROM sqlite_master WHERE sql LIKE '% WHERE %' AND tbl_name NOT LIKE 'account%'")
        print(*sorted(cursor.fetchall()), sep="\\n")
"""


def check_schema_is_that_of_a_new_database(site, request):
    variables = (
        {"DATABASE_URL": request.getfixturevalue("postgres").new_database()} if "DATABASE_URL" in site.env else {}
    )
    with Site(site.folder / "new", **variables) as new:
        assert site.python(SCHEMA).splitlines() == new.python(SCHEMA).splitlines()


def check_exports(owner):
    with zipfile.ZipFile(RELEASE / "exports.zip") as archive:
        for name in archive.namelist():
            exported = owner.send("GET", f"studies/sample/export/{name.removesuffix('.jsonl')}/").splitlines()
            for then, now in zip(lines_of(archive, name), map(json.loads, exported), strict=True):
                assert {field: now[field] for field in then} == then
    (release,) = json.loads(owner.send("GET", "studies/sample/releases/"))["results"]
    assert hashlib.sha256(owner.send("GET", "studies/sample/releases/v1/")).hexdigest() == release["sha256"]


def check_pages(site):
    def opened(path):
        return urllib.request.urlopen(urllib.request.Request(site.url + path, headers={"Cookie": KEYS["cookie"]}))

    for page in ("", "stranded/", "pairs/", "rubrics/", "team/", "judges/", "report/", "settings/log/", "import/"):
        for slug in ("sample", "written", "faulty"):
            assert opened(f"/studies/{slug}/{page}").url.endswith(f"/{slug}/{page}")
    assert b"Create account" in opened(KEYS["invitation"]).read()


def check_work_goes_on(owner, ann, judge):
    shown = ann.post("studies/sample/next/")["assignment"]
    assert (shown["draft"]["choice"], shown["draft"]["reason"]) == ("left", "A simulated draft.")
    ballot = {"choice": side_of(shown, "b"), "dimensions": dict.fromkeys(shown["form"]["dimensions"], "left")}
    assert ann.post(f"assignments/{shown['id']}/vote/", ballot | {"reason": "Later.", "next": True})["next"][
        "assignment"
    ]
    last = json.loads(owner.send("GET", "studies/sample/export/votes/").splitlines()[-1])
    assert (last["choice"], last["reason"], last["counted"]) == ("b", "Later.", True)

    shown = judge.post("studies/sample/next/", {"lane": "ruling"})["assignment"]
    assert shown["draft"]["reason"] == "A simulated draft of a ruling."
    labels = owner.send("GET", "studies/sample/export/gold/").count(b"\n")
    judge.post(f"assignments/{shown['id']}/ruling/", {"choice": "left", "reason": "Later."})
    assert owner.send("GET", "studies/sample/export/gold/").count(b"\n") == labels + 1


def check_what_was_stored_wrong_is_mended(owner, eve):
    def exported(name):
        return [json.loads(line) for line in owner.send("GET", f"studies/faulty/export/{name}/").splitlines()]

    first = exported("pairs")[0]
    assert (first["counts"], first["label"]) == ({"a": 0, "b": 1, "tie": 0}, None)
    assert first["rubric"]["dimensions"][0]["question"] == "Is Report A as clear as Report B?"
    assert "llamas@" not in str(exported("votes"))
    assert eve.post("studies/faulty/next/")["assignment"], "She was admitted under the rules of the time."


@pytest.mark.processes
def test_released_data_opens_whole_and_work_goes_on(upgraded, request):
    check_rows_and_files(upgraded)
    check_schema_is_that_of_a_new_database(upgraded, request)
    upgraded.serve("--workers", 1)
    callers = {name: Caller(upgraded.port, token) for name, token in KEYS["tokens"].items()}
    check_exports(callers["owner"])
    check_what_was_stored_wrong_is_mended(callers["owner"], callers["eve"])
    check_pages(upgraded)
    check_work_goes_on(callers["owner"], callers["ann"], callers["judge"])
    assert "Traceback" not in upgraded.log


def test_the_released_data_uses_every_table():
    assert all(tables_in(RELEASE / "backup.zip").values())


def test_no_released_migration_was_edited():
    for line in (RELEASE / "migrations.sha256").read_text().splitlines():
        digest, path = line.split()
        assert hashlib.sha256((RELEASE.parents[2] / path).read_bytes()).hexdigest() == digest, path


@pytest.mark.processes
def test_jobs_that_were_left_unfinished_are_still_about_the_same_things(site):
    open_folder(site)
    with closing(sqlite3.connect(site.folder / "data" / "pairmark.sqlite3")) as database, database:
        left = database.execute("UPDATE jobs_job SET state = 'failed' WHERE run_id IS NOT NULL").rowcount
    said = site.python(
        "from pairmark.jobs.models import Job; from studies.models.study import study_of\n"
        "from studies.runs.plans import plan_of\n"
        "for job in Job.objects.filter(state='failed', run__isnull=False):\n"
        " plan = plan_of(job.run, study_of(job.scope)); subject = plan.subject_of(job)\n"
        " print(job.kind, plan.key(subject) == job.key, bool(plan.describe(subject)))"
    ).splitlines()
    assert len(said) == left and all(line.endswith("True True") for line in said)
    assert {"rubric", "judge", "writer"} <= {line.split()[0] for line in said}
