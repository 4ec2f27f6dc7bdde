"""What a provider's cache saves on a judge with context rubrics and on three scorers, with stand-ins' accounting.

Give it two files of reports on the same queries, or it makes up reports of 20 KB.
"""

import json
import tempfile
from itertools import islice

from benchmarks import workload
from tests.support import providers
from tests.support.site import Site
from tests.support.standin import sensible_reply

PAIRS, ITEMS = 12, 15
PRICES = {"input_price": 1, "cached_input_price": 0.1, "output_price": 5}
REASON = "It names the main options and compares their costs, but gives no source for two of the figures that it uses."
RUNS = {
    "a judge with context rubrics": ["judge", "--rubric=context"],
    "three scorers": ["score", "--source=none", "--source=general", "--source=imported"],
}


def _pairs(files):
    if not files:
        return list(workload.pairs(PAIRS))
    with open(files[0]) as first, open(files[1]) as second:
        both = zip(
            *(sorted(map(json.loads, each), key=lambda row: row["id"]) for each in (first, second)), strict=False
        )
        return [
            {"query": a["prompt"], "report_a": a["article"], "report_b": b["article"]}
            for a, b in islice(both, 0, 8 * PAIRS, 8)
        ]


def _wordy(body):
    reply = sensible_reply(body)
    return {key: each | {"reason": REASON} if "reason" in each else each for key, each in reply.items()}


def run(*files):
    rubric = [{"title": f"Point {n}", "description": REASON, "weight": 3} for n in range(ITEMS)]
    pairs = [each | {"votes": [{"annotator": "simulated", "choice": "a"}]} for each in _pairs(files)]
    for provider in (providers.Anthropic, providers.Azure, providers.DeepSeek):
        with tempfile.TemporaryDirectory() as folder, Site(folder, STAND_IN_KEY=providers.KEY) as site:
            site.run("study", "create", "s", "--set=votes_per_pair=1", "--set=auto_rubrics=false")
            site.import_records("s", pairs)
            site.import_records("s", [{"query": each["query"], "rubric": rubric} for each in pairs], "rubrics.jsonl")
            for name, (command, *options) in RUNS.items():
                with provider(latency=0.05) as server:
                    server.configure(site.folder / "data", **PRICES)
                    server.manners["m"] = _wordy
                    site.run(command, "s", *options)
                sent, made, cached = map(sum, zip(*server.billed, strict=True))
                plain, saved = sent + 5 * made, 0.9 * cached - 0.25 * server.cache_written
                shares = {"input from the cache": cached / sent, "input's cost": 1 - saved / sent}
                yield (
                    f"{provider.__name__}, {name}",
                    shares | {"the bill": 1 - saved / plain, "calls": len(server.billed)},
                )
