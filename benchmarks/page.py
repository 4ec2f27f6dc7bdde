"""The workspace in Chromium: cold load, submit to next pair, weight, and frames with very long reports."""

import gzip
import shutil
import tempfile
from itertools import islice
from statistics import median, quantiles

from playwright.sync_api import sync_playwright

from benchmarks import workload
from tests.support.site import BROWSER_FLAGS, Site

# Notes the moment after the first frame that shows a new pair, since the page began to load and since the last click.
STOPWATCH = """
  let clicked = 0, shown;
  addEventListener("click", () => (clicked = performance.now()), true);
  const look = () => {
    const title = document.querySelector("#right .report h3");
    if (title?.checkVisibility() && title.textContent !== shown) {
      const pair = (shown = title.textContent);
      setTimeout(() => (window.seen = { pair, load: performance.now(), click: performance.now() - clicked }));
    }
    requestAnimationFrame(look);
  };
  requestAnimationFrame(look);
"""
FRAMES = """async (act) => {
  const gaps = [], panes = document.querySelectorAll(".scroller"), box = document.getElementById("reason");
  for (let frame = 0, last = performance.now(); frame < 200; frame++) {
    if (act === "scroll") for (const pane of panes) pane.scrollTop += 120;
    else box.focus(), document.execCommand("insertText", false, "a");
    await new Promise(requestAnimationFrame);
    gaps.push(performance.now() - last);
    last = performance.now();
  }
  return gaps;
}"""


def illustrated():
    """Two reports of 700,000 characters, with 40 diagrams between them."""
    (pair,) = workload.pairs(1, 700_000)
    for side in "ab":
        diagrams = [workload.diagram(f"{side}{number}") for number in range(20)]
        pair[f"report_{side}"] = workload.spread(diagrams, pair[f"report_{side}"])
    return [pair]


def signed_in(browser, site, slug):
    name, _equals, value = site.cookie(slug, "annotator").partition("=")
    cookies = [{"name": name, "value": value, "url": site.url}]

    def fresh_page():
        context = browser.new_context(viewport={"width": 1440, "height": 900})
        context.add_cookies(cookies)
        context.add_init_script(STOPWATCH)
        opened = context.new_page()
        opened.goto(f"{site.url}/studies/{slug}/work/")
        return opened

    return fresh_page


def next_seen(page, after=None):
    while not (seen := page.evaluate("window.seen")) or seen["pair"] == after:
        page.wait_for_timeout(150)
    return seen


def submit(page, seen):
    page.click("#overall-choice [value=left]")
    page.wait_for_timeout(900)
    page.click("#submit")
    page.wait_for_timeout(300)
    return next_seen(page, seen["pair"])


def run(source=None):
    with tempfile.TemporaryDirectory() as folder, Site(folder) as site, sync_playwright() as playwright:
        for slug, records in (("usual", islice(workload.chosen(source), 1000)), ("long", illustrated())):
            site.run("study", "create", slug, "--preset", "quick", "--set", "rubric=context")
            site.import_records(slug, records)
            workload.add_rubrics(site, slug, 50)
        site.serve()
        workload.wait_until_prepared(site)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=BROWSER_FLAGS)
        fresh_page, loads = signed_in(browser, site, "usual"), []
        for _ in range(11):
            loads.append(next_seen(page := fresh_page())["load"])
            page.context.close()
        yield "cold load", {"median ms": median(loads)}

        seen, clicks = next_seen(page := fresh_page()), []
        for _ in range(20):
            clicks.append((seen := submit(page, seen))["click"])
        yield "submit to next pair", {"median ms": median(clicks), "worst ms": max(clicks)}

        assets = page.evaluate("performance.getEntriesByType('resource').map((each) => each.name)")
        bodies = [page.request.get(url).body() for url in assets if url.endswith((".js", ".css"))]
        yield "script and style", {"gzipped KB": sum(len(gzip.compress(body)) for body in bodies) / 1000}
        page.context.close()

        next_seen(page := signed_in(browser, site, "long")())
        for act in ("scroll", "type"):
            gaps = page.evaluate(FRAMES, act)
            yield f"{act}, two reports of 700,000", {"median frame ms": median(gaps), "p95": quantiles(gaps, n=20)[-1]}
