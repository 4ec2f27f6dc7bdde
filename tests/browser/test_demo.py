"""The demo has something to show on the owner's pages, and they are accessible and fit a phone."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.stage import NARROW, Stage
from tests.browser.test_accessibility import check
from tests.support.site import Site

pytestmark = pytest.mark.processes


@pytest.fixture(scope="module")
def stage(browser, tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site")) as site:
        site.serve(command="demo")
        yield Stage(browser, site)


def test_the_comparison_has_an_answered_match_up_an_open_one_and_themes(stage):
    page = stage.visitor(viewport=NARROW)
    page.goto(re.search(r"owner +(\S+)", stage.site.log)[1])
    assert "Still open: sample-v1" in page.inner_text("main")
    check(page)
    page.get_by_role("link", name="sample-v12 beats sample-v11").click()
    page.get_by_text("Gives figures without a source").click()
    check(page)
    for path in ("match-ups/", "reasons/?system=sample-v12", "settings/", "statistics/leaderboard/"):
        page.goto(f"/studies/comparison/{path}")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
        check(page)


def test_judges_probes_and_generating(stage):
    page = stage.visitor(viewport=NARROW)
    page.goto(re.search(r"owner +(\S+)", stage.site.log)[1])
    for path, words in {
        "generate/": "four-day week",
        "judges/": "simulated-hasty",
        "judges/probes/": "The whole altered report",
        "judges/training/": "Kept, in both orders",
        "statistics/judges/": "Ensemble: vote",
        "statistics/robustness/": "Warrants",
        "settings/status/": "Archive",
    }.items():
        page.goto(f"/studies/demo/{path}")
        expect(page.locator("main")).to_contain_text(words)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
        check(page)


def test_downloads_follow_what_is_chosen_above_them(stage):
    page = stage.visitor()
    page.goto(re.search(r"owner +(\S+)", stage.site.log)[1])
    page.goto("/studies/demo/export/")
    labels = page.locator("#contents .tag").first
    with page.expect_download():
        page.get_by_role("button", name="gold ↓").click()
    assert labels.inner_text() != "0"
    page.select_option("[name=split]", "test")
    expect(labels).to_have_text("0")

    page.goto("/studies/demo/judges/training/")
    page.get_by_label("simulated-hasty").click()
    expect(page.get_by_role("link", name="judge-training")).to_have_attribute("href", re.compile("wordy$"))
