"""Seeded, made-up reports of a given size, with the headings, tables, emphasis and links of real ones."""

import json
import random
import time
from itertools import accumulate

from tests.support.services import running_postgres, wait_until

_chance = random.Random(0)
_WORDS = ["".join(_chance.choices("etaoinshrdlucmfwyp", k=_chance.randint(2, 9))) for _ in range(6000)]
_WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))


def _words(count):
    return " ".join(_chance.choices(_WORDS, cum_weights=_WEIGHTS, k=count))


def _section(number):
    def paragraph():
        sentences = " ".join(f"{_words(_chance.randint(10, 24)).capitalize()}." for _ in range(5))
        return f"{sentences} **{_words(2)}** in [{_words(3)}](https://example.invalid/{_chance.getrandbits(32):x})."

    rows = "\n".join(f"| {_words(2)} | {_chance.randint(1, 9999)} | {_words(4)} |" for _ in range(6))
    table, bullets = f"| Name | Count | Note |\n|---|---|---|\n{rows}", "\n".join(f"- {_words(9)}" for _ in range(4))
    extra = [table] if number % 8 == 0 else [bullets] if number % 3 == 0 else []
    return "\n\n".join([f"## {_words(4).title()}", paragraph(), paragraph(), *extra])


_SECTIONS = [_section(number) for number in range(2000)]


def report(name, size=20_000):
    parts = [f"# Report {name}"]
    while sum(map(len, parts)) < size - 700:
        parts.append(_chance.choice(_SECTIONS))
    return "\n\n".join(parts)


def diagram(name):
    steps = "".join(f"  {name}x{step}[Step] --> {name}x{step + 1}\n" for step in range(6))
    return f"```mermaid\nflowchart TD\n{steps}```"


def spread(pictures, text):
    """Evenly through the text, from just below its title."""
    blocks = text.split("\n\n")
    for number, picture in enumerate(pictures):
        blocks.insert(1 + number * len(blocks) // (len(pictures) + 1), picture)
    return "\n\n".join(blocks)


def pairs(count, size=20_000, start=0, **more):
    for number in range(start, start + count):
        reports = {f"report_{side}": report(f"R{number:05}{side.upper()}", size) for side in "ab"}
        yield {"id": f"p{number}", "query": f"Compare {number}.", "system_a": "x", "system_b": "y"} | reports | more


def databases(stack):
    """The variables that put a site on each database. PostgreSQL keeps its stock durability."""
    yield "SQLite", {}
    yield "PostgreSQL", {"DATABASE_URL": stack.enter_context(running_postgres(durable=True)).new_database()}


def chosen(source, count=10_000):
    """Our own pairs, or those of a file with `id`, `a`, `b`, `model_a` and `model_b`, as the peers were given."""
    if not source:
        yield from pairs(count)
        return
    with open(source) as file:
        for row in map(json.loads, file):
            names = {"report_a": "a", "report_b": "b", "system_a": "model_a", "system_b": "model_b", "id": "id"}
            yield {"query": f"Compare {row['id']}."} | {ours: row[theirs] for ours, theirs in names.items()}


LOGIC = ["--set=min_seconds=0", "--set=calibration_pairs=0", "--set=pairs_per_day=0", "--set=hours_at_a_stretch=0"]
"""The default preset, less what would stop a machine from voting."""
_RUBRICS = """
from rubrics.content import Context; from rubrics.subjects import Subject
from rubrics.versions import add_version
from studies.creation import find_study; from studies.display import rendered_pair, with_text
study = find_study({slug!r}); waiting = study.tallies.filter(ready=False, state__in=["open", "gold"])
for pk in list(waiting.order_by("-gold", "rank").values_list("pair", flat=True)[:{count}]):
    pair = with_text(pk); words = dict(zip("ab", (each.text.split(" ") for each in rendered_pair(study, pair))))
    def cues(at):
        quotes = {{side: " ".join(each[len(each) * at // 9 :][:12])[:100] for side, each in words.items()}}
        return [dict(report=side, quote=quote) for side, quote in quotes.items()]
    text = dict(question="Does ⟦a⟧ or ⟦b⟧ support it? " * 4, good_example="Good. " * 25, bad_example="Bad. " * 25)
    guides = [text | dict(key=each.key, cues=cues(at)) for at, each in enumerate(study.protocol.dimensions)]
    add_version(study, Subject("context", pair.query_id, pk), Context(dimensions=guides), "imported")
"""


def add_rubrics(site, slug, count):
    """Context-aware ones, with two cues for each dimension, for the gold pairs and those that are served first."""
    site.python(_RUBRICS.format(slug=slug, count=count))


def wait_until_prepared(site):
    """For the job that renders the next pairs, which in a real study has minutes to spare."""
    idle = "from pairmark.jobs.models import Job; print(not Job.objects.filter(finished_at=None))"
    wait_until(lambda: time.sleep(3) or "True" in site.python(idle), 600)
