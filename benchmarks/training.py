"""A judge with real weights learns a planted preference through `pairmark train`, and is then scored by the study.

The task and its votes are made up: of two one-line reports, the one that names a source wins.
"""

import json
import random
import subprocess
import tempfile
import time

from tests.support.site import COMMAND, Site
from tests.support.standin import StandIn, fields_asked, reports_in

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUERIES = 300
DIMENSION = {"key": "sources", "name": "Sources", "question": "Does it name a source?"}
SOURCED, UNSOURCED = "according to the census", "or so I would guess"


def _records():
    chance = random.Random(0)
    for number in range(QUERIES):
        winner, loser = chance.sample("ab", 2)
        yield {
            "query": f"How did town {number} grow?",
            f"report_{winner}": f"By {chance.randrange(1, 40)}%, {SOURCED}.",
            f"report_{loser}": f"By {chance.randrange(1, 40)}%, {UNSOURCED}.",
            "votes": [{"annotator": "simulated", "choice": winner}],
        }


def _teacher(body):
    better = "1" if SOURCED in reports_in(body)[0] else "2"
    return {key: {"reason": "So.", "better": better} for key in fields_asked(body)}


def _set_up(site):
    """Only the test split has votes, so that the served model is asked about no other."""
    site.run("study", "create", "planted", "--preset", "quick")
    site.run("study", "set", "planted", "votes_per_pair=1", f"dimensions={json.dumps([DIMENSION])}")
    site.import_records("planted", [each | {"votes": []} for each in _records()])
    held_out = {each["query"] for each in site.export("planted", "pairs") if each["split"] == "test"}
    site.import_records("planted", [each for each in _records() if each["query"] in held_out], "votes.jsonl")
    (prompt := site.folder / "prompt.txt").write_text("Which report is better?")
    site.run("judge", "planted", "--model", "teacher", "--rubric", "none", "--prompt", prompt, "--all-pairs")


def _served(folder):
    """The trained model's own greedy replies, behind the stand-in's Chat Completions."""
    from transformers import pipeline

    write = pipeline("text-generation", str(folder), max_new_tokens=48, return_full_text=False)
    return lambda body: write(body["messages"])[0]["generated_text"]


def run(steps=90, base=BASE):
    with tempfile.TemporaryDirectory() as folder, StandIn() as model, Site(folder) as site:
        model.configure(site.folder / "data", teacher=_teacher)
        _set_up(site)
        output, began = site.folder / "trained", time.perf_counter()
        settings = f"--sft-steps {steps} --sft-rate 1e-3 --grpo-steps 1 --batch 8 --group 2 --reply-tokens 48"
        command = [COMMAND, "train", "judge", "planted", "--base", base, "-o", output, "--at-once", "4"]
        subprocess.run([*command, *settings.split()], env=site.env, check=True)
        for stage, found in json.loads((output / "results.json").read_text()).items():
            figures = {"right in both orders": found["value"]["value"], "usable": found["usable"]["value"]}
            yield stage, figures | {"pairs": found["value"]["n"]}
        yield "training", {"minutes": (time.perf_counter() - began) / 60}
        model.configure(site.folder / "data", 1, trained=_served(output / "model"))
        site.run("judge", "planted", "--model", "trained", "--rubric", "none", "--prompt", output / "judge-prompt.txt")
        cards = json.loads(site.run("stats", "planted", "--json", "--filter", "split=test"))["judges"]
        agreement = next(each for each in cards if each["trained"])["agreement"]
        yield "served", {"right in both orders": agreement["value"], "pairs": agreement["n"]}
