"""The whole path, with real processes."""

import json
import re
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pytest

from tests.support.services import wait_until
from tests.support.site import stop
from tests.support.studies import SYSTEM_FILES, pair_record, side_of

pytestmark = pytest.mark.processes


def test_annotators_who_always_prefer_one_report_yield_it_in_all_594_labels(site, shared):
    from pairmark.markdown import render_report

    site.run("study", "create", "real", "--preset", "quick")
    assert "Pairs added: 594" in site.run("import", "real", *SYSTEM_FILES)
    assert "Pairs added: 0" in site.run("import", "real", *SYSTEM_FILES)
    site.serve("--workers", 1)

    def work(caller):
        reply = caller.post("studies/real/next/")
        while shown := reply["assignment"]:
            assert not re.search("odr-|claude-3.7-sonnet", json.dumps(reply))
            choice = "left" if shown["left"]["html"] > shown["right"]["html"] else "right"
            reply = caller.post(f"assignments/{shown['id']}/vote/", {"choice": choice, "next": True})["next"]

    with ThreadPoolExecutor() as pool:
        list(pool.map(work, site.callers("real", 3)))

    labels = site.export("real", "gold")
    assert len(labels) == 594
    html = cache(lambda text: render_report(text).html)
    for label in labels:
        preferred = "a" if html(label["report_a"]) > html(label["report_b"]) else "b"
        assert (label["label"], label["counts"][preferred]) == (preferred, 3)
    agreement = json.loads(site.run("stats", "real", "--json"))["agreement"]["overall"]
    assert (agreement["fleiss_kappa"]["value"], agreement["krippendorff_alpha"]["value"]) == (1, 1)
    lefts = Counter(vote["pair_id"] for vote in site.export("real", "votes") if vote["shown_left"] == "a")
    assert len(lefts) == 594 and set(lefts.values()) == {1, 2}


def test_16_annotators_at_once_leave_exactly_3_votes_on_each_of_100_pairs(any_site):
    any_site.run("study", "create", "rush", "--preset", "quick")
    any_site.import_records("rush", map(pair_record, range(100)))
    any_site.serve()

    def work(caller):
        for _turn in range(2000):
            reply = caller.post("studies/rush/next/")
            if shown := reply["assignment"]:
                caller.post(f"assignments/{shown['id']}/vote/", {"choice": side_of(shown, "a")})
            elif reply["reason"] == "done":
                return
            else:
                time.sleep(0.2)

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(work, any_site.callers("rush", 16)))

    votes = any_site.export("rush", "votes")
    assert Counter(vote["pair_id"] for vote in votes) == {f"p{number}": 3 for number in range(100)}
    assert len({(vote["pair_id"], vote["annotator"]) for vote in votes if vote["counted"]}) == 300
    assert "locked" not in any_site.log and "Traceback" not in any_site.log


def test_a_killed_import_shows_nothing_and_the_next_one_is_whole(any_site):
    any_site.run("study", "create", "big", "--preset", "quick")
    path = any_site.folder / "big.jsonl"
    path.write_text("".join(json.dumps(pair_record(number)) + "\n" for number in range(9000)))
    importer = any_site.start("import", "big", path)
    wait_until(lambda: "Read 10%" in any_site.log)
    stop(importer, signal.SIGKILL)

    assert any_site.export("big", "pairs") == []
    assert "Pairs added: 9000" in any_site.run("import", "big", path)


def test_a_users_mistake_is_a_sentence(site):
    (site.folder / "bad.jsonl").write_text('{"query": "q", "report_a": "only one"}\n')
    site.run("study", "create", "s", "--preset", "quick")
    for args, words in [
        (["import", "s", site.folder / "bad.jsonl"], "bad.jsonl, line 1: report_b"),
        (["export", "absent"], "no study called"),
        (["study", "create", "t", "--set", "votes_per_pair=none"], "votes_per_pair"),
        (["export", "s", "-o", site.folder / "no" / "folder"], "No such file"),
        (["worker"], "REDIS_URL"),
    ]:
        done = site.attempt(*args)
        assert done.returncode and words in done.stderr and "Traceback" not in done.stderr


def test_the_demo_ignores_real_data_and_leaves_nothing(empty_site):
    empty_site.env |= {"DATABASE_URL": "postgresql://127.0.0.1:1/real", "TMPDIR": str(empty_site.folder)}
    stop(empty_site.serve(command="demo"))
    assert len(re.findall(r"/join/", empty_site.log)) == 4
    assert [path.name for path in empty_site.folder.iterdir()] == ["log"]


def test_a_slow_or_abandoned_download_holds_up_no_vote_and_shows_one_state(any_site):
    any_site.run("study", "create", "s", "--preset", "quick", "--set", "votes_per_pair=1")
    any_site.import_records("s", (pair_record(number, context=["x" * 100_000]) for number in range(400)))
    any_site.serve("--workers", 1)
    (voter,), readers = any_site.callers("s", 1), any_site.callers("s", 2, "owner")

    def vote(times):
        for _ in range(times):
            voter.post(f"assignments/{voter.post('studies/s/next/')['assignment']['id']}/vote/", {"choice": "left"})

    downloads = []
    for reader in readers:
        reader.connection.request("GET", "/api/v1/studies/s/export/pairs/", headers=reader.headers)
        downloads.append(reader.connection.getresponse())
        downloads[-1].readline()
    vote(20)
    downloads[0].close()
    readers[0].connection.close()
    assert [json.loads(line)["state"] for line in downloads[1]] == ["open"] * 399
    vote(20)
    assert len(any_site.export("s", "gold")) == 40
