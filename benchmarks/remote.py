"""Import and export by command, against a server on this machine and on a data folder directly."""

import json
import tempfile
import time
from statistics import median

from benchmarks import workload
from tests.support.site import Site

SIZES = ((100, 20_000), (2000, 100_000), (100_000, 2000))
"""Pairs, and characters in a report."""
_SETTLE = (
    "import time; from pairmark.jobs.models import Job\nwhile Job.objects.filter(finished_at=None): time.sleep(0.2)"
)
"""So that the jobs which follow an import run beside neither export."""


def seconds(site, *args):
    started = time.perf_counter()
    site.run(*args)
    return time.perf_counter() - started


def run(rounds=3):
    for pairs, size in SIZES:
        with tempfile.TemporaryDirectory() as folder, Site(f"{folder}/here") as here, Site(f"{folder}/afar") as afar:
            with open(source := f"{folder}/pairs.jsonl", "w") as file:
                file.writelines(json.dumps(record) + "\n" for record in workload.pairs(pairs, size))
            here.run("study", "create", "first")
            token = here.run("member", "add", "first", "owner@example.org", "--role", "owner", "--token").strip()
            afar.env |= {"PAIRMARK_URL": here.url, "PAIRMARK_TOKEN": token, "NO_PROXY": "127.0.0.1"}
            here.serve()
            times = {(where, what): [] for where in ("local", "remote") for what in ("import", "export")}
            for number in range(int(rounds)):
                for where, site in (("remote", afar), ("local", here)):
                    site.run("study", "create", slug := f"{where}{number}", "--preset", "quick")
                    times[where, "import"].append(seconds(site, "import", slug, source))
                    here.python(_SETTLE)
                    export = ["export", slug, "--format", "pairs", "-o", f"{folder}/out.jsonl"]
                    times[where, "export"].append(seconds(site, *export))
            for what in ("import", "export"):
                local, remote = median(times["local", what]), median(times["remote", what])
                yield (
                    f"{what}, {pairs:,} pairs of {size:,}",
                    {"local s": local, "remote s": remote, "ratio": remote / local},
                )
