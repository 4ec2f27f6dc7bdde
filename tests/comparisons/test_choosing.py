"""Picking match-ups, and renaming."""

import json
from unittest.mock import patch

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.finding import PairFilter
from annotation.rebuilding import change_protocol, preview_change
from comparisons.findings import find
from exchange.undoing import undo_batch
from tests.support.comparing import answer, comparison, prefer, reports, vote_on
from tests.support.studies import Person, import_records, make_study, pair_record

pytestmark = pytest.mark.django_db
THREE = [each for system in ("v1", "v2", "v3") for each in reports(system, 4)]


def match_ups(study):
    return {(each.first, each.second): each.tallies.count() for each in study.match_ups.all()}


def test_a_second_import_with_another_baseline_makes_the_missing_pairs_and_can_be_undone():
    study = comparison(0)
    import_records(study, THREE, baseline="v1")
    again = import_records(study, THREE, baseline=["v2"])
    assert (again.pairs, again.pairs_known) == (4, 4)
    assert match_ups(study) == {("v1", "v2"): 4, ("v1", "v3"): 4, ("v2", "v3"): 4}
    undo_batch(study.batches.latest("pk"), None)
    assert match_ups(study) == {("v1", "v2"): 4, ("v1", "v3"): 4}


def test_a_new_system_meets_each_baseline_and_no_other():
    study = comparison(0)
    import_records(study, THREE, baseline="v1")
    import_records(study, reports("v4", 4), baseline=["v2", "v3"])
    assert set(match_ups(study)) == {("v1", "v2"), ("v1", "v3"), ("v2", "v4"), ("v3", "v4")}


def test_a_baseline_may_have_come_in_a_file_of_pairs():
    study = comparison(0)
    pair = {"query": "Question 0?", "report_a": "Style1", "report_b": "Style2", "system_a": "v1", "system_b": "v2"}
    import_records(study, [pair])
    import_records(study, reports("v3", 1), baseline=["v2"])
    Person(study, "owner", "owner").send("post", "match-ups", system="v3", against=["v1"])
    assert match_ups(study) == {("v1", "v2"): 1, ("v2", "v3"): 1, ("v1", "v3"): 1}


def test_the_owner_sees_the_cost_and_adds_a_match_up_later():
    study = comparison(0, full_count_share=0.1)
    import_records(study, [each for system in ("v1", "v2", "v3") for each in reports(system, 100)], baseline="v1")
    import_records(study, reports("apart", 1, start=500))
    owner = Person(study, "owner", "owner")
    offered = {each["system"]: each for each in owner.get("match-ups/new/?system=v3").context["opponents"]}
    assert (offered["v2"]["cost"], offered["v2"]["match_up"]) == ({"lopsided": 20, "close": 120, "most": 300}, None)
    assert "no query in common" in owner.post("match-ups/add/", system="v3", against=["v2", "apart"]).text
    assert "at least one other" in owner.post("match-ups/add/", system="v3").text
    for _twice in range(2):
        owner.post("match-ups/add/", system="v3", against=["v2"])
    assert (
        match_ups(study)["v2", "v3"] == study.tallies.filter(state="open", batch__name="v3 against v2").count() == 100
    )
    assert study.batches.count() == 3


def test_a_renamed_system_keeps_its_votes_and_its_mask_and_is_known_again_under_its_new_name():
    study = comparison(0)
    import_records(study, reports("v1", 12) + reports("latest2", 12, words="\n\nAs latest2, I think so."))
    owner, voter = Person(study, "owner", "owner"), Person(study, "voter")
    prefer(voter, "v2")
    for _twice in range(2):
        assert "Renamed." in owner.post("names/system/", old="latest2", name=" zeta2 ").text
    assert "latest2" not in str(voter.next())
    vote_on([voter], lambda *_: "v2")
    assert answer(owner, "zeta2", "v1")["winner"] == "zeta2"
    assert {row["system_" + row["label"]] for row in owner.exported("gold")} == {"zeta2"}
    assert "latest2" in owner.exported("writer-training")[0]["mask_systems"]
    again = import_records(study, reports("zeta2", 12, words="\n\nAs latest2, I think so."))
    assert (again.pairs, again.pairs_known, again.reports) == (0, 12, 0)
    assert "already has a system" in owner.post("names/system/", old="v1", name="ZETA2").text


def test_a_stale_tab_does_not_rename_a_batch():
    study = comparison(2)
    owner, page = Person(study, "owner", "owner"), f"batches/{study.batches.get().pk}/name/"
    owner.post(page, old="records.jsonl", name="Week 1")
    assert "Someone has renamed it" in owner.post(page, old="records.jsonl", name="Other").text
    assert study.batches.get().name == "Week 1"


def test_the_preview_costs_only_the_sample_and_says_when_a_name_was_given_up():
    owner = Person(comparison(2), "owner", "owner")
    owner.post("names/system/", old="v1", name="first")
    lines = "".join(json.dumps(each) + "\n" for system in ("v1", "v3", "v4") for each in reports(system, 20, start=2))
    shown = owner.post("import/", files=SimpleUploadedFile("more.jsonl", lines.encode()))
    assert "“v1” was renamed" in shown.text and [each["queries"] for each in shown.context["match_ups"]] == [20] * 3
    sampled = owner.browser.post(shown.redirect_chain[-1][0], {"sample": 1})
    assert [each["queries"] for each in sampled.context["match_ups"]] == [7, 6, 7]


def test_the_preview_of_one_more_system_shows_it_beside_a_stored_report():
    owner = Person(comparison(2), "owner", "owner")
    lines = "".join(json.dumps(each | {"report": "Newly brought."}) + "\n" for each in reports("v3", 2))
    new, stored = owner.post("import/", files=SimpleUploadedFile("v3.jsonl", lines.encode())).context["pair"]["reports"]
    assert "Newly brought." in new and "Style" in stored


def test_the_preview_of_a_first_system_says_that_it_makes_no_pairs():
    owner = Person(make_study(0), "owner", "owner")
    lines = "".join(json.dumps(each) + "\n" for each in reports("v1", 2))
    assert "make no pairs yet" in owner.post("import/", files=SimpleUploadedFile("v1.jsonl", lines.encode())).text


def test_the_preview_of_one_more_system_follows_the_sample_and_the_baseline():
    owner = Person(study := comparison(20), "owner", "owner")
    lines = "".join(json.dumps(each) + "\n" for each in reports("v3", 20))
    page = owner.post("import/", files=SimpleUploadedFile("v3.jsonl", lines.encode())).redirect_chain[-1][0]
    for number in (1, 2):
        assert f"Style{number}" in owner.browser.post(page, {"baseline": f"v{number}"}).context["pair"]["reports"][1]
    foreseen = sum(each["queries"] for each in owner.browser.post(page, {"sample": 1}).context["match_ups"])
    assert foreseen == import_records(study, reports("v3", 20), sample=1).pairs == 20


def test_a_pair_is_found_by_the_part_of_its_id_that_a_list_shows():
    import_records(study := comparison(2), [pair_record(1) | {"id": "2026-Q3-Japan-elderly-0001"}])
    assert PairFilter(q="2026-q3-japan-elder…").matching(study).count() == 1


def test_many_imported_votes_have_their_match_up_looked_at_as_often_as_a_few(monkeypatch):
    monkeypatch.setattr("adjudication.settling.AT_ONCE", 2)

    def looks(queries):
        study = comparison(queries, slug=f"of-{queries}")
        votes = [
            {"pair_id": pair.external_id, "annotator": "ann", "choice": "a" if pair.system_a == "v2" else "b"}
            for pair in study.pairs.all()
        ]
        with patch("comparisons.steering.find", wraps=find) as found:
            import_records(study, votes)
        assert study.match_ups.get().state != "collecting"
        return found.call_count

    assert looks(80) == looks(40)


def test_going_over_to_every_vote_is_costed_with_the_pairs_that_have_none():
    study = comparison(40)
    vote_on([Person(study, "voter")], lambda *_: "v2")
    effect = preview_change(study, study.protocol.changed({"stopping": "full"}))
    change_protocol(study, None, {"stopping": "full"})
    assert effect.votes_wanted == sum(study.tallies.values_list("wanted", flat=True)) == 40 * 3 - 10


@pytest.mark.parametrize("sought", [" P7 ", "57", "japan ELDERLY", "Parkinson’s"])
@pytest.mark.lengthy
def test_a_pair_is_found_as_people_type(sought):
    study = comparison(2)
    query = "Parkinson's among the elderly in Japan?"
    import_records(study, [{"id": "57", "query": query}])
    import_records(study, [pair_record(7, query=query)])
    assert [each.pair.external_id for each in PairFilter(q=sought).matching(study)] == ["p7"]
