"""The client and the commands against a real server."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import datasets
import pandas
import pytest
from PIL import Image

from pairmark.client import Client, Refused, UserError
from tests.support.receiver import Receiver
from tests.support.services import wait_until
from tests.support.site import Caller, Site
from tests.support.standin import StandIn
from tests.support.studies import pair_record

pytestmark = pytest.mark.processes


@pytest.fixture(scope="module")
def server(tmp_path_factory, migrated):
    with StandIn() as model, Site(tmp_path_factory.mktemp("server"), **model.variables()) as site:
        shutil.copytree(migrated, site.folder / "data")
        site.token = site.python(
            "from pairmark.accounts.models import User; from pairmark.accounts.tokens import issue_token\n"
            "print(issue_token(User.objects.create(email='admin@example.org', is_admin=True), 'test'))"
        ).strip()
        site.serve("--workers", 1)
        yield site
        assert "Traceback" not in site.log


@pytest.fixture
def client(server):
    return Client(server.url, server.token, progress=None)


@pytest.fixture
def afar(server, empty_site):
    """A machine that has only the address and a token."""
    empty_site.env |= {"PAIRMARK_URL": server.url, "PAIRMARK_TOKEN": server.token, "NO_PROXY": "127.0.0.1"}
    yield empty_site
    assert not (empty_site.folder / "data").exists()


def reports(word, count=30):
    return [{"query": f"What of topic {n}?", "report": f"{word} on {n}."} for n in range(count)]


def test_the_weekly_example_sends_reports_and_exits_by_the_answer_while_a_receiver_hangs(server, client, afar):
    example = re.search(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/pipelines.md").read_text(), re.S)[1]
    study = client.create_study("weekly", votes_per_pair=1)
    study.add(reports("Stale"), system="v12")
    (file := afar.folder / "new.json").write_text(json.dumps(reports("Fresh")))
    voter = Caller(server.port, study.invite("script@example.org", token={}).token)
    with Receiver() as hanging, Receiver() as receiver:
        hanging.awake.clear()
        client.send("POST", "webhooks/", {"url": hanging.url, "study": "weekly"})
        secret = afar.run("webhook", "add", receiver.url, "--study", "weekly").strip()
        command = [sys.executable, "-c", example, "v13", "v12", file]
        with subprocess.Popen(command, env=afar.env, stdout=subprocess.PIPE, text=True) as pipeline:
            wait_until(lambda: hanging.got, 60)
            while shown := voter.post("studies/weekly/next/")["assignment"]:
                side = "left" if "Fresh" in shown["left"]["html"] else "right"
                voter.post(f"assignments/{shown['id']}/vote/", {"choice": side, "reason": "Clearer."})
            assert pipeline.communicate(timeout=60)[0].startswith("v13 beats v12") and pipeline.returncode == 0
        wait_until(lambda: receiver.verified(secret, "match_up.ended"), 60)
        assert receiver.verified(secret, "match_up.ended")[0]["data"]["answer"]["winner"] == "v13"
        assert "Fresh" not in str(receiver.got)
        hanging.awake.set()
        wait_until(lambda: "match_up.ended" in [each["type"] for each in hanging.bodies()], 60)
    won, lost = (
        afar.attempt("compare", "weekly", *both, "--wait", "--require-win", "--markdown")
        for both in (("v13", "v12"), ("v12", "v13"))
    )
    assert (won.returncode, lost.returncode) == (0, 3) and "| v13 | 100%" in won.stdout and "| v12 | 0%" in lost.stdout


def test_commands_print_the_same_from_afar(server, afar):
    folder = afar.folder / "run7"
    (folder / "figures").mkdir(parents=True)
    for name in ("figures/图 1.png", "private.png"):
        Image.new("RGB", (200, 200), "red").save(folder / name)
    (folder / "results.jsonl").write_text(
        json.dumps({"id": 1, "query": "Why?", "report": "![](<figures/图 1.png>) So."})
    )
    (afar.folder / "docs").mkdir()
    (afar.folder / "docs" / "1.md").write_text("# Thus")
    votes = [pair_record(n, votes=[{"annotator": "r", "choice": "a"}]) for n in range(3)]
    (afar.folder / "pairs.jsonl").write_text("\n".join(map(json.dumps, [*votes, {"report_a": 1}])))
    files = [folder / "results.jsonl", afar.folder / "docs", afar.folder / "pairs.jsonl"]

    def session(site, slug):
        steps = [
            ("study", "create", slug, "--preset", "quick", "--set", "votes_per_pair=1"),
            ("import", slug, *files),
            ("import", slug, *files, "--rejects", afar.folder / f"{slug}.jsonl"),
            ("judge", slug),
            ("export", slug, "--format", "votes", "--filter", "system=planted-system-x"),
            ("stats", slug, "--filter", "topik=1"),
        ]
        done = [site.attempt(*step) for step in steps]
        printed = [
            (each.returncode, each.stdout.count("\n") if "export" in each.args else each.stdout) for each in done
        ]
        return printed, [each.stderr.replace(slug, "") for each in done if "judge" not in each.args]

    there = session(afar, "there")
    assert there == session(server, "hither") and [code for code, _output in there[0]] == [0, 1, 0, 0, 0, 1]
    assert (
        "Figures: 1" in there[0][2][1] and "Systems: docs, planted-system-x, planted-system-y, run7" in there[0][2][1]
    )
    assert (afar.folder / "there.jsonl").read_text() == (afar.folder / "hither.jsonl").read_text()
    assert afar.run("stats", "there") == server.run("stats", "there")
    assert "private" not in "".join(each.read_text() for each in (server.folder / "data").glob("uploads/*/names.json"))
    assert "only on the server's own machine" in afar.attempt("backup", afar.folder / "all.zip").stderr


def test_reports_come_from_a_list_a_data_frame_a_data_set_and_a_folder_of_many_files(client, tmp_path):
    study = client.create_study("sources", "quick")
    frame = pandas.DataFrame(reports("Framed", 3)).assign(topic=[None, "Law", pandas.NA]).set_index("query")
    study.add([each | {"id": n} for n, each in enumerate(reports("Listed \ud83d", 250))], system="org/listed")
    study.add(frame, system="framed", baseline="org/listed")
    study.add(datasets.Dataset.from_list(reports("Set", 2)), system="set", baseline="org/listed")
    for number in range(250):
        (tmp_path / f"{number}.md").write_text(f"Filed on {number}.")
    assert study.add(tmp_path, system="filed", baseline="org/listed").pairs == 250
    assert (study.add(frame, system="framed", baseline="org/listed").pairs, len(list(study.rows("pairs")))) == (0, 255)
    assert study.copy("second").info().systems == [] and list(study.labels()) == []
    with pytest.raises(UserError, match="name no system"):
        study.add(reports("Whose", 1))
    with pytest.raises(TimeoutError):
        study.wait("set", "org/listed", timeout=0)
    with pytest.raises(Refused, match="no study called “absent”"):
        client.study("absent").add(frame)
