"""Pay and the work report, against sums done by hand."""

import csv
import io
import re
from datetime import UTC, datetime, timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from adjudication.models import Vote
from annotation.models import Assignment, Effort
from config.operations.people import make_admin
from pairmark.accounts.models import User
from studies.models import Study
from tests.support.studies import Person, Recruit, make_study, side_of

BAD_PERIODS = [{"until": "9999-12-31"}, {"since": "2027-02-01", "until": "2027-01-01"}]
pytestmark = pytest.mark.django_db


def opened(person, **lane):
    """Their next pair, as if it had been open for half an hour."""
    shown = person.next(**lane)
    Assignment.objects.filter(public_id=shown["id"]).update(opened_at=F("opened_at") - timedelta(minutes=30))
    return shown


def table(reply):
    return list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))


@pytest.fixture
def owner():
    """Ann: 2 calibration pairs of 5 min, 2 votes of 10, a skip of 3 and a correction of 1. Judy: a ruling of 12."""
    study = make_study(3, gold=3, calibration_pairs=2, seed_rate=0, votes_per_pair=2)
    owner, ann, bob = Person(study, "own", "owner"), Person(study, "ann"), Person(study, "bob", "owner")
    for seconds in (300, 300, 600):
        ann.vote("a", opened(ann), active_seconds=seconds)
    ann.act(opened(ann), "skip", active_seconds=180)
    last = ann.vote("a", opened(ann), active_seconds=600)
    Vote.objects.update(cast_at=F("cast_at") - timedelta(minutes=2))
    ann.vote("b", last, corrects=last["vote"]["id"], active_seconds=60)
    bob.vote("b", opened(bob), active_seconds=0)
    judy = Person(study, "judy", "adjudicator")
    shown = opened(judy, lane="ruling")
    judy.act(shown, "ruling", choice=side_of(shown, "a"), reason="So.", active_seconds=720)
    owner.judy = judy
    return owner


def earned(owner, **asked):
    return {each["address"].partition("@")[0]: each for each in owner.send("get", "pay", **asked)["people"]}


def test_by_the_pair(owner):
    owner.post("pay/", unit="piece", currency="usd", votes="4.50", calibration="1.25", rulings="7", since="2027-01-01")
    ann, judy = earned(owner)["ann"], earned(owner)["judy"]
    assert {task: (part["done"], part["pay"]) for task, part in ann["parts"].items()} == {
        "calibration": (2, "2.50"),
        "votes": (2, "9.00"),
        "rulings": (0, "0.00"),
        "gold": (0, "0.00"),
    }
    assert (ann["total"], ann["hourly"], ann["currency"]) == ("11.50", "20.29", "USD"), "11.50 in 34 minutes"
    assert (judy["total"], judy["hourly"]) == ("7.00", "35.00")
    assert [row["total"] for row in table(owner.get("pay/table.csv"))] == ["11.50", "4.50", "7.00"]
    assert owner.judy.get().context["rulings"] == owner.judy.get().context["today"] == 1


def test_new_rates_leave_earlier_work_at_its_own_and_each_can_be_corrected_or_removed(owner):
    owner.send("put", "rates", votes=2, since="2026-03-01")
    Vote.objects.filter(purpose="calibration").update(cast_at=datetime(2026, 2, 1, tzinfo=UTC))
    owner.send("put", "rates", votes=5, since="2026-06-01", confirm=True)
    assert earned(owner)["ann"]["total"] == "14.00", "Two at 2, and two at 5"
    assert earned(owner, until="2026-12-31")["ann"]["total"] == "4.00"
    page = owner.get("pay/?rates=2026-03-01").context
    assert page["form"].initial["votes"] == 2
    correction = {"unit": "piece", "votes": "3", "since": "2026-03-01", "seen": page["seen"]}
    assert "from 24.00 to 26.00" in owner.post("pay/", **correction).text and earned(owner)["ann"]["total"] == "14.00"
    owner.confirm("pay/", **correction)
    assert earned(owner)["ann"]["total"] == "16.00"
    stale = owner.post("pay/", unit="piece", votes="9", since="2026-03-01", seen=page["seen"])
    assert "someone changed the rates" in stale.text
    removal = {"since": "2026-06-01", "seen": stale.context["seen"]}
    before, asked = owner.get("pay/").context["payroll"].in_all, owner.post("pay/drop-rates/", **removal).text
    assert earned(owner)["ann"]["total"] == "16.00"
    after = owner.confirm("pay/drop-rates/", **removal).context["payroll"].in_all
    assert f"from {before} to {after}." in asked and before != after
    assert earned(owner)["ann"]["total"] == "12.00"
    assert [(each["since"], each["votes"]) for each in owner.send("get", "rates")["rates"]] == [("2026-03-01", "3")]


def test_rates_are_removed_by_their_day_but_not_from_a_stale_tab(owner):
    owner.send("put", "rates", votes=2, since="2026-03-01")
    seen = owner.get("pay/").context["seen"]
    owner.send("put", "rates", votes=5, since="2026-06-01", confirm=True)
    assert "someone changed the rates" in owner.post("pay/drop-rates/", since="2026-03-01", seen=seen).text
    assert owner.api.delete(f"/api/v1/studies/{owner.slug}/rates/?since=2026-06-01&confirm=true").status_code < 300
    assert owner.api.delete(f"/api/v1/studies/{owner.slug}/rates/?since=2026-06-02").status_code == 404
    assert days_of_rates(owner) == ["2026-03-01"]


def test_the_api_reprices_work_only_when_that_is_confirmed(owner):
    owner.send("put", "rates", votes=2, since="2026-03-01")
    address = f"/api/v1/studies/{owner.slug}/rates/"
    raised = owner.api.put(address, {"votes": 3, "since": "2026-03-01"}, content_type="application/json")
    assert raised.json()["error"]["code"] == "unconfirmed" and "from 12.00 to 18.00" in raised.text
    assert owner.api.delete(f"{address}?since=2026-03-01").status_code == 409
    assert earned(owner)["ann"]["total"] == "8.00"
    owner.send("put", "rates", votes=3, since="2026-03-01", confirm=True)
    assert earned(owner)["ann"]["total"] == "12.00"


def test_a_repricing_that_keeps_the_total_is_confirmed_too(owner):
    owner.send("put", "rates", votes=2, rulings=7, since="2026-03-01")
    asked = owner.post("pay/", unit="piece", votes="3", rulings="2", since="2026-03-01")
    assert "though its total would not" in asked.text and earned(owner)["ann"]["total"] == "8.00"


def test_a_large_team_comes_in_pages_while_totals_and_downloads_have_everybody(owner, monkeypatch):
    monkeypatch.setattr("people.views.paying.PEOPLE_A_PAGE", 2)
    monkeypatch.setattr("annotation.views.team.PEOPLE_A_PAGE", 3)
    owner.send("put", "rates", votes=2)
    second = owner.get("pay/?page=2")
    assert "judy@" in second.text and "ann@" not in second.text and "12.00" in second.text
    downloads = re.findall(r'href="/studies/study/(\S+\.csv\S*)"', second.text)
    assert [len(table(owner.get(each))) for each in downloads] == [3, 3]
    assert [str(row.person) for row in owner.get("team/?page=2").context["page"]] == ["own@example.org"]


def test_removing_rates_keeps_the_period_that_the_page_showed(owner):
    owner.send("put", "rates", votes=2, since="2026-03-01")
    page = owner.get("pay/?until=2026-04-30")
    assert 'pay/drop-rates/?until=2026-04-30"' in page.text
    after = owner.confirm("pay/drop-rates/?until=2026-04-30", since="2026-03-01", seen=page.context["seen"])
    assert (str(after.context["asked"].until), days_of_rates(owner)) == ("2026-04-30", [])


def test_new_rates_on_the_day_of_the_first_leave_the_work_before_it_alone(owner):
    later = str(timezone.localdate() + timedelta(days=2))
    owner.send("put", "rates", votes=4)
    owner.study.rates.update(since=later)
    before = earned(owner)["ann"]["total"]
    assert "Saved." in owner.post("pay/", unit="piece", votes="10", since=later).text
    assert earned(owner)["ann"]["total"] == before == "16.00" and days_of_rates(owner)[1:] == [later]


def days_of_rates(owner):
    return [each["since"] for each in owner.send("get", "rates")["rates"]]


def test_editing_moves_the_day_of_rates(owner):
    for day in ("2026-03-01", "2026-06-01"):
        owner.send("put", "rates", votes=2, since=day)
    owner.post("pay/?rates=2026-06-01", unit="piece", votes="2", since="2026-06-07")
    assert "Other rates" in owner.post("pay/?rates=2026-06-07", unit="piece", votes="5", since="2026-03-01").text
    assert days_of_rates(owner) == ["2026-03-01", "2026-06-07"]


def test_moving_the_first_rates_gives_no_work_to_later_ones(owner):
    owner.send("put", "rates", votes=2, since="2026-03-01")
    owner.send("put", "rates", votes=5, since="2999-03-01")
    owner.post("pay/?rates=2026-03-01", unit="piece", votes="2", since="2999-02-01")
    assert earned(owner)["ann"]["total"] == "8.00"


def test_rates_before_the_first_leave_earlier_work_alone(owner):
    owner.send("put", "rates", votes=1, since="2026-03-01")
    owner.send("put", "rates", votes=9, since="2999-01-15")
    owner.api.delete(f"/api/v1/studies/{owner.slug}/rates/?since=2026-03-01&confirm=true")
    owner.send("put", "rates", votes=1, since="2999-01-12")
    assert earned(owner)["ann"]["total"] == "36.00"


def test_an_admins_total_has_the_studies_that_were_made_by_command(owner):
    make_admin(owner.user)
    make_study(0, slug="by-command")
    Person(make_study(0, slug="anothers"), "other", "owner")
    assert [each.slug for each in owner.get("pay/?studies=all").context["payroll"].studies] == ["study", "by-command"]


def test_a_raise_on_the_day_of_the_first_rates_leaves_earlier_work_alone(owner):
    long_ago = datetime(2026, 2, 1, tzinfo=UTC)
    Study.objects.update(created_at=long_ago)
    Vote.objects.update(cast_at=long_ago)
    for rate in (1, 5):
        owner.send("put", "rates", votes=rate, confirm=True)
    assert earned(owner)["ann"]["total"] == "4.00"


def test_what_is_owed_does_not_depend_on_the_readers_time_zone(owner):
    owner.send("put", "rates", votes=2, since="2026-03-01")
    owner.send("put", "rates", votes=5, since="2026-06-01", confirm=True)
    Vote.objects.update(cast_at=datetime(2026, 5, 31, 20, tzinfo=UTC))
    User.objects.filter(pk=owner.user.pk).update(time_zone="Asia/Shanghai")
    assert earned(owner)["ann"]["total"] == "8.00" and "00:00 UTC" in owner.get("pay/").text


@pytest.mark.lengthy
def test_by_the_hour_across_the_owners_studies_and_no_others(owner):
    owner.send("put", "rates", unit="hour", votes=30, rulings=50)
    for slug, boss in (("second", "own"), ("third", "stranger")):
        study = make_study(2, slug=slug)
        Person(study, boss, "owner").send("put", "rates", votes=2)
        Person(study, "ann").vote()
    assert [earned(owner)[name]["total"] for name in ("ann", "judy")] == ["17.00", "10.00"]
    assert earned(owner, studies="all")["ann"]["total"] == "19.00"


def test_gold_labelling_is_paid_and_a_study_without_rates_says_so():
    owner = Person(make_study(2), "own", "owner")
    owner.vote("a", opened(owner, lane="gold"), active_seconds=360)
    assert earned(owner)["own"]["parts"]["gold"] == {"done": 1, "hours": 0.1, "pay": "0.00"}
    assert "until its study has rates" in owner.get("pay/").text


def test_a_period_and_its_days_are_those_of_the_statistics(owner):
    late = datetime(2027, 1, 31, 17, tzinfo=UTC)
    Vote.objects.filter(purpose="calibration").update(cast_at=late - timedelta(hours=2))
    Vote.objects.filter(purpose="label").update(cast_at=late)
    Effort.objects.update(at=late)
    User.objects.filter(pk=owner.user.pk).update(time_zone="Asia/Shanghai")
    rows = table(owner.get("team/work.csv?since=2027-02-01&until=2027-02-01"))
    assert [(row["day"], row["votes"], row["rulings"], row["skips"], row["active_minutes"]) for row in rows] == [
        ("2027-02-01", "2", "0", "1", "24.0"),
        ("2027-02-01", "1", "0", "0", "0.0"),
        ("2027-02-01", "0", "1", "0", "12.0"),
    ]
    assert [each["votes"] for each in owner.send("get", "stats", since="2027-02-01")["annotators"]] == [2, 1]
    assert list(earned(owner, until="2027-01-31")) == ["ann"]


def test_the_bonus_list_has_recruits_ids_and_what_they_earned_beyond_the_reward():
    owner = Person(make_study(4), "own", "owner")
    owner.send("put", "rates", votes="2.5")
    Recruit(owner.study, "5f01").work()
    Recruit(owner.study, "5f02").vote()
    Person(owner.study, "ann").work()
    assert owner.get("pay/bonuses.txt").text.split() == ["5f01,5.00", "5f02,2.50"]
    assert owner.get("pay/bonuses.txt?already_paid=3").text.split() == ["5f01,2.00"]


def test_a_reward_is_taken_off_for_each_submission_and_a_typed_id_is_nobody_elses():
    owners = [Person(make_study(4, slug=slug), "own", "owner") for slug in ("study", "other")]
    for owner in owners:
        owner.send("put", "rates", votes="2.5")
        Recruit(owner.study, "5f01").work()
    assert owners[0].get("pay/bonuses.txt?already_paid=3&studies=all").text.split() == ["5f01,4.00"]
    Person(owners[0].study, "ann").vote()
    Recruit(owners[0].study, "ann@example.org").vote()
    assert [each["total"] for each in owners[0].send("get", "pay")["people"]] == ["5.00", "2.50", "2.50"]
    assert [owners[0].attempt("get", "pay", **period).status_code for period in BAD_PERIODS] == [400, 400]
