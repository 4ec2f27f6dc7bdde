"""From the open link to the completion code, and an expert's start in a copied study."""

import pytest
from playwright.sync_api import expect

from tests.browser.stage import prefer, press, submit
from tests.support.studies import gold_records, pair_record

pytestmark = pytest.mark.processes
RECORDS = [*map(pair_record, range(8)), *gold_records(3)]


def vote_on(page, pairs):
    for _pair in range(pairs - 1):
        prefer(page, "Alpha")
        submit(page)
    prefer(page, "Alpha")
    press(page, "Control+Enter")


def test_a_recruit_goes_from_the_link_to_the_completion_code(stage):
    slug = stage.study(RECORDS, calibration_pairs=2, seed_rate=0)
    owner = stage.member(slug, "owner", "owner")
    owner.goto(f"/studies/{slug}/recruit/")
    owner.get_by_label("Consent").fill("You may stop at any time.")
    owner.get_by_label("Questionnaire").fill("Your field?\nLaw\nMedicine")
    owner.get_by_label("Comprehension").fill("Which is better?\nThe longer\n* The sounder")
    owner.get_by_role("button", name="Save").last.click()
    expect(owner.get_by_text("Version 1")).to_be_visible()
    owner.get_by_label("Anyone with the link").check()
    owner.get_by_label("Code for finishing").fill("C1DONE")
    owner.get_by_role("button", name="Save").first.click()

    page = stage.visitor()
    page.goto(owner.locator("#open-link").input_value() + "?PROLIFIC_PID=5f01&STUDY_ID=s&SESSION_ID=x")
    for answer, button in (("", "Begin"), ("", "I agree"), ("Law", "Continue"), ("The sounder", "Continue")):
        if answer:
            page.get_by_label(answer).check()
        page.get_by_role("button", name=button).click()
    expect(page.locator("#progress")).to_contain_text("1 of 2")
    vote_on(page, 2)
    page.get_by_role("link", name="Label pairs").click()
    expect(page.locator("#desk")).to_be_visible()
    vote_on(page, 5)
    expect(page.locator("#code")).to_have_value("C1DONE")
    assert len(stage.votes(slug)) == 7


def test_an_expert_starts_a_copied_study_with_no_calibration(stage):
    slug = stage.study(RECORDS, calibration_pairs=2, seed_rate=0)
    owner, expert = stage.member(slug, "owner", "owner"), stage.at_work(slug)
    vote_on(expert, 2)
    expect(expert.get_by_text("You matched 2 of 2")).to_be_visible()
    owner.goto(f"/studies/{slug}/settings/copy/")
    owner.get_by_label("Name", exact=True).fill("Next week")
    owner.get_by_role("button", name="Create study").click()
    expect(owner.get_by_role("heading", name="Next week")).to_be_visible()
    stage.site.import_records("next-week", [pair_record(50)])

    expert.goto("/")
    expert.locator(".study", has_text="Next week").get_by_role("link", name="Pairs are waiting").click()
    expert.get_by_role("button", name="Start labelling").click()
    expect(expert.locator("#query-line")).to_contain_text("topic 50")
    expect(expert.locator("#progress")).not_to_contain_text("Calibration")
