from statistics import fmean, stdev

import pytest

from judging.questions import rubric_score
from rubrics.content import Item
from tests.support.standin import rating, weighted_reply
from tests.support.studies import Person, import_records, make_study, run_all_jobs


def scorers(owner):
    return {each["name"]: each for each in owner.send("get", "stats")["scorers"]}


def test_a_score_is_the_weighted_mean_with_errors_counting_against():
    items = [Item(title="t", description="", weight=weight) for weight in (5, 3, -2)]
    assert rubric_score([10, 4, 10], items) == pytest.approx((5 + 1 - 2) / 6)
    assert rubric_score([10, 10, 1], items) == pytest.approx(8 / 6)


@pytest.mark.lengthy
def test_sources_are_compared_by_accuracy_and_paired_d(owner, models):
    def rate(report, field):
        return 5 if field == "overall" else 3 + 4 * ("GOOD" in report) + ("More" in report)

    models(marker=rating(rate), writer=None)
    import_records(owner.study, [{"query": f"What of topic {number}?"} | weighted_reply() for number in range(6)])
    for settings in (
        {"source": "none"},
        {"source": "general"},
        {"source": "imported"},
        {"source": "generator", "generator": "writer"},
    ):
        owner.start("scorers", model="marker", settings=settings)
    found = {name.removeprefix("marker + "): each["independent"] for name, each in scorers(owner).items()}
    accuracies = {name: (each["accuracy"]["value"], each["accuracy"]["n"]) for name, each in found.items()}
    assert accuracies == {"none": (0, 12), "general": (1, 12), "imported": (1, 6), "writer": (1, 12)}
    leads = [5] * 4 + [3] * 8
    assert (
        found["writer"]["cohen_d"]["value"] == pytest.approx(fmean(leads) / stdev(leads))
        and found["none"]["equal"] == 12
    )
    assert owner.study.rubrics.count() == 6 and len(owner.exported("scores")) == 24 * 3 + 12
    assert "marker + writer" in owner.get("statistics/scoring/").text


def test_a_rubric_whose_weights_do_not_sum_above_zero_gives_no_score_and_says_why(owner, model):
    items = [{"title": "Bad", "description": "", "weight": -2}, {"title": "Good", "description": "", "weight": 1}]
    owner.study.rubrics.create(
        query=owner.study.queries.first(),
        arm="weighted",
        kind="weighted",
        version=1,
        origin="imported",
        content={"items": items},
    )
    assert "do not add up" in owner.start("scorers", settings={"source": "imported"})["failures"][0]["error"]
    found = scorers(owner)["default + imported"]["independent"]
    assert (found["accuracy"]["value"], found["no_score"], model.requests) == (None, 1, [])


@pytest.mark.parametrize(
    ("shown", "circular"), [("weighted", {"study", "default"}), ("general", {"general"}), ("none", set())]
)
@pytest.mark.lengthy
def test_labels_cast_under_the_rubric_being_scored_are_reported_apart(db, models, shown, circular):
    items = [item | {"title": "Another"} for item in weighted_reply()["items"]]
    models(other=lambda body: {"items": items})
    owner = Person(make_study(2, votes_per_pair=1, rubric=shown), "own", "owner")
    run_all_jobs()
    owner.vote(), owner.vote()
    for source in ("none", "general", "study"):
        owner.start("scorers", settings={"source": source})
    for generator in ("default", "other"):
        owner.start("scorers", settings={"source": "generator", "generator": generator})
    found = {name.removeprefix("default + "): each for name, each in scorers(owner).items()}
    assert {name for name, each in found.items() if each["circular"]["accuracy"]["n"] == 2} == circular
    assert all(found[name]["independent"]["accuracy"]["n"] == 0 for name in circular)
    assert ("Circular labels" in owner.get("statistics/scoring/").text) == bool(circular)


def test_a_ruling_made_under_the_rubric_is_circular_too(owner):
    owner.send("post", f"pairs/{owner.study.pairs.first().public_id}/ruling", choice="a", reason="Mine.")
    owner.start("scorers")
    assert scorers(owner)["default + general"]["circular"]["accuracy"]["n"] == 1
