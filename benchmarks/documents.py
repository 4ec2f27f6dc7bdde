"""Importing a folder of documents of each type, beside the same number of reports in one JSONL file."""

import json
import tempfile
from pathlib import Path

from benchmarks import workload
from benchmarks.cycle import timed_command
from pairmark.markdown import render_prose
from tests.support import documents
from tests.support.site import Site

WRITTEN = {
    "md": lambda text: text.encode(),
    "html": lambda text: render_prose(text).encode(),
    "docx": lambda text: documents.word(text.split("\n\n")),
    "pdf": lambda text: documents.pdf(pages=10),
}


def run(count=40):
    reports = {(system, n): workload.report(f"{system}{n}") for system in "xy" for n in range(int(count) // 2)}
    with tempfile.TemporaryDirectory() as scratch, Site(f"{scratch}/site") as site:
        records = [
            {"id": n, "query": f"Compare {n}.", "system": by, "report": text} for (by, n), text in reports.items()
        ]
        (table := Path(scratch, "reports.jsonl")).write_text("\n".join(map(json.dumps, records)))
        site.run("study", "create", "table", "--preset", "quick")
        base = timed_command(site, "import", "table", table)["seconds"]
        yield "JSONL", {"seconds": base}
        for suffix, written in WRITTEN.items():
            for (system, n), text in reports.items():
                (path := Path(scratch, suffix, system, f"{n}.{suffix}")).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(written(text))
            site.run("study", "create", suffix, "--preset", "quick")
            site.import_records(suffix, [{"id": each["id"], "query": each["query"]} for each in records])
            took = timed_command(site, "import", suffix, Path(scratch, suffix))["seconds"]
            yield suffix, {"times JSONL": took / base, "further ms a document": 1000 * (took - base) / len(reports)}
