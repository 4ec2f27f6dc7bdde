"""Comparisons of three sizes, through every interface. The systems are equal, so match-ups run long."""

import json
import random
import re
import tempfile
import time
from contextlib import ExitStack
from datetime import datetime
from functools import partial
from statistics import mean, median

import requests

from benchmarks import workload
from benchmarks.cycle import cycles, timed_command
from benchmarks.timing import Owner
from pairmark.client import Client
from tests.support.receiver import Receiver
from tests.support.services import wait_until
from tests.support.site import Site

# Systems, queries, the margin, and how many votes are cast.
SIZES = {"small": (5, 100, 0.1, 400), "wide": (10, 2000, 0.1, 1600), "deep": (2, 20_000, 0.03, 1100)}
PAGES = (
    ". match-ups/ match-ups/{match_up}/ match-ups/new/?system=s0 reasons/ paper/ names/ import/ stranded/ pairs/ "
    "pairs/?system=s0&against=s1&outcome=won sources/ generate/ recruit/ pay/ team/ settings/ settings/blinding/ "
    "settings/webhooks/ export/"
)
CALLS = "match-ups/ match-ups/{match_up}/ comparison/?x=s0&y=s1 opponents/?system=s0 reasons/ pay/ methods/ paper/"
COMMANDS = [
    "match-up list bench",
    "match-up add bench s0 s1 --dry-run",
    "paper bench -o {}/paper.zip",
    "pay bench",
    "study copy bench copy",
    "import bench {}/next.jsonl",
    "rename system bench s1 renamed",
    "undo bench",
]


def reports(systems, queries):
    """The simulated voter goes by the titles, which are random."""
    chance = random.Random(0)
    for system in systems:
        for query in range(queries):
            text = workload.report(chance.getrandbits(48), 2000)
            yield {"query": f"Query {query}?", "topic": f"t{query % 20}", "system": f"s{system}", "report": text}


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def arrivals(site):
    """Milliseconds for each of 20 recruits to open the link, take a place and reach their first page."""
    link = site.python(
        "from studies.creation import find_study; from tests.support.studies import open_link\n"
        "print(open_link(find_study('bench'), places=20))"
    ).strip()

    def arrive(number):
        with requests.Session() as browser:
            address = f"{site.url}{link}?PROLIFIC_PID={number:024x}"
            token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get(address).text)[1]
            assert "/studies/bench/" in browser.post(address, {"csrfmiddlewaretoken": token}).url

    return [1000 * seconds(partial(arrive, number)) for number in range(20)]


def notice(site, receiver):
    """Seconds from the publishing of a batch until the webhook has it."""
    (file := site.folder / "one.jsonl").write_text(json.dumps({"query": "One more?"}))
    importing = site.start("import", "bench", file)
    (event,) = wait_until(lambda: [each for each in receiver.bodies() if each["type"] == "batch.published"])
    delay = time.time() - datetime.fromisoformat(event["timestamp"]).timestamp()
    importing.wait()
    return delay


def measure(site, receiver, systems, queries, margin, votes):
    site.run("study", "create", "bench", "--preset", "compare", *workload.LOGIC, "--set", f"margin={margin}")
    for name, some in (("first", range(systems)), ("next", [systems])):
        with open(f"{site.folder}/{name}.jsonl", "w") as file:
            file.writelines(json.dumps(each) + "\n" for each in reports(some, queries))
    yield "import", timed_command(site, "import", "bench", f"{site.folder}/first.jsonl")
    site.run("webhook", "add", receiver.url)
    site.serve()
    times = cycles(site.callers("bench", 1)[0], votes)
    yield "cycle ms", {"first 200": mean(times[:200]), "last 200": mean(times[-200:]), "worst": max(times[1:])}

    owner, api = Owner(site, "bench"), "/api/v1/studies/bench/"
    match_up = json.loads(owner.fetch(f"{api}comparison/?x=s0&y=s1")[1])["id"]
    yield "pages, ms", owner.slowest("/studies/bench/", PAGES.split(), match_up=match_up)
    yield "API, ms", owner.slowest(api, CALLS.split(), match_up=match_up)
    study = Client(site.url, site.callers("bench", 1, "owner")[0].token).study("bench")
    calls = {"comparison": lambda: study.comparison("s0", "s1"), "statistics": study.statistics}
    calls["votes"] = lambda: list(study.rows("votes"))
    yield "client, ms", {name: 1000 * seconds(call) for name, call in calls.items()}
    yield "others", {"a recruit's entry, ms": median(arrivals(site)), "a webhook, s": notice(site, receiver)}
    took = {each: timed_command(site, *each.format(site.folder).split())["seconds"] for each in COMMANDS}
    yield "commands, s", {command.partition(" bench")[0]: each for command, each in took.items()}


def run(*only):
    """`only` names a database, and then sizes."""
    with tempfile.TemporaryDirectory() as folder:
        for size in only[1:] or SIZES:
            with ExitStack() as stack:
                for name, variables in workload.databases(stack):
                    if name in (only[:1] or [name]):
                        with Site(f"{folder}/{name}-{size}", **variables) as site, Receiver() as receiver:
                            for case, figures in measure(site, receiver, *SIZES[size]):
                                yield f"{name}, {size}, {case}", figures
