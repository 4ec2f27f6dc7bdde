"""python -m benchmarks [NAME [ARGUMENT...]]: all of them, or one. docs/performance.md says what each measures."""

import importlib
import os
import sys

import django

NAMES = [
    "peers",
    "cycle",
    "page",
    "long_reports",
    "disturbed",
    "rows",
    "files",
    "remote",
    "documents",
    "rubrics",
    "generate",
    "research",
    "training",
    "reinforcing",
    "caching",
    "dashboards",
    "scale",
    "large_comparisons",
    "memory",
    "pausing",
    "stopping",
    "comparing",
    "coverage",
    "corrected",
    "hostile",
    "faults",
]

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()
for name in sys.argv[1:2] or NAMES[1:]:
    if name not in NAMES:
        sys.exit(f"The benchmarks are {', '.join(NAMES)}.")
    print(f"\n{name}")
    for case, figures in importlib.import_module(f"benchmarks.{name}").run(*sys.argv[2:]):
        written = (f"{key} {value:,.0f}" if value >= 100 else f"{key} {value:.3g}" for key, value in figures.items())
        print(f"  {case}: {', '.join(written)}", flush=True)
