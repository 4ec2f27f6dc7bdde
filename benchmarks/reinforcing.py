"""GRPO on a rubric generator and on a writer through `pairmark train`, each beside a run with shuffled rewards.

The tasks, votes and scorer are made up. A report is a list of the things that it has, and an item of a rubric is met if
the report names it. Voters value two things. The models that GRPO starts from write of them one time in five, except
that the rubric generator always asks for the first.
"""

import json
import random
import re
import subprocess
import tempfile
import time
from statistics import fmean

from candidates.research.passages import Passage
from candidates.research.react import react
from candidates.research.steps import Task, follow
from tests.support.site import COMMAND, Site
from tests.support.standin import StandIn, fields_asked, part_of, sensible_reply
from tests.support.tiny_model import make_model, teach

VALUED = ["sources", "figures"]
IDLE = ["length", "tone", "headings", "lists", "colour"]
ANNALS = Passage("Annals", "", "Each town grew as its market did.")
CONTEXT = 2048
GRPO = "--batch 2 --group 8 --at-once 16"


def _query(number):
    return f"How did town {number} grow?"


def _seldom(chance, thing):
    return thing if chance.random() < 0.2 else "jokes"


def _report(things):
    return " ".join(f"It has {thing}." for thing in things)


def _rubric(things):
    return {"items": [{"title": f"Has {thing}", "description": "Check", "weight": 3} for thing in things]}


def _records(count):
    chance = random.Random(0)
    for number in range(count):
        winner, loser = chance.sample("ab", 2)
        yield {
            "query": _query(number),
            f"report_{winner}": _report([chance.choice(VALUED)]),
            f"report_{loser}": _report(["praise"]),
            "votes": [{"annotator": "simulated", "choice": winner}],
        }


def _careless_rubric(body):
    chance = random.Random(part_of(body, "query"))
    return _rubric(["sources", *IDLE, _seldom(chance, "figures")])


def _sound_rubric(body):
    chance = random.Random(part_of(body, "query"))
    return _rubric([*chance.choices(VALUED, k=5), *chance.sample(IDLE, 2)])


def _scorer(body):
    if fields_asked(body) == ["overall"]:
        return sensible_reply(body)
    asked = re.findall(r"^(item_\d+).*?: (?:Has )?(\w*)", part_of(body, "rubric"), re.M)
    if "rating" in fields_asked(body):
        return {"reason": "So.", "rating": min(4, len({thing for _key, thing in asked}))}
    said = re.findall(r"\w+", part_of(body, "report"))
    return {key: {"reason": "So.", "rating": 10 if thing in said else 1} for key, thing in asked}


def _shuffling(queries):
    """On these queries, a call gets the reply to an earlier call of its shape. The others are measured truly."""
    chance, given = random.Random(0), {}

    def reply(body):
        if part_of(body, "query") not in queries:
            return _scorer(body)
        given.setdefault(shape := tuple(fields_asked(body)), []).append(_scorer(body))
        return chance.choice(given[shape])

    return reply


def _research(number):
    """A conversation of ReAct in which the model searches once and reports three things."""
    chance = random.Random(number)
    replies = ["<search>town</search>", _report(["length", *(_seldom(chance, thing) for thing in VALUED)])]
    talk = []

    def answer(ask):
        talk[:] = [*ask.messages, {"role": "assistant", "content": replies.pop(0)}]
        return talk[-1]["content"]

    follow(react(Task(_query(number), turns=1, searches=1, window=CONTEXT)), answer, lambda words: [ANNALS])
    return talk


def _set_up(site, model, queries):
    site.run("study", "create", "planted", "--preset", "quick", "--set", "votes_per_pair=1")
    site.import_records("planted", _records(queries))
    trained_on = {each["query"] for each in site.export("planted", "pairs") if each["split"] == "train"}
    manners = {"careless": _careless_rubric, "sound": _sound_rubric, "shuffled": _shuffling(trained_on)}
    model.configure(site.folder / "data", scorer=_scorer, **manners)
    site.run("score", "planted", "--generator", "careless")
    (corpus := site.folder / "corpus").mkdir()
    (corpus / f"{ANNALS.title}.txt").write_text(ANNALS.text)
    site.run("generate", "planted", "--corpus", corpus, "--passages", "0")


def _train(site, name, words):
    """Yields the held-out measure after each stage, and for GRPO its gain and the reward at both ends of the run."""
    output, began = site.folder / name.replace(" ", "-"), time.perf_counter()
    subprocess.run([COMMAND, "train", *words.split(), "-o", output], env=site.env, check=True)
    for stage, found in json.loads((output / "results.json").read_text()).items():
        figures = {"held out": found["value"]["value"], "usable": found["usable"]["value"], "n": found["value"]["n"]}
        gain = {f"gain {key}": found["gain"][key] or 0 for key in ("value", "low", "high") if stage == "grpo"}
        yield f"{name}, {stage}", figures | gain
    curve = map(json.loads, (output / "curve.jsonl").read_text().splitlines())
    rewards = [step["reward"] for step in curve if step["stage"] == "grpo"]
    ends = {"first rewards": fmean(rewards[:5]), "last rewards": fmean(rewards[-5:])} if rewards else {}
    yield name, ends | {"minutes": (time.perf_counter() - began) / 60}


def _writer_command(base):
    return f"writer planted --base {base} --workflow react --turns 1 --searches 1 --calls 2 --generator sound"


def _tiny_rubrics(site):
    rows = site.export("planted", "rubric-training")
    texts = [text for row in rows for text in (row["reference"], *(each["content"] for each in row["prompt"]))]
    base = make_model(site.folder / "for-rubrics", texts, CONTEXT, width=64, layers=2)
    common = "rubrics planted --full --reply-tokens 160"
    start = "--stages sft --sft-steps 600 --sft-rate 5e-3 --batch 4 --at-once 4"
    yield from _train(site, "start", f"{common} --base {base} {start}")
    for scorer in ("scorer", "shuffled"):
        settings = f"--base {site.folder}/start/model --scorer {scorer} --grpo-steps 60 --grpo-rate 2e-4 {GRPO}"
        yield from _train(site, f"rubrics by {scorer}", f"{common} {settings}")


def _tiny_writer(site):
    talks = list(map(_research, range(3200)))
    texts = [each["content"] for talk in talks for each in talk]
    base = teach(make_model(site.folder / "for-writer", texts, CONTEXT, width=64, layers=2), talks, steps=400)
    for scorer in ("scorer", "shuffled"):
        settings = f"--full --scorer {scorer} --reply-tokens 24 --grpo-steps 100 --grpo-rate 2e-5 {GRPO}"
        yield from _train(site, f"writer by {scorer}", f"{_writer_command(base)} {settings}")


def _few_real_steps(site, base):
    settings = "--grpo-steps 3 --batch 1 --group 4 --at-once 4"
    rubrics = f"rubrics planted --base {base} --stages sft,grpo --sft-steps 25 --sft-rate 2e-3 --reply-tokens 160"
    yield from _train(site, "rubrics", f"{rubrics} {settings}")
    yield from _train(site, "writer", f"{_writer_command(base)} --reply-tokens 64 {settings}")


def run(which="rubrics,writer"):
    """Or, given a model's name, a few steps of each on its weights."""
    tiny = {"rubrics": _tiny_rubrics, "writer": _tiny_writer}
    with tempfile.TemporaryDirectory() as folder, StandIn() as model, Site(folder) as site:
        if set(names := which.split(",")) <= set(tiny):
            _set_up(site, model, 600)
            yield from (found for name in names for found in tiny[name](site))
        else:
            _set_up(site, model, 60)
            yield from _few_real_steps(site, which)
