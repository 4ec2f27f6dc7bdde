import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.site import COMMAND
from tests.support.studies import Person, make_study, pair_record, run_jobs


def owners_token(site):
    site.run("study", "create", "first", "--preset", "quick", "--set", "votes_per_pair=1")
    return site.run("member", "add", "first", "owner@example.org", "--role", "owner", "--token").strip()


@pytest.mark.processes
def test_the_example_in_the_docs_runs_from_creating_a_study_to_its_labels(site):
    example = re.search(r"```python\n(.*?)```", (Path(__file__).parents[1] / "docs" / "api.md").read_text(), re.S)[1]
    env = site.env | {"PAIRMARK_TOKEN": owners_token(site), "PAIRMARK_URL": site.url, "NO_PROXY": "127.0.0.1"}
    site.serve("--workers", 1)
    done = subprocess.run([sys.executable, "-c", example], env=env, capture_output=True, text=True, timeout=60)
    assert done.stdout.strip() == "p1 a", done.stderr


@pytest.mark.processes
def test_schemathesis_finds_no_server_error_and_no_reply_outside_the_schema(site):
    owners_token(site)
    site.import_records(
        "first", [pair_record(n, votes=[{"annotator": "r", "choice": "a"}] * (n % 2)) for n in range(9)]
    )
    site.serve("--workers", 1)
    (caller,) = site.callers("first", 1, "owner")
    ids = {"assignments": caller.post("studies/first/next/")["assignment"]["id"]}
    for kind in ("pairs", "members"):
        ids[kind] = re.findall(r'"id":"(\w+)"', caller.send("GET", f"studies/first/{kind}/").decode())[0]
    ids["members"] = caller.post("studies/first/members/", {"email": "spare@example.org"})["id"]
    config = '[parameters]\nslug = "first"\nkind = "context"\n"path.name" = "gold"\n'
    for kind, public_id in ids.items():
        config += f'[[operations]]\ninclude-path-regex = "/{kind}/."\nparameters = {{ public_id = "{public_id}" }}\n'
    (site.folder / "schemathesis.toml").write_text(config)
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [COMMAND.removesuffix("pairmark") + "schemathesis", "run", f"{site.url}/api/schema/", "--checks", checks]
    command += ["--header", f"Authorization: Bearer {caller.headers['Authorization'].split()[1]}", "--seed", "1"]
    command += [
        "--phases",
        "fuzzing",
        "--max-examples",
        "6",
        "--exclude-operation-id-regex",
        "revoke_token|set_study_status",
    ]
    env = site.env | {"NO_PROXY": "127.0.0.1"}
    done = subprocess.run(command, cwd=site.folder, env=env, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0 and "Traceback" not in site.log, done.stdout[-6000:] + site.log[-3000:]


@pytest.mark.django_db
def test_a_list_comes_in_pages_and_every_error_has_one_shape():
    owner = Person(make_study(5), "own", "owner")
    seen, after = [], 0
    while after is not None:
        page = owner.api.get(f"/api/v1/studies/study/pairs/?limit=2&after={after}").json()
        seen, after = seen + [each["pair_id"] for each in page["results"]], page["next"]
    assert seen == [f"p{number}" for number in range(5)]
    replies = [
        owner.api.get("/api/v1/studies/study/pairs/?limit=0"),
        owner.api.get("/api/v1/studies/study/pairs/", headers={"Authorization": "Bearer wrong"}),
        owner.api.get("/api/v1/nothing"),
        owner.api.get("/api/v1/studies/absent/"),
        owner.api.get("/api/v1/studies/study/next/"),
        owner.api.post("/api/v1/studies/", "{", content_type="application/json"),
    ]
    assert [reply.status_code for reply in replies] == [400, 401, 404, 404, 405, 400]
    assert all(reply.json()["error"].keys() == {"code", "message"} for reply in replies)


@pytest.mark.django_db
def test_an_owner_steers_people_pairs_and_the_protocol_through_the_api():
    study = make_study(2, votes_per_pair=1)
    owner, voter = Person(study, "own", "owner"), Person(study, "ann")
    voter.vote("a")

    def send(method, path, **body):
        reply = getattr(owner.api, method)(f"/api/v1/studies/study/{path}", body, content_type="application/json")
        assert reply.status_code < 300, reply.content
        return reply.json()

    assert "/join/" in send("post", "members/", email="new@example.org")["link"]
    assert not send("patch", "protocol/", settings={"votes_per_pair": 3})["saved"]
    (pair,) = send("get", "pairs/", show="decided")["results"]
    paused = send("patch", f"members/{voter.member.public_id}/", action="pause", languages=["EN"], confirm=True)
    assert paused["standing"] == "paused"
    assert send("get", f"pairs/{pair['id']}/")["history"][0]["struck"]
    assert send("post", f"pairs/{pair['id']}/ruling/", choice="b", reason="Mine.")["label"] == "b"
    assert send("put", f"pairs/{pair['id']}/gold/", answer="b")["gold"] == "b"
    assert [each["cause"] for each in send("get", "stranded/")["results"]] == ["nobody"]
    assert send("get", "progress/")["states"]["decided"] == 1


@pytest.mark.django_db
def test_an_owner_tries_a_prompt_and_runs_and_approves_rubrics_through_the_api(model):
    owner = Person(make_study(2, "preference", auto_rubrics=False, approve_rubrics=True), "own", "owner")

    def read(path):
        return owner.api.get(f"/api/v1/studies/study/{path}/")

    trial = owner.call("studies/study/prompts/weighted", text="").json()["jobs"][0]
    run_jobs()
    assert len(read(f"jobs/{trial['id']}").json()["result"]["content"]["items"]) == 7
    assert read("rubric-run").json()["estimate"]["tokens_in"] > 0
    owner.call("studies/study/rubric-run", action="start")
    run_jobs()
    owner.call(f"studies/study/rubrics/{read('rubrics').json()['results'][0]['id']}", action="approve")
    assert sorted(each["status"] for each in read("rubrics").json()["results"]) == ["ready", "unapproved"]
    assert len(model.requests) == 2 and b"Study report" in read("report").content


@pytest.mark.django_db
@pytest.mark.parametrize(
    "path", ["progress/?topic=x", "export/gold/?system=nobody", "stats/?dimension=zz", "stats/?arm=zz"]
)
def test_a_filter_that_could_not_narrow_anything_is_refused(path):
    assert Person(make_study(), "own", "owner").api.get(f"/api/v1/studies/study/{path}").status_code == 400


@pytest.mark.django_db
def test_a_systems_name_is_masked_in_a_reason_whatever_joins_its_words():
    study = make_study(0)
    study.systems = ["zephyr-x", "Orca Mini"]
    assert study.without_systems("Zephyr X, ZEPHYR_X, orca-mini", "A query?") == "▇▇▇, ▇▇▇, ▇▇▇"
