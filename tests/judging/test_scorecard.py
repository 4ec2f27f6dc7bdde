import json
import math
from collections import Counter, defaultdict
from functools import partial

import pytest

from dashboards.figures import compute_figures
from dashboards.filters import Filters
from pairmark.errors import UserError
from pairmark.jobs import scheduler
from tests.support.public_votes import mt_bench_records
from tests.support.standin import material_in
from tests.support.studies import Person, import_records, import_text, make_study, pair_record, run_all_jobs


def cards(owner, key="judges", **filters):
    return {each["name"]: each for each in owner.send("get", "stats", **filters)[key]}


def values(card, *names):
    return [card[name]["value"] for name in names]


@pytest.mark.lengthy
def test_judges_of_known_behaviour_get_their_known_scores(owner):
    for name in ("oracle", "first", "longer", "shy"):
        assert owner.start("judges", model=name)["done"] == (9 if name == "shy" else 12)
    found, measures = cards(owner), ("agreement", "swap_consistency", "side_bias", "length_bias")
    assert values(found["oracle"], *measures) == pytest.approx([1, 1, 0.5, 1 / 3])
    assert values(found["first"], *measures) == [0, 0, 1, 0.5]
    assert values(found["longer"], *measures) == pytest.approx([1 / 3, 1, 0.5, 1])
    assert (*values(found["shy"], "agreement"), found["shy"]["agreement"]["n"], found["shy"]["no_verdict"]) == (
        0.75,
        12,
        3,
    )
    assert {topic: each["value"] for topic, each in found["longer"]["topics"].items()} == {"Art": 1, "Law": 0}
    assert found["longer"]["dimensions"].keys() == {"alignment"} and found["oracle"]["cost"]["tokens_in"] > 0
    better = {tuple(each["names"]) for each in owner.send("get", "stats")["judge_comparisons"] if each["better"]}
    assert better == {("oracle", "first"), ("shy", "first"), ("oracle", "longer")}


@pytest.mark.lengthy
def test_a_vote_ensemble_needs_a_majority_and_a_consensus_abstains_without_everyone(owner):
    for name in ("oracle", "twin", "longer", "first"):
        owner.start("judges", model=name)
    found = cards(owner, "ensembles", ensemble="oracle,twin,longer")
    assert (found["vote"]["agreement"]["value"], found["consensus"]["no_verdict"]) == (1, 8)
    assert found["consensus"]["agreement"]["value"] == pytest.approx(1 / 3)
    assert cards(owner, "ensembles")["vote"]["agreement"]["value"] == pytest.approx(1 / 3)


@pytest.mark.lengthy
def test_verdicts_change_no_label_reach_no_annotator_and_are_asked_blind(owner, model):
    import_records(owner.study, [pair_record(50)])
    before = [owner.exported(name) for name in ("pairs", "votes")]
    assert owner.start("judges", model="first", settings={"pairs": "all"})["done"] == 13
    assert [owner.exported(name) for name in ("pairs", "votes")] == before
    assert "it is" not in json.dumps(Person(owner.study, "ann").next())
    assert len(model.requests) == 26 and "planted-system" not in json.dumps(model.requests)


def test_a_worker_is_not_reported_missing_just_because_no_model_is_configured(owner, monkeypatch):
    scheduler.heartbeat()
    monkeypatch.setattr("pairmark.llm.catalog.configured", dict)
    context = owner.get("judges/").context
    assert context["problem"] and context["worker_alive"]


def test_a_large_studys_page_asks_for_each_runs_card_once_it_is_shown(owner, monkeypatch):
    card = f"runs/{owner.send('post', 'judges', model='oracle')['id']}/"
    assert "Not yet done" in owner.get("judges/").text
    monkeypatch.setattr("dashboards.snapshots.SMALL", 0)
    page = owner.get("judges/").text
    assert "Not yet done" not in page and f'{card}" hx-trigger="load"' in page
    assert "Not yet done" in owner.get(card).text


@pytest.mark.lengthy
def test_a_run_shows_its_estimate_keeps_its_budget_and_resumes_without_repeating(owner, model):
    run = owner.send("post", "judges", model="oracle")
    assert (run["state"], run["missing"], model.requests) == ("new", 12, []) and run["estimate"]["tokens_in"] > 5000
    owner.post(f"runs/{run['id']}/start/", budget="9000")
    run_all_jobs()
    halted = owner.send("get", f"runs/{run['id']}")
    assert 0 < halted["done"] < 12 and halted["spent"] <= 9000 and "budget" in owner.get("judges/").text
    assert "oracle: The budget" in owner.get().text
    assert owner.start("judges", model="oracle")["done"] == halted["done"], "Resuming keeps the budget."
    owner.send("post", f"runs/{run['id']}", action="start", budget=None)
    run_all_jobs()
    assert cards(owner)["oracle"]["judged"] == 12 and len(model.requests) == 24
    owner.post(f"runs/{run['id']}/delete/")
    assert cards(owner) == {}


@pytest.mark.lengthy
def test_a_server_error_is_a_failure_to_retry_and_not_a_wrong_verdict(owner, model):
    model.script = [{"status": 500}] * 4
    run = owner.start("judges", model="oracle")
    assert [each["error"] for each in run["failures"]] == ["HTTP 500: planned"]
    assert cards(owner)["oracle"]["agreement"]["n"] == 11
    assert owner.start("judges", model="oracle")["failed"] == 0 and cards(owner)["oracle"]["agreement"]["n"] == 12


@pytest.mark.lengthy
def test_each_rubric_reaches_the_judge_and_a_context_rubric_follows_the_order(owner, model):
    owner.start("judges", model="oracle", settings={"rubric": "none"})
    assert "Which report does what" not in json.dumps(model.requests)
    owner.start("judges", model="oracle", settings={"rubric": "context"})
    asked = [material_in(each) for each in model.requests if "<rubric-" in material_in(each)]
    assert len(asked) == 24
    for material in asked:
        first = material.split("<report-1-")[1].split()[1]
        assert f"Report 1 ({first})" in material and f"Report 2 ({first})" not in material


def test_a_judge_that_cannot_write_its_context_rubric_counts_as_wrong(owner):
    owner.start("judges", model="shy", settings={"rubric": "context"})
    assert cards(owner)["shy-context"]["no_verdict"] == 3


def test_an_imported_verdict_may_be_missing_but_a_persons_vote_may_not(owner):
    import_text(owner.study, "pair_id,annotator,choice,model\np0,j,a,true\np1,j,Error,true\np2,j,,true\n", "v.csv")
    assert (cards(owner)["j"]["agreement"]["value"], cards(owner)["j"]["no_verdict"]) == (pytest.approx(1 / 3), 2)
    assert owner.get(f"pairs/{owner.study.pairs.get(external_id='p1').public_id}/").status_code == 200
    with pytest.raises(UserError, match="a, b or tie"):
        import_text(owner.study, "pair_id,annotator,choice\np0,r,error\n", "v.csv")


def test_the_pairs_where_they_differ_come_with_reasons_numbered_for_the_pair(owner):
    run = owner.start("judges", model="longer")
    found = owner.send("get", f"judges/{run['id']}/differences")["results"]
    assert [each["pair_id"] for each in found] == [f"p{number}" for number in range(4, 12)]
    assert [(each["choice"], each["reasons"]["overall"]) for each in found[0]["verdicts"]] == [
        ("b", "Report 2 it is.")
    ] * 2
    assert owner.get(f"judges/{run['id']}/?topic=Law").text.count("With Report 2 first") == 8


@pytest.mark.lengthy
def test_differences_are_read_only_as_far_as_they_are_shown(owner, monkeypatch):
    for name, value in {
        "differences.READ_AT_ONCE": 3,
        "views.DIFFERENCES_A_PAGE": 2,
        "views.DIFFERENCES_AHEAD": 4,
    }.items():
        monkeypatch.setattr(f"judging.{name}", value)
    path = f"judges/{owner.start('judges', model='longer')['id']}/"
    first, last = owner.get(path), owner.get(f"{path}?page=4")
    assert ">4+<" in first.text and ">8<" in last.text
    assert [each["pair_id"] for each in last.context["pairs"]] == ["p10", "p11"]
    listed = partial(owner.api.get, f"/api/v1/studies/study/{path}differences/")
    after = listed({"limit": 5}).json()["next"]
    assert [each["pair_id"] for each in listed({"after": after}).json()["results"]] == ["p9", "p10", "p11"]


@pytest.mark.lengthy
def test_exported_verdicts_import_elsewhere_with_both_orders(owner):
    for name in ("first", "oracle", "shy"):
        owner.start("judges", model=name)
    other = Person(make_study(0, slug="other", votes_per_pair=1), "own", "owner")
    for name in ("pairs", "votes", "verdicts", "verdicts"):
        import_records(other.study, owner.exported(name))
    found = cards(other)
    assert other.study.votes.count() == 12 + 72 and found["first"]["both_orders"] and found["shy"]["no_verdict"] == 3
    assert values(found["first"], "agreement", "side_bias") + values(found["oracle"], "agreement") == [0, 1, 1]


def test_76_of_102_is_shown_with_its_interval_and_is_not_called_better_than_75(db):
    study = make_study(0, votes_per_pair=1)
    import_records(study, [pair_record(number, votes=[{"annotator": "r", "choice": "a"}]) for number in range(102)])
    rows = [f"p{n},{name},{'ab'[n >= right]},true" for name, right in (("x", 76), ("y", 75)) for n in range(102)]
    import_text(study, "\n".join(["pair_id,annotator,choice,model", *rows]), "verdicts.csv")
    page = Person(study, "own", "owner").get("statistics/judges/").text
    assert "74.5%" in page and "65.3% to 82.0%" in page and "x †" in page
    assert "no clear difference" in page and ">better<" not in page


@pytest.mark.lengthy
def test_gpt_4_on_mt_bench_matches_a_computation_from_the_raw_files(db, shared):
    def read(name):
        for row in map(json.loads, (shared / "votes" / f"mtbench-{name}.jsonl").read_text().splitlines()):
            yield (
                (row["question_id"], row["turn"], frozenset((row["model_a"], row["model_b"]))),
                str(row["judge"]),
                row.get(row["winner"], "tie"),
            )

    def majority(votes):
        return next((choice for choice, count in Counter(votes).items() if 2 * count > len(votes)), None)

    latest = {(pair, rater): winner for pair, rater, winner in read("human")}
    people = defaultdict(list)
    for (pair, _rater), winner in latest.items():
        people[pair].append(winner)
    by_query = defaultdict(list)
    for pair, _judge, winner in read("gpt4"):
        if label := majority(people.get(pair, [])):
            by_query[pair[:2]].append(winner == label)
    n, right = sum(map(len, by_query.values())), sum(map(sum, by_query.values()))
    share, clusters, z = right / n, len(by_query), 1.959964
    variance = (
        sum((sum(each) - share * len(each)) ** 2 for each in by_query.values()) / n**2 * clusters / (clusters - 1)
    )
    size = min(n, share * (1 - share) * n / (n - 1) / variance)
    low = (share + z**2 / 2 / size - z * math.sqrt(share * (1 - share) / size + z**2 / 4 / size**2)) / (1 + z**2 / size)
    peers = [
        vote == others
        for votes in people.values()
        for at, vote in enumerate(votes)
        if (others := majority(votes[:at] + votes[at + 1 :]))
    ]

    study = make_study(0, votes_per_pair=1)
    import_records(study, [*mt_bench_records(shared), *mt_bench_records(shared, "gpt4")])
    figures = compute_figures(study, Filters())
    (card,) = figures["judges"]
    print(card["agreement"], figures["people"], figures["judge_leaderboards"])
    assert [card["agreement"][key] for key in ("value", "n", "low")] == pytest.approx([share, n, low])
    assert not card["both_orders"] and card["swap_consistency"]["value"] is None
    assert figures["people"]["agreement"]["value"] == pytest.approx(sum(peers) / len(peers))


def test_a_leaderboard_by_judge_is_corrected_by_the_labels_and_kept_apart_from_theirs(db):
    """People find the two systems level. The judge gives the first one nearly every pair."""
    study = make_study(0, votes_per_pair=1)
    records = [
        pair_record(n, votes=[{"annotator": "j", "choice": "ab"[n % 8 == 1], "model": True}]) for n in range(400)
    ]
    for number, record in enumerate(records[:80]):
        record["votes"].append({"annotator": "r", "choice": "ab"[number % 2]})
    import_records(study, records)
    figures = compute_figures(study, Filters())
    rates = next(each for each in figures["judge_leaderboards"][0]["systems"] if each["system"].endswith("x"))
    assert values(rates, "judge_alone", "corrected") == pytest.approx([0.875, 0.5])
    assert [each["rating"]["value"] for each in figures["leaderboard"]] == pytest.approx([1000, 1000])
    assert "Model-labelled" in Person(study, "own", "owner").get("statistics/leaderboard/").text
