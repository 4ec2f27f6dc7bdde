import csv
import io
import json
import re
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from dashboards import snapshots
from dashboards.figures import compute_figures
from dashboards.filters import Filters
from dashboards.panels import SECTIONS
from tests.support.public_votes import mt_bench_records, pandalm_records
from tests.support.studies import Person, import_records, make_study, pair_record, people, run_jobs

pytestmark = pytest.mark.django_db
PAGES = ["", "report/", *(f"statistics/{section}/" for section in SECTIONS)]


def voted(number, choices, **more):
    votes = [{"annotator": f"r{at}", "choice": {"t": "tie"}.get(each, each)} for at, each in enumerate(choices)]
    return pair_record(number, votes=votes, **more)


def test_pandalm_comes_out_to_six_digits(shared):
    study = make_study(0)
    summary = import_records(study, pandalm_records(shared))
    assert (summary.pairs, summary.empty) == (999, 54)
    agreement = compute_figures(study, Filters())["agreement"]
    assert round(agreement["overall"]["fleiss_kappa"]["value"], 6) == 0.864175
    assert round(agreement["overall"]["krippendorff_alpha"]["value"], 6) == 0.864221
    kappas = {round(each["cohen_kappa"]["value"], 6) for each in agreement["annotator_pairs"]}
    assert kappas == {0.852023, 0.878944, 0.861661}
    assert [study.tallies.filter(label=label).count() for label in ("a", "b", "tie")] == [422, 472, 105]


@pytest.mark.lengthy
def test_mt_bench_ratings_come_out_within_a_point(shared):
    study = make_study(0)
    assert import_records(study, mt_bench_records(shared)).votes == 3355
    assert import_records(study, mt_bench_records(shared)).votes == 0
    ratings = [each["rating"]["value"] for each in compute_figures(study, Filters())["leaderboard"]]
    assert ratings == pytest.approx([1177.4, 1111.7, 1104.2, 990.1, 867.7, 749.0], abs=0.1)


@pytest.mark.parametrize("choices", [None, "", "a", "aaa"])
def test_a_study_with_nothing_to_measure_says_so_on_every_page(choices):
    study = make_study(0)
    if choices is not None:
        import_records(study, [voted(number, choices) for number in range(3)])
    owner = Person(study, "own", "owner")
    for page in PAGES:
        reply = owner.get(page)
        # As a whole word: a form's random token may hold the three letters.
        assert reply.status_code == 200 and not re.search(r"\b(nan|inf)\b", reply.text, re.I)
    kappa = owner.api.get("/api/v1/studies/study/stats/").json()["agreement"]["overall"]["fleiss_kappa"]
    assert kappa["value"] is None and kappa["why"] in owner.get("statistics/agreement/").text


def test_seeds_and_models_stay_out_of_agreement_and_are_counted():
    study = make_study(0, gold=1, seed_rate=1)
    record = voted(1, "ab")
    record["votes"].append({"annotator": "judge", "choice": "a", "model": True})
    import_records(study, [record])
    person = Person(study, "ann")
    person.vote(), person.vote()
    figures = compute_figures(study, Filters())
    assert figures["votes"] == {
        "total": 5,
        "counted": 3,
        "counted_imported": 2,
        "in_agreement": 3,
        "excluded": {"seed": 1, "model": 1},
    }
    assert figures["agreement"]["overall"]["observed"]["value"] == pytest.approx(1 / 3)
    assert (figures["judges"][0]["name"], figures["judges"][0]["agreement"]["value"]) == ("judge", 1)


def test_each_filter_narrows_the_figures_and_the_pairs_behind_them():
    study = make_study(0)
    import_records(study, [voted(1, "aab", topic="Law", language="fr", system_a="z"), voted(2, "bb")])
    import_records(study, [voted(3, "ab")], "second.jsonl")
    owner = Person(study, "own", "owner")
    for name, value, pairs in [
        ("topic", "Law", 1),
        ("language", "fr", 1),
        ("system", "z", 1),
        ("annotator", "r2", 1),
        ("batch", study.batches.earliest("pk").pk, 2),
        ("until", "2001-01-01", 0),
        ("since", "2001-01-01", 3),
    ]:
        assert compute_figures(study, Filters.parse({name: value}))["agreement"]["overall"]["observed"]["n"] == pairs
        assert owner.get(f"pairs/?{name}={value}").context["page"].paginator.count == pairs
    assert compute_figures(study, Filters(dimension="coherence"))["votes"]["total"] == 0
    assert compute_figures(study, Filters())["agreement"]["batches"][1]["flagged"]


def test_someone_who_always_picks_the_left_report_shows_as_biased():
    study = make_study(12)
    person = Person(study, "ann")
    while shown := person.next():
        person.act(shown, "vote", choice="left")
    left = compute_figures(study, Filters())["annotators"][0]["left"]
    assert (left["value"], left["n"]) == (1, 12) and left["low"] > 0.5


def test_an_experiment_compares_arms_and_keeps_each_annotator_to_one_arm_a_query():
    study = make_study(0, arms=["none", "general"], all_arms_share=1, votes_per_pair=2)
    import_records(study, [pair_record(number, query=f"Query {number // 2}") for number in range(16)])
    for person in people(study, 4):
        while shown := person.next():
            person.vote("a" if shown["rubric"]["kind"] == "none" else "b", shown)
        assert person.member.assignments.values("query_key", "arm").distinct().count() == 8
    (difference,) = compute_figures(study, Filters())["experiment"]["differences"]
    assert (difference["label_changed"]["value"], difference["label_changed"]["n"]) == (1, 16)


def test_names_stay_text_in_pages_and_downloads_and_out_of_the_report():
    study = make_study(0)
    records = [voted(number, "aab", system_a="=SUM(1)<script>") for number in range(3)]
    import_records(study, records + [pair_record(9, votes=[{"annotator": "planted-name", "choice": "a"}])])
    owner = Person(study, "own", "owner")
    assert "<script>" not in owner.get("statistics/leaderboard/").text
    rows = list(csv.reader(io.StringIO(owner.get("statistics/leaderboard/leaderboard.csv").text)))
    assert "'=SUM(1)<script>" in [row[0] for row in rows] and rows[0][-1] == "Rating (n)"
    report = owner.get("report/").text
    assert "planted-name" not in report and "href=" not in report and "src=" not in report


def test_a_large_study_is_served_from_a_snapshot_that_shows_its_age(monkeypatch):
    monkeypatch.setattr(snapshots, "SMALL", 1)
    study = make_study(0)
    import_records(study, [voted(number, "aab") for number in range(3)])
    owner = Person(study, "own", "owner")
    assert all("being computed" in owner.get(page).text for page in PAGES if page != "report/")
    assert (
        "Fleiss" in owner.get("report/?download").text
        and b"Fleiss" in owner.get("statistics/agreement/agreement.csv").content
    )
    run_jobs()
    assert " ago." in owner.get().text and " ago." in owner.get("statistics/agreement/").text
    assert json.loads(owner.api.get("/api/v1/studies/study/stats/").content)["pairs"]["decided"] == 3
    import_records(study, [voted(9, "aaa")])
    assert "on their way" in owner.get().text and owner.get("report/").context["figures"]["pairs"]["decided"] == 4


@pytest.mark.lengthy
def test_dashboards_take_no_more_queries_for_more_pairs_and_never_read_report_text():
    def queries(slug, count):
        study = make_study(0, slug=slug)
        import_records(study, [voted(number, "aab") for number in range(count)])
        owner = Person(study, slug, "owner")
        with CaptureQueriesContext(connection) as captured:
            assert {owner.get(page).status_code for page in [*PAGES, "pairs/"]} == {200}
        assert not any("studies_report" in query["sql"] for query in captured)
        return len(captured)

    assert queries("few", 2) == queries("many", 40)


def test_a_dimension_filter_leaves_known_answers_and_outcomes_as_they_are():
    study = make_study(gold=1, seed_rate=1, votes_per_pair=1, verdicts="dimensions")
    person = Person(study, "ann")
    while shown := person.next():
        person.vote("a", shown, dimensions=dict.fromkeys(shown["form"]["dimensions"], "both_bad"))
    figures = compute_figures(study, Filters(dimension="coherence"))
    assert figures["annotators"][0]["seeds"]["value"] == figures["adjudication"]["shares"]["unanimous"]["value"] == 1
    assert compute_figures(study, Filters.parse({"until": "2001-01-01"}))["pairs"]["total"] == 0


def test_days_are_the_readers_own_in_filters_lists_and_the_overview():
    owner = Person(make_study(), "own", "owner")
    owner.vote()
    owner.study.votes.update(cast_at=(late := timezone.now().replace(hour=20) - timedelta(days=3)))
    for zone, day in (("UTC", late.date()), ("Asia/Kathmandu", late.date() + timedelta(days=1))):
        type(owner.user).objects.update(time_zone=zone)
        only = f"?since={day}&until={day}"
        assert owner.get(f"report/{only}").context["figures"]["votes"]["total"] == 1
        assert owner.api.get(f"/api/v1/studies/study/stats/{only}").json()["votes"]["total"] == 1
        assert len(owner.api.get(f"/api/v1/studies/study/pairs/{only}").json()["results"]) == 1
        assert [each for each, count in owner.send("get", "progress")["votes_by_day"] if count] == [str(day)]


def test_the_report_says_what_it_is_about_and_claims_nothing_for_imported_votes(model):
    study = make_study(0, rubric="weighted")
    import_records(study, [voted(1, "aa", topic="Law")])
    run_jobs()
    owner = Person(study, "own", "owner")
    page = owner.get("report/?topic=Law&annotator=r0").text
    assert "Topic: Law" in page and "Annotator: rater-" in page and "<dd>stand-in</dd>" in page
    assert "imported: 2" in page and "without knowing their systems" not in page
    assert "2 imported, 0 cast here" in owner.get().text


def test_systems_that_are_not_rated_are_named(monkeypatch):
    monkeypatch.setattr("dashboards.figures.leaderboard.MOST_RATED", 2)
    study = make_study(0)
    import_records(study, [voted(1, "ab"), voted(2, "a", system_b="rare")])
    assert compute_figures(study, Filters())["systems_left_out"] == ["rare"]
    assert "1 more are left out: rare" in Person(study, "own", "owner").get("statistics/leaderboard/").text


def test_figures_can_be_of_one_split():
    study = make_study(0)
    import_records(study, [voted(number, "aab") for number in range(10)])
    assert [compute_figures(study, Filters(split=split))["pairs"]["total"] for split in ("train", "test")] == [8, 1]
