"""`pairmark generate` by each workflow on 100 made-up queries, with a stand-in model, against the ideal time."""

import math
import tempfile
import time

from tests.support.research import name, query, researcher, write_corpus
from tests.support.site import Site
from tests.support.standin import StandIn

QUERIES, LATENCY, CONCURRENCY = 100, 1, 8


def run():
    for workflow in ("react", "mams"):
        with tempfile.TemporaryDirectory() as folder, StandIn(LATENCY) as model, Site(folder) as site:
            model.configure(site.folder / "data", CONCURRENCY, x=researcher)
            site.run("study", "create", "bench", "--preset", "quick")
            site.import_records("bench", [{"query": query(number)} for number in range(QUERIES)])
            corpus, began = write_corpus(site.folder / "corpus", 10 * QUERIES), time.perf_counter()
            site.run("generate", "bench", "--corpus", corpus)
            stored = time.perf_counter()
            site.run("generate", "bench", "--model", "x", "--workflow", workflow)
            seconds, calls = time.perf_counter() - stored, len(model.requests)
            texts = site.python("from studies.models import Report; print(*Report.objects.values_list('text'))")
            yield (
                workflow,
                {
                    "two-hop facts found": sum(f"born in {name('Town', n)}. [2]" in texts for n in range(QUERIES)),
                    "seconds to add 2,000 documents": stored - began,
                    "calls": calls,
                    "seconds": seconds,
                    "times the ideal": seconds / (LATENCY * math.ceil(QUERIES / CONCURRENCY) * calls / QUERIES),
                },
            )
