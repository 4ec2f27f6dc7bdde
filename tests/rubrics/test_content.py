"""What the model is shown, and what annotators get from its reply."""

import json

import pytest

from rubrics.content import Context, Weighted
from rubrics.neutrality import fault_in
from tests.support.standin import reports_in
from tests.support.studies import Person, import_records, pair_record, people, run_jobs

ONE_DIMENSION = [{"key": "depth", "name": "Depth", "question": "Which goes deeper?"}]


def reply(**fields):
    guide = {"question": "Which?", "cues": [], "good_example": "Deep.", "bad_example": "Thin."}
    return {"content": {"depth": guide | fields}}


@pytest.mark.lengthy
def test_cues_and_wording_follow_the_reports_in_both_side_orders(owner_of, model):
    owner = owner_of(8, votes_per_pair=2)
    run_jobs()
    assert {reports_in(request)[0].split()[0] for request in model.requests} == {"Alpha", "Beta"}
    assert "planted-system" not in json.dumps(model.requests)
    on_left = []
    for person in people(owner.study, 2):
        while shown := person.next():
            left, right = ("Alpha", "Beta") if "Alpha" in shown["left"]["html"] else ("Beta", "Alpha")
            on_left.append(left)
            for guide in shown["rubric"]["dimensions"]:
                assert f"Report 1 ({left})" in guide["question"] and f"Report 2 ({right})" in guide["question"]
                assert [cue["side"] for cue in guide["cues"]] == ["left", "right"]
                for cue in guide["cues"]:
                    assert cue["quote"] in shown[cue["side"]]["html"]
                    assert cue["end"] - cue["start"] == len(cue["quote"])
            person.vote("a", shown)
    assert sorted(on_left) == ["Alpha"] * 8 + ["Beta"] * 8


def test_cues_are_kept_repaired_or_dropped_and_the_share_is_shown(owner_of, model):
    owner = owner_of(0, dimensions=ONE_DIMENSION)
    a = "Prices **rose  sharply** in March [3].\n\nThe harvest failed across the northern provinces that year."
    import_records(owner.study, [pair_record(0, report_a=a)])
    quotes = ["“Prices rose sharply in March.”", "The harvest failed across the northern province that year", "Made up"]
    model.script = [reply(cues=[{"report": side, "quote": quote} for quote in quotes for side in (1, 2)])]
    run_jobs()
    rubric = owner.study.rubrics.get()
    assert (rubric.cues_given, rubric.cues_held, rubric.cues_repaired) == (6, 1, 2)
    cues = rubric.content["dimensions"][0]["cues"]
    assert [cue["report"] for cue in cues] == ["a", "a"] and "provinces" in cues[1]["quote"]
    assert "17%" in owner.get("rubrics/").text


@pytest.mark.parametrize(
    ("text", "neutral"),
    [
        ("Does ⟦a⟧ or ⟦b⟧ explain the 2.5% better?", True),
        ("Check whether ⟦a⟧ is better sourced.", True),
        ("⟦a⟧是否比⟦b⟧更好？", True),
        ("⟦a⟧ is clearly better. Do you agree?", False),
        ("It is plain that ⟦b⟧ is stronger here.", False),
        ("⟦a⟧的论证更好。", False),
        ("Does the first report cite it?", False),
    ],
)
def test_a_rubric_may_ask_but_not_announce(text, neutral):
    content = Context(dimensions=[{"key": "depth", "question": text}])
    assert (fault_in(content) == "") == neutral


@pytest.mark.parametrize(
    ("text", "neutral"),
    [("The first report is better.", False), ("Prefer the left report.", False), ("Names the first response.", True)],
)
def test_a_weighted_rubric_names_no_winner_by_place(text, neutral):
    assert (fault_in(Weighted(items=[{"title": "Depth", "description": text, "weight": 3}])) == "") == neutral


@pytest.mark.parametrize("bad", [reply(question="Report 1 is better."), reply(good_example="..."), {"content": {}}])
def test_a_verdict_a_placeholder_or_a_missing_dimension_is_sent_back_for_repair(owner_of, model, bad):
    owner, model.script = owner_of(dimensions=ONE_DIMENSION), [bad, reply()]
    run_jobs()
    guide = owner.study.rubrics.get().content["dimensions"][0]
    assert (guide["question"], guide["good_example"], len(model.requests)) == ("Which?", "Deep.", 2)


def test_a_weighted_rubric_is_written_from_the_query_and_shared_with_later_pairs(owner_of, model):
    owner = owner_of(rubric="weighted")
    run_jobs()
    import_records(owner.study, [pair_record(0, id="later", report_b="Beta again.")])
    run_jobs()
    [request] = model.requests
    assert "Alpha" not in json.dumps(request) and owner.study.tallies.filter(ready=True).count() == 2
    tiers = [item["tier"] for item in Person(owner.study, "ann").next()["rubric"]["items"]]
    assert tiers == ["key", "key", "important", "important", "optional", "optional", "error"]


@pytest.mark.lengthy
def test_nobody_meets_a_query_in_two_arms_and_a_share_is_voted_in_all(owner_of, model):
    owner = owner_of(12, arms=["none", "context", "weighted"], all_arms_share=0.5, votes_per_pair=1)
    run_jobs()
    kinds = {}
    for person in people(owner.study, 3):
        met = []
        while shown := person.next():
            met.append(shown["query"])
            kinds.setdefault(shown["query"], []).append(shown["rubric"]["kind"])
            person.vote("a", shown)
        assert len(met) == len(set(met))
    assert len(kinds) == 12 and {len(each) for each in kinds.values()} == {1, 3}
    assert all(len(each) == len(set(each)) for each in kinds.values())
    assert len(model.requests) == sum(kind != "none" for each in kinds.values() for kind in each)
