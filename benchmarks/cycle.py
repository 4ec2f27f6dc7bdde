"""The annotator's cycle over HTTP, as the page makes it: one call that votes and returns the next pair.

Seeds, context-aware rubrics and nine verdicts a vote are on. The same run times the start, the import and the export.
"""

import json
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from statistics import median, quantiles

import orjson
import psutil

from benchmarks import workload
from tests.support.site import Site, stop


def megabytes(process):
    parent = psutil.Process(process.pid)
    return sum(each.memory_info().rss for each in [parent, *parent.children(recursive=True)]) / 2**20


def timed_command(site, *args):
    os.sync()  # Or writing out the files of the step before would be timed too.
    began, process, peak = time.perf_counter(), site.start(*args), 0
    watched = psutil.Process(process.pid)
    while process.poll() is None:
        peak = max(peak, watched.memory_info().rss)
        time.sleep(0.02)
    assert process.returncode == 0, site.log
    return {"seconds": time.perf_counter() - began, "peak MB": peak / 2**20}


def ballot(shown):
    choice = (
        "left"
        if shown["left"]["html"].partition("<")[2][:40] < shown["right"]["html"].partition("<")[2][:40]
        else "right"
    )
    return {
        "choice": choice,
        "dimensions": dict.fromkeys(shown["form"]["dimensions"], choice),
        "reason": "A simulated vote.",
    }


def cycles(caller, count, slug="bench"):
    shown, times = caller.post(f"studies/{slug}/next/")["assignment"], []
    for _ in range(count):
        began = time.perf_counter()
        reply = caller.send("POST", f"assignments/{shown['id']}/vote/", ballot(shown) | {"next": True})
        shown = orjson.loads(reply)["next"]["assignment"]
        times.append((time.perf_counter() - began) * 1000)
    return times


def load(callers, count):
    began = time.perf_counter()
    with ThreadPoolExecutor(len(callers)) as pool:
        times = [ms for each in pool.map(lambda caller: cycles(caller, count), callers) for ms in each]
    rate = len(times) / (time.perf_counter() - began)
    return {"cycles/s": rate, "median ms": median(times), "p95 ms": quantiles(times, n=20)[-1]}


def run(file=None):
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        with open(source := f"{folder}/pairs.jsonl", "w") as out:
            records = [workload.chosen(file), workload.pairs(100, start=10**6, gold="a")]
            out.writelines(json.dumps(record) + "\n" for part in records for record in part)
        for name, variables in workload.databases(stack):
            with Site(f"{folder}/{name}", **variables) as site:
                began, server = time.perf_counter(), site.serve()
                started = time.perf_counter() - began
                time.sleep(2)
                yield f"{name}, first start", {"seconds": started, "idle MB": megabytes(server)}
                site.run("study", "create", "bench", *workload.LOGIC)
                yield f"{name}, import", timed_command(site, "import", "bench", source)
                workload.add_rubrics(site, "bench", 1500)
                callers = site.callers("bench", 16)
                workload.wait_until_prepared(site)
                load(callers, 2)
                yield f"{name}, 1 annotator", load(callers[:1], 200)
                yield f"{name}, 16 annotators", load(callers, 150)
                stop(server)
                export = ["export", "bench", "--format", "pairs", "-o", f"{folder}/out.jsonl"]
                yield f"{name}, export", timed_command(site, *export)
