"""100,000 pairs with 250,000 simulated votes: the cycle against a small study's, a crowd, and all else."""

import json
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from statistics import median, quantiles

from benchmarks import workload
from benchmarks.cycle import ballot, cycles, timed_command
from benchmarks.dashboards import voted_pairs
from benchmarks.timing import Owner
from dashboards.panels import SECTIONS
from tests.support.site import Site
from tests.support.standin import StandIn

VOTED, OPEN, AHEAD, SIZE = 83_334, 16_666, 10_000, 4000
PAGES = (
    ". work/ guidelines/ my-work/ my-work.csv stranded/ pairs/ pairs/?show=disputed pairs/?q=Query+77 "
    "pairs/?page=1500 pairs/{pair}/ gold/ team/ team/{member}/ team/work.csv pay/ rubrics/ import/ export/ generate/ "
    "judges/ judges/probes/ judges/training/ judges/{run}/ report/ settings/ settings/blinding/ settings/log/ "
    "settings/status/"
)
CALLS = (
    ". events/ members/ work-report/ batches/ pairs/ pairs/{pair}/ stranded/ notes/ rubrics/ rubric-run/ runs/ "
    "runs/{run}/ stages/ queries/ judges/{run}/differences/ progress/ stats/ report/"
)
COMMANDS = ["stats bench", "judge bench --dry-run", "generate bench --model default --dry-run", "release bench v1"]
COMMANDS += [f"export bench --format {name} -o {{}}/out" for name in ("gold", "votes", "dpo", "verdicts")]
COMMANDS += [
    "study set bench seed_rate=0.04",
    "study set bench votes_per_pair=5 --yes",
    "export bench --format key -o {}/out",  # It has next to no rows, and first does the recount.
    "backup {}/backup.zip",
    "study delete bench --confirm bench",
]


def build(site, voted, unvoted):
    site.run("study", "create", "bench", *workload.LOGIC, "--set", "rubric=general")
    site.import_records("bench", workload.pairs(100, SIZE, start=10**6, gold="a"))
    if voted:
        site.import_records("bench", voted_pairs(voted))
        site.import_records("bench", ({"query": f"Bare query {number}?"} for number in range(10_000)))
    if unvoted:
        site.import_records("bench", workload.pairs(unvoted, SIZE))
    site.python("from benchmarks.large_study import as_if_worked_on; as_if_worked_on('bench')")


def against(small, large):
    """In turns, so that the machine's moods fall on both."""
    times = [cycles(caller, 20) for _round in range(15) for caller in (small, large)]
    usual, here = (median(ms for each in times[at::2] for ms in each) for at in (0, 1))
    return {"median ms": here, "at 1,000 pairs": usual, "ratio": here / usual}


def crowd(site, count=500, seconds=60):
    """Each saves a draft every 5 s and votes once a minute, which is ten times as often as people do."""
    callers, began = site.callers("bench", count), time.monotonic()

    def work(number):
        caller, chance, times, revision = callers[number], random.Random(number), [], 0

        def timed(path, body=None):
            start = time.perf_counter()
            reply = caller.post(path, body)
            times.append((time.perf_counter() - start) * 1000)
            return reply

        time.sleep(chance.uniform(0, 15))
        shown = timed("studies/bench/next/")["assignment"]
        while time.sleep(chance.uniform(2, 8)) or time.monotonic() < began + 15 + seconds:
            if chance.random() < 1 / 12:
                shown, revision = (
                    timed(f"assignments/{shown['id']}/vote/", ballot(shown) | {"next": True})["next"]["assignment"],
                    0,
                )
            else:
                revision = timed(
                    f"assignments/{shown['id']}/draft/", {"reason": "So far. " * 30, "revision": revision}
                )["revision"]
        return times

    with ThreadPoolExecutor(count) as pool:
        times = [ms for each in pool.map(work, range(count)) for ms in each]
    return {
        "calls": len(times),
        "median ms": median(times),
        "p95 ms": quantiles(times, n=20)[-1],
        "worst ms": max(times),
    }


def everything(site):
    owner, api, pages = Owner(site, "bench"), "/api/v1/studies/bench/", "/studies/bench/"
    ids = {
        name: json.loads(owner.fetch(f"{api}{name}s/")[1])["results"][-1]["id"] for name in ("pair", "member", "run")
    }
    for root, paths in ((pages, [*PAGES.split(), *(f"statistics/{each}/" for each in SECTIONS)]), (api, CALLS.split())):
        yield f"ms at {root}", owner.slowest(root, paths, **ids)
    for command in COMMANDS:
        yield command.partition(" -o")[0], timed_command(site, *command.format(site.folder).split())


def run(*only):
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack, StandIn() as model:
        for (name, large), (_name, other) in zip(workload.databases(stack), workload.databases(stack), strict=True):
            if only and name not in only:
                continue
            with (
                Site(f"{folder}/{name}", **large | model.variables()) as site,
                Site(f"{folder}/small-{name}", **other | model.variables()) as small,
            ):
                build(site, VOTED, OPEN)
                build(small, 0, 1000)
                site.serve()
                small.serve()
                usual, (leader,) = small.callers("bench", 2), site.callers("bench", 1)
                yield f"{name}, cycle", against(usual[0], leader)
                cycles(leader, AHEAD)
                yield f"{name}, cycle {AHEAD:,} ahead", against(usual[1], leader)
                yield f"{name}, 500 annotators", crowd(site)
                yield from ((f"{name}, {case}", figures) for case, figures in everything(site))
