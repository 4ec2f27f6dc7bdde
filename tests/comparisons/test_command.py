import json
import subprocess

import pytest

from tests.support.comparing import reports, systems_in
from tests.support.site import COMMAND


@pytest.mark.processes
def test_the_command_waits_for_the_answer_and_gates_on_it(site):
    site.run("study", "create", "trial", "--preset", "compare")
    (source := site.folder / "both.jsonl").write_text("\n".join(map(json.dumps, reports("v1", 30) + reports("v2", 30))))
    assert "v1 against v2: about" in site.attempt("import", "trial", source).stderr
    assert "this study has no “v3”" in site.attempt("compare", "trial", "v3", "v1").stderr
    site.serve("--workers", 1)
    gate = [COMMAND, "compare", "trial", "v2", "v1", "--json", "--wait", "--require-win"]
    waiting = site.enter_context(subprocess.Popen(gate, env=site.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE))
    site.callback(waiting.kill)
    assert waiting.stderr.readline() == b"Waiting. Votes so far: 0\n"
    (caller,) = site.callers("trial", 1)
    while assignment := caller.post("studies/trial/next/")["assignment"]:
        choice = "left" if systems_in(assignment)[0] == "v2" else "right"
        caller.post(f"assignments/{assignment['id']}/vote/", {"choice": choice})
    found = json.loads(waiting.communicate(timeout=30)[0])
    assert (waiting.returncode, found["state"], found["winner"], found["votes"]) == (0, "answered", "v2", 10)
    lost = site.attempt("compare", "trial", "v1", "v2", "--require-win")
    assert (lost.returncode, lost.stdout[:42]) == (3, "v2 beats v1: preferred on 100% of queries,")
