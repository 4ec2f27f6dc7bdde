"""Rubrics written elsewhere."""

import json

import pytest

from exchange.exporting import export
from exchange.importing import Options, import_files
from pairmark.errors import UserError
from pairmark.input_files import InputFile
from studies.dimensions import LOGIC
from tests.support.studies import SYSTEM_FILES, import_records, import_text, make_study, pair_record, people, run_jobs

pytestmark = pytest.mark.django_db
ITEMS = [
    {"title": "Scope", "description": "key criterion: Covers it.", "weight": 5},
    {"title": "Invention", "description": "Error Criterion: Makes things up.", "weight": -2},
]


def aspects(**fields):
    entry = {
        "question": "A reader asks: does A or B explain vitamin B?",
        "good_example": "Clear.",
        "bad_example": "Muddled.",
        "span_hint": 'A: "its first reason"; B: "a second opinion"',
    }
    return [entry | fields | {"aspect": each.name.title().replace("&", "and")} for each in reversed(LOGIC)]


def test_aspects_are_matched_by_name_and_their_letters_follow_the_reports():
    study = make_study(rubric="context", dimensions=LOGIC, votes_per_pair=2)
    import_records(study, [{"id": "p0", "aspect_rubrics": aspects()}])
    orders = set()
    for person in people(study, 2):
        shown = person.next()
        a, b = (1, 2) if "Alpha" in shown["left"]["html"] else (2, 1)
        orders.add(a)
        for guide in shown["rubric"]["dimensions"]:
            assert guide["question"] == f"A reader asks: does Report {a} or Report {b} explain vitamin B?"
            assert [cue["quote"] in shown[cue["side"]]["html"] for cue in guide["cues"]] == [True, True]
    assert orders == {1, 2}


@pytest.mark.parametrize("rubric", [ITEMS, {"items": ITEMS}, json.dumps(ITEMS)])
def test_weighted_items_are_matched_by_query_and_lose_their_category(rubric):
    study = make_study(rubric="weighted")
    for added in (1, 0):
        assert import_records(study, [{"query": "What of topic 0?", "rubric": rubric}]).rubrics == added
    items = people(study, 1)[0].next()["rubric"]["items"]
    assert [(item["tier"], item["description"]) for item in items] == [
        ("key", "Covers it."),
        ("error", "Makes things up."),
    ]


def test_a_pair_without_an_id_can_bring_its_own_rubric():
    study, record = make_study(0, rubric="context", dimensions=LOGIC), pair_record(0, rubric=aspects())
    del record["id"]
    import_records(study, [record])
    assert study.tallies.get().ready


@pytest.mark.lengthy
def test_the_public_criteria_give_every_query_a_rubric(shared):
    study = make_study(0, rubric="weighted")
    for paths in (SYSTEM_FILES[:2], [shared / "reports" / "criteria.jsonl"]):
        summary = import_files(study, [InputFile(path, path.name) for path in paths], Options())
    assert summary.rubrics == 100 and not study.tallies.filter(ready=False).exists()


def test_an_export_comes_back_as_the_same_current_rubrics_in_the_same_arms(model):
    settings = {"arms": ["context", "weighted", "imported"], "all_arms_share": 1, "dimensions": LOGIC}
    source = make_study(**settings)
    run_jobs()
    for question in ("Old?", "Does Report B name Company A?"):
        ours = [{"key": "evidence", "question": question, "cues": []}]
        import_records(source, [{"pair_id": "p0", "dimensions": ours}], rubric_arm="imported")
    copy = make_study(slug="copy", **settings)
    import_text(copy, b"".join(reversed(b"".join(export(source, "rubrics")).splitlines(True))))
    before, after = (dict(each.rubrics.filter(current=True).values_list("arm", "content")) for each in (source, copy))
    assert before == after and after["imported"]["dimensions"][0]["question"] == "Does ⟦b⟧ name Company A?"
    assert copy.tallies.filter(ready=True).count() == 3


@pytest.mark.parametrize(
    ("record", "words"),
    [
        ({"id": "absent", "rubric": ITEMS}, "no pair or query"),
        ({"id": "p0", "rubric": aspects()}, "none of this study's dimensions"),
        ({"id": "p0", "rubric": ITEMS[1:]}, "more than 0"),
        ({"id": "p0", "rubric": []}, "empty"),
        ({"id": "p0", "rubric": "Be fair."}, "not laid out"),
        ({"id": "p0", "criterions": {"insight": [{"weight": 1}]}}, "not laid out"),
    ],
)
def test_a_rubric_that_cannot_be_used_names_its_line_and_nothing_is_kept(record, words):
    study = make_study(rubric="weighted")
    with pytest.raises(UserError, match=f"line 2: .*{words}"):
        import_records(study, [{"id": "p0", "rubric": ITEMS}, record])
    assert not study.rubrics.exists()
