"""Every target at once: `peers [PAIRS.jsonl [RESULTS.jsonl]]`, on the peers' own pairs and against their results."""

import json
from pathlib import Path
from statistics import median

from benchmarks import cycle, page

# Our case and figure; the start of the peer's record's name, its field and its annotators; the ratio to reach.
TARGETS = [
    ("16 annotators", "cycles/s", "potato cycle 10000", "cycles_per_s", 16, "15, or 10 on PostgreSQL"),
    ("16 annotators", "p95 ms", "potato cycle 10000", "p95_ms", 16, "12, or 10 on PostgreSQL"),
    ("1 annotator", "median ms", "potato cycle 10000", "p50_ms", 1, "6"),
    ("import", "seconds", "ls import 10000 (1,000", "wall_s", None, "6"),
    ("export", "seconds", "ls export 10000", "wall_s", None, "20, or 15 on PostgreSQL"),
    ("submit to next pair", "median ms", "potato browser submit", "p50_ms", None, "5"),
    ("cold load", "median ms", "potato browser cold", "median_ms", None, "2.5"),
]


def run(pairs=None, results=None):
    records = [json.loads(line) for line in Path(results).read_text().splitlines()] if results else []
    for benchmark in (cycle, page):
        for case, figures in benchmark.run(pairs):
            for ours, figure, name, field, annotators, target in TARGETS:
                theirs = [
                    each[field]
                    for each in records
                    if each["name"].startswith(name) and each.get("annotators") == annotators
                ]
                if case.endswith(ours) and theirs:
                    ratio = (median(theirs) / figures[figure]) ** (-1 if figure == "cycles/s" else 1)
                    figures[f"{figure} against the peer (target {target})"] = ratio
            yield case, figures
