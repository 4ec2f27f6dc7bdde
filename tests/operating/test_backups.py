import json
import sqlite3
import zipfile

import pytest

from tests.support import faults
from tests.support.site import Caller
from tests.support.studies import pair_record
from tests.support.warm import WarmSite

pytestmark = pytest.mark.processes
EVERYTHING = """
import hashlib, json; from config.operations.backups import _tables, apps
written = lambda model: json.dumps(list(model.objects.order_by('pk').values()), default=str, sort_keys=True)
tables = {model._meta.label: written(model) for model in _tables(apps)}
print(json.dumps({name: text != '[]' and hashlib.md5(text.encode()).hexdigest() for name, text in tables.items()}))
"""


def test_everything_survives_from_sqlite_to_postgresql_and_back(site, postgres):
    site.python("from config.demo.building import build_demo; build_demo()")
    site.run("release", "demo", "v1")
    (site.folder / "data" / "models.toml").write_text("# Mine.")
    before, file = json.loads(site.python(EVERYTHING)), site.folder / "backup.zip"
    assert sum(map(bool, before.values())) > 22
    site.run("backup", file)
    assert file.stat().st_mode & 0o077 == 0
    for name, variables in (("team", {"DATABASE_URL": postgres.new_database()}), ("laptop", {})):
        with WarmSite(site.folder / name, **variables) as other:
            assert "Studies: 2" in other.run("restore", file)
            assert json.loads(other.python(EVERYTHING)) == before
            for kept in ("secret", "models.toml"):
                assert (other.folder / "data" / kept).read_text() == (site.folder / "data" / kept).read_text()
            assert other.run("release", "demo", "v1", "-o", other.folder / "v1.zip") == site.run(
                "release", "demo", "v1"
            )
            other.run("backup", file)
            assert "Pairs added: 1" in other.import_records("demo", [pair_record(1)]), "New rows get new ids."


def test_a_backup_made_while_people_vote_is_one_state_that_they_can_go_on_from(any_site):
    faults.begin(any_site, 1500)
    any_site.serve("--workers", 1)
    with faults.Crowd(any_site, "votes") as crowd:
        crowd.goes_on()
        earlier = {mark for *_rest, mark in list(crowd.acknowledged)}
        any_site.run("backup", file := any_site.folder / "backup.zip")
        crowd.goes_on()
    with WarmSite(any_site.folder / "restored") as other:
        other.run("restore", file)
        votes, pairs = other.export("votes", "votes"), other.export("votes", "pairs")
        assert earlier <= {vote["reason"] for vote in votes} and len(votes) < len(crowd.acknowledged)
        assert sum(sum(pair["counts"].values()) for pair in pairs) == len(votes) and not crowd.outages
        other.serve("--workers", 1)
        caller = Caller(other.port, crowd.callers[0].headers["Authorization"].split()[1])
        caller.post(f"assignments/{caller.post('studies/votes/next/')['assignment']['id']}/vote/", {"choice": "left"})


def test_a_bad_backup_or_a_used_database_is_refused_and_nothing_changes(site):
    site.run("study", "create", "s", "--preset", "quick")
    site.import_records("s", map(pair_record, range(300)))
    site.run("backup", good := site.folder / "good.zip")
    assert "has accounts or studies" in site.attempt("restore", good).stderr
    assert "is not a backup" in site.attempt("backup", site.folder / "records.jsonl").stderr
    with zipfile.ZipFile(good) as archive:
        data, at = bytearray(good.read_bytes()), archive.getinfo("tables/studies.Tally.jsonl").header_offset + 500
    data[at : at + 8] = bytes(8)
    (site.folder / "damaged.zip").write_bytes(data)
    with WarmSite(site.folder / "new") as other:
        assert "database is empty" in other.attempt("backup", good).stderr
        for name in ("damaged.zip", "records.jsonl"):
            assert "Nothing was restored" in other.attempt("restore", site.folder / name).stderr
        assert "Pairs: 300" in other.run("restore", good)


def test_an_upgrade_copies_sqlite_first_and_an_older_backup_is_migrated(site):
    site.run("study", "create", "s", "--preset", "quick")
    site.import_records("s", [pair_record(1)])
    site.python(
        "from django.core.management import call_command; from config.operations import backups; import pathlib\n"
        "call_command('migrate', 'candidates', 'zero'); tables = backups._tables\n"
        "backups._tables = lambda apps: [m for m in tables(apps) if m._meta.app_label != 'candidates']\n"
        f"backups.back_up(pathlib.Path(r'{site.folder}') / 'old.zip')"
    )
    assert "The old one is kept as" in site.attempt("export", "s").stderr
    (copy,) = (site.folder / "data" / "backups").iterdir()
    with sqlite3.connect(copy) as old:
        counts = "SELECT (SELECT count(*) FROM studies_pair), count(*) FROM django_migrations WHERE app = 'candidates'"
        assert old.execute(counts).fetchone() == (1, 0)
    with WarmSite(site.folder / "new") as other:
        other.run("restore", site.folder / "old.zip")
        assert "Upgrading" not in other.attempt("export", "s").stderr and len(other.export("s", "pairs")) == 1
        later = "INSERT INTO django_migrations VALUES (999, 'studies', '9999_x', '')"
        other.python(f"from pairmark import db; db.execute({later!r})")
        assert "newer version" in other.attempt("export", "s").stderr
