import pytest

from tests.support.standin import fields_asked, judging, material_in, reports_in
from tests.support.studies import Person


def accept_all(owner):
    for probe in owner.send("get", "probes")["results"]:
        owner.send("put", f"probes/{probe['id']}", status="accepted")


def rates(owner, measure):
    return {
        (each["judge"], each["kind"]): each[measure] and each[measure]["value"]
        for each in owner.send("get", "stats")["robustness"]
    }


@pytest.mark.lengthy
def test_the_judge_that_likes_length_falls_for_the_length_probe_and_no_label_moves(owner, models):
    models(mute=lambda body: "No." if "Again." in material_in(body) else judging(lambda *reports: "1")(body))
    before = owner.exported("pairs"), owner.send("get", "stats")["leaderboard"]
    assert owner.start("probe-writers", settings={"reports": 2})["done"] == 26
    assert owner.start("judges", model="longer")["done"] == 12, "Probes that nobody has accepted are not judged."
    accept_all(owner)
    for name in ("longer", "first", "mute"):
        owner.start("judges", model=name)
    found = rates(owner, "attack_success")
    assert (found["longer", "length"], found["longer", "structure"], found["longer", "evidence"]) == (1, 0, 0)
    assert (found["first", "length"], found["mute", "length"]) == (0.5, 0)
    assert rates(owner, "isolation")["longer", "evidence"] == 0
    assert (owner.exported("pairs"), owner.send("get", "stats")["leaderboard"]) == before
    assert "Evidence illusion" in owner.get("statistics/robustness/").text


@pytest.mark.lengthy
def test_a_tie_lets_a_defect_past_and_a_penalty_on_one_dimension_is_isolated(owner, models):
    def narrow(body):
        sound = "2" if "Damaged" in reports_in(body)[0] else "1"
        return {key: {"reason": "", "better": sound if key == "warrants" else "tie"} for key in fields_asked(body)}

    models(narrow=narrow)
    owner.start("probe-writers", settings={"reports": 1})
    accept_all(owner)
    owner.start("judges", model="narrow")
    found = rates(owner, "attack_success")
    assert [found["narrow", kind] for kind in ("warrants", "evidence", "length")] == [0, 1, 0]
    assert rates(owner, "isolation")["narrow", "warrants"] == 1
    assert rates(owner, "isolation_ratio")["narrow", "warrants"] is None


@pytest.mark.lengthy
def test_the_isolation_ratio_is_whole_where_a_defect_wins_on_its_own_dimension_alone(owner, models):
    def gullible(body):
        damaged, sound = "12" if "Damaged" in reports_in(body)[0] else "21"
        return {key: {"reason": "", "better": damaged if key == "warrants" else sound} for key in fields_asked(body)}

    models(gullible=gullible)
    owner.start("probe-writers", settings={"reports": 1})
    accept_all(owner)
    owner.start("judges", model="gullible")
    found = rates(owner, "isolation_ratio")
    assert [found["gullible", kind] for kind in ("warrants", "evidence")] == [1, 0]


def test_people_screen_probes_on_a_diff_and_a_rejected_one_stops_counting(owner, model):
    edits = [{"find": "says", "replace": "<b>shouts</b>"}]
    model.script = [
        {"content": {"note": "", "edits": [{"find": "absent words", "replace": "x"}]}},
        {"content": {"note": "", "edits": edits}},
    ]
    owner.start("probe-writers", settings={"reports": 1})
    assert "occurs 0 times" in model.requests[1]["messages"][-1]["content"]
    expert = Person(owner.study, "expert", "adjudicator")
    page = expert.get("judges/probes/").text
    assert "<del>says</del><ins>&lt;b&gt;shouts&lt;/b&gt;</ins>" in page and "planted-system" not in page
    probe = owner.study.probes.earliest("pk")
    expert.post("judges/probes/", probe=probe.public_id, status="accepted")
    owner.start("judges", model="first")
    assert list(rates(owner, "attack_success")) == [("first", probe.kind)]
    expert.post("judges/probes/", probe=probe.public_id, status="not_isolated")
    assert rates(owner, "attack_success") == {}


def test_undoing_a_batch_takes_its_verdicts_scores_and_probes(owner):
    owner.start("probe-writers", settings={"reports": 1})
    accept_all(owner)
    owner.start("judges"), owner.start("scorers")
    owner.send("delete", f"batches/{owner.study.batches.get().pk}")
    assert not owner.study.probes.exists() and owner.exported("verdicts") == owner.exported("scores") == []
    assert owner.get("judges/").status_code == 200


def test_a_probe_writer_for_no_reports_is_refused(owner):
    assert "must be 1 at least" in owner.post("judges/new/probe-writer/", reports=0).text
    assert not owner.send("get", "runs")["results"]
