"""The cycle and the page on long illustrated reports, against plain ones of 20,000 characters.

Given JSONL files with an `article` field, it makes both kinds by joining those. Otherwise their text is made up.
"""

import base64
import io
import json
import random
import shutil
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks import workload
from benchmarks.cycle import cycles
from benchmarks.page import next_seen, signed_in, submit
from tests.support.site import BROWSER_FLAGS, Site

PAIRS, SHORT, LONG, DIAGRAMS, FIGURES = 130, 20_000, 120_000, 13, 3


def _text(chance, articles, name, size):
    if not articles:
        return workload.report(name, size)
    text = f"# Report {name}"
    while len(text) < size:
        text += "\n\n" + chance.choice(articles)
    return text[: text.rfind("\n", 0, size)]


def _figure(chance):
    Image.new("RGB", (900, 600), tuple(chance.randbytes(3))).save(file := io.BytesIO(), "PNG")
    return f"![Growth by year](data:image/png;base64,{base64.b64encode(file.getvalue()).decode()})"


def _pairs(articles, size):
    chance = random.Random(size)
    figures = [_figure(chance) for _ in range(10)]
    for number in range(PAIRS):
        pair = {"query": f"Compare {number}.", "system_a": "x", "system_b": "y"}
        for side in "ab":
            text = _text(chance, articles, name := f"R{number}{side}", size)
            pictures = [workload.diagram(f"{name}x{at}") for at in range(DIAGRAMS)] + chance.sample(figures, FIGURES)
            pair[f"report_{side}"] = workload.spread(pictures, text) if size == LONG else text
        yield pair


def _in_turns(measure, rounds):
    """So that the machine's moods fall on both."""
    times = [(slug, ms) for _round in range(rounds) for slug in ("short", "long") for ms in measure(slug)]
    short, long = ([ms for its, ms in times if its == slug] for slug in ("short", "long"))
    figures = {"short ms": median(short), "long ms": median(long), "worst long ms": max(long)}
    return figures | {"ratio": median(long) / median(short)}


def _cycle(site):
    callers = {slug: site.callers(slug, 1)[0] for slug in ("short", "long")}
    return _in_turns(lambda slug: cycles(callers[slug], 20, slug), 5)


def _submit_to_next_pair(site):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=BROWSER_FLAGS)
        pages = {slug: signed_in(browser, site, slug)() for slug in ("short", "long")}
        return _in_turns(lambda slug: [submit(pages[slug], next_seen(pages[slug]))["click"]], 15)


def build(site, files):
    """Returns how long the long ones took to prepare."""
    articles = [json.loads(line)["article"] for file in files for line in Path(file).read_text().splitlines()]
    for slug, size in (("short", SHORT), ("long", LONG)):
        site.run("study", "create", slug, "--preset", "quick", "--set=rubric=context", "--set=votes_per_pair=1")
        site.import_records(slug, _pairs(articles, size))
    site.serve()
    began = time.perf_counter()
    workload.wait_until_prepared(site)
    seconds = time.perf_counter() - began
    for slug in ("short", "long"):
        workload.add_rubrics(site, slug, PAIRS)
    return seconds


def run(*files):
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        for name, variables in workload.databases(stack):
            with Site(f"{folder}/{name}", **variables) as site:
                yield f"{name}, preparing", {"ms a pair": build(site, files) / PAIRS * 1000}
                yield f"{name}, cycle", _cycle(site)
                yield f"{name}, submit to next pair", _submit_to_next_pair(site)
