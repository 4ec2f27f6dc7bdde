import json
import subprocess
import sys

import pytest

from judging.rewards import hybrid_rubric_reward, judge_reward, rubric_score_reward
from studies.creation import set_mask_patterns
from tests.support.standin import fields_asked, material_in, rating, reports_in, weighted_reply
from tests.support.studies import import_records, pair_record


@pytest.mark.lengthy
def test_distilling_keeps_unanimous_consistent_pairs_outside_the_test_split_and_counts_the_rest(owner, model):
    import_records(owner.study, [pair_record(50)])
    owner.study.queries.update(split="train")
    owner.study.queries.filter(text__endswith=" 1?").update(split="test")
    oracle = model.manners["oracle"]
    model.manners["oracle"] = lambda body: "No." if "topic 0?" in material_in(body) else oracle(body)
    for name in ("oracle", "longer", "first"):
        owner.start("judges", model=name, settings={"pairs": "all"})
    reply = owner.api.get("/api/v1/studies/study/export/judge-training/?teachers=oracle,longer")
    b"".join(reply.streaming_content)
    counts = {"judged": 13, "test_split": 1, "no_verdict": 1, "order": 1, "disagreement": 8, "kept": 2}
    assert json.loads(reply["Pairmark-Filter-Counts"]) == counts
    examples = owner.exported("judge-training", teachers="oracle,longer")
    assert [(each["pair_id"], each["better"]) for each in examples] == [
        ("p2", "1"),
        ("p2", "2"),
        ("p3", "2"),
        ("p3", "1"),
    ]
    for each in examples:
        assert "GOOD" in reports_in(each)[int(each["better"]) - 1] and each["labelled_by"] == "model"
        assert judge_reward(
            completions=[each["messages"][-1:]], better=[each["better"]], dimensions=[each["dimensions"]]
        ) == [1]
    assert owner.exported("judge-training") == []
    assert {each["pair_id"] for each in owner.exported("judge-training", teachers="oracle", split="test")} == {"p1"}
    assert "the teachers disagree" in owner.get("judges/training/?counts").text
    assert owner.api.get("/api/v1/studies/study/export/judge-training/?teachers=nobody").status_code == 400


def test_the_judge_reward_asks_for_the_format_first():
    def reply(better, keys=("evidence", "overall")):
        return json.dumps({key: {"reason": "So.", "better": better} for key in keys})

    completions = [f"<think>{{}}</think>{reply('1')}", reply("2"), reply("1", ["overall"]), "Report 1"]
    given = {"prompts": [""] * 4, "completion_ids": [[]] * 4, "trainer_state": None}
    assert judge_reward(completions=completions, better=["1"] * 4, dimensions=[["evidence"]] * 4, **given) == [
        1,
        -0.5,
        -1,
        -1,
    ]


def test_the_rubric_training_set_feeds_the_hybrid_reward(owner, models, model):
    def marker(body):
        if "rating" in fields_asked(body):
            return {"reason": "Fair.", "rating": 2}
        return rating(lambda report, field: 9 if "GOOD" in report else 2)(body)

    models(marker=marker)
    owner.study.queries.update(split="train")
    owner.study.queries.filter(text__endswith=" 0?").update(split="test")
    rows = owner.exported("rubric-training")
    assert len(rows) == 11 and all("GOOD" in row["chosen"] and "GOOD" not in row["rejected"] for row in rows)
    query, chosen, rejected = (rows[0][name] for name in ("query", "chosen", "rejected"))
    rubric = json.dumps(weighted_reply())
    columns = {"query": [query] * 3, "chosen": [chosen, rejected, chosen], "rejected": [rejected, chosen, rejected]}
    assert hybrid_rubric_reward(
        prompts=[], completions=[rubric, rubric, '{"items": []}'], scorer="marker", **columns
    ) == [3, 1, -1]
    reports = {"completions": ["GOOD", "poor"], "query": [query] * 2, "items": [weighted_reply()["items"]] * 2}
    assert rubric_score_reward(scorer="marker", **reports) == pytest.approx([8 / 9, 1 / 9])
    assert rubric_score_reward(scorer="mute", **reports) == [None, None]
    as_in_parquet = reports | {"items": list(map(json.dumps, reports["items"]))}
    assert rubric_score_reward(scorer="marker", **as_in_parquet) == pytest.approx([8 / 9, 1 / 9])
    for status in (400, 403, 500):
        model.script = [{"status": status}] * 20
        assert rubric_score_reward(scorer="marker", **reports) == [None, None]


@pytest.mark.processes
def test_a_training_script_can_use_the_rewards_with_no_set_up_and_no_database(empty_site, model):
    (empty_site.folder / "config.py").write_text("raise SystemExit('The script has a config of its own.')")
    code = "from judging.rewards import rubric_score_reward as reward\n"
    code += "from django.conf import settings; assert not settings.configured\n"
    code += "print(reward(['ninechars'], ['q'], [[{'title': 't', 'description': '', 'weight': 1}]]))"
    done = subprocess.run(
        [sys.executable, "-c", code],
        cwd=empty_site.folder,
        env=empty_site.env | model.variables(),
        capture_output=True,
        text=True,
    )
    assert done.stdout.strip() == "[1.0]", done.stderr
    assert not list(empty_site.folder.rglob("*.sqlite3"))


@pytest.mark.lengthy
def test_a_reward_asks_what_the_measured_scorer_is_asked(owner, models, model):
    models(marker=rating(lambda report, field: 5))
    owner.study.queries.update(split="train", context=["A passage."])
    set_mask_patterns(owner.study, None, ["GOOD"])
    owner.start("scorers", model="marker")
    measured = [material_in(request) for request in model.requests]
    row = owner.exported("rubric-training")[0]
    items = [
        {"title": each.name, "description": each.question, "weight": 1} for each in owner.study.protocol.dimensions
    ]
    columns = {name: [value] for name, value in row.items()}
    rubric_score_reward(completions=[row["chosen"]], items=[items], scorer="marker", **columns)
    asked = material_in(model.requests[-1])
    assert asked in measured and "A passage." in asked and "GOOD" not in asked
