"""A new owner's path, in the browser alone."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser.stage import PASSWORD, Stage, prefer, submit
from tests.support.nginx import proxy
from tests.support.services import free_port
from tests.support.site import Site
from tests.support.standin import StandIn
from tests.support.studies import pair_record

pytestmark = pytest.mark.processes


@pytest.fixture(scope="module", params=["alone", "two servers behind nginx"])
def stage(request, browser, tmp_path_factory):
    with StandIn() as model, Site(tmp_path_factory.mktemp("site"), **model.variables()) as site:
        if request.param != "alone":
            site.env["DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
            site.env["PAIRMARK_PUBLIC_URL"] = site.enter_context(proxy(site.folder, [site.port, second := free_port()]))
            site.serve("--workers", 1, port=second)
        site.serve("--workers", 1)
        yield Stage(browser, site)
        assert "Traceback" not in site.log


def create_account(page):
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Create account").click()


def go(page, *tabs):
    for menu, name in zip(("Study", "Section"), tabs, strict=False):
        page.get_by_role("navigation", name=menu).get_by_role("link", name=name, exact=True).click()
        page.wait_for_load_state()


def compare_two_files(owner):
    """By following what each page offers."""
    owner.get_by_role("link", name="Pairmark").click()
    owner.get_by_role("link", name="New study").click()
    owner.get_by_label("Name", exact=True).fill("Weekly")
    owner.get_by_role("button", name="Create study").click()
    owner.get_by_role("link", name="Import one file of reports for each system").click()
    files = []
    for name, word in (("old", "Alpha"), ("new", "Beta")):
        lines = "".join(json.dumps({"query": f"Why {n}?", "report": f"{word} {n}."}) + "\n" for n in range(30))
        files.append({"name": f"{name}.jsonl", "mimeType": "text/plain", "buffer": lines.encode()})
    owner.locator("#files").set_input_files(files)
    owner.get_by_role("button", name="Preview").click()
    expect(owner.get_by_role("row", name="new – old")).to_contain_text("20 to 36")
    owner.get_by_text("Pair fewer than all against all").click()
    owner.get_by_label("Pairs for each query").fill("1")
    owner.get_by_role("button", name="Import", exact=True).click(delay=700)  # Time for a reload to swallow it.
    owner.get_by_role("link", name="See the next step").click()
    owner.get_by_role("link", name="Label pairs").click()
    owner.get_by_role("button", name="I have read them").click()
    for _vote in range(10):
        expect(owner.locator("#desk")).to_be_visible()
        prefer(owner, "Beta")
        submit(owner)
    expect(owner.locator("#idle-message")).to_contain_text("no more pairs")
    owner.get_by_role("link", name="Leave the workspace").last.click()
    owner.get_by_role("link", name="new beats old: preferred on 100% of queries").click()
    expect(owner.get_by_text("after 10 votes, in place of 90")).to_be_visible()


def test_from_the_first_account_link_to_the_downloaded_export(stage):
    owner = stage.visitor()
    owner.goto(re.search(r"http\S+/join/\S+", stage.site.log)[0])
    owner.get_by_label("Email").fill("owner@example.org")
    create_account(owner)
    owner.get_by_role("link", name="New study").click()
    owner.get_by_label("Name", exact=True).fill("Tides")
    owner.get_by_label("Build a preference set").check()
    owner.get_by_role("button", name="Create study").click()

    go(owner, "Data")
    lines = "".join(json.dumps(pair_record(number)) + "\n" for number in range(2)).encode()
    owner.locator("#files").set_input_files({"name": "pairs.jsonl", "mimeType": "text/plain", "buffer": lines})
    owner.get_by_role("button", name="Preview").click()
    expect(owner.get_by_text("Alpha says 0.")).to_be_visible()
    owner.get_by_role("button", name="Import", exact=True).click()
    owner.get_by_role("link", name="See the next step").click()
    go(owner, "Data", "Rubrics")
    owner.get_by_role("button", name="Start", exact=True).click()
    expect(owner.get_by_text("finished", exact=True)).to_be_visible()

    go(owner, "Team")
    owner.get_by_label("Email addresses").fill("ann@example.org\nbo@example.org\ncy@example.org")
    owner.get_by_role("button", name="Invite").click()
    expect(owner.locator(".invitation")).to_have_count(3)
    for invitation, word in zip(owner.locator(".invitation").all(), ("Beta", "Alpha", "Beta"), strict=True):
        page = stage.visitor()
        page.goto(invitation.input_value())
        create_account(page)
        page.get_by_role("link", name="Label pairs").click()
        page.get_by_role("button", name="I have read them").click()
        for _pair in range(2):
            expect(page.locator("#guide")).to_contain_text("Check 0.")
            assert "planted-system" not in page.content()
            prefer(page, word)
            page.locator("#reason").fill("It says more.")
            page.wait_for_timeout(1000)  # Even these short reports have a minimum reading time.
            submit(page)
        expect(page.locator("#idle-message")).to_contain_text("no more pairs")

    home = stage.site.env.get("PAIRMARK_PUBLIC_URL", stage.url)
    for tab in ("Overview", "Data Generate", "Data Pairs", "Team Gold", "Judges", "Settings", "Results Export"):
        go(owner, *tab.split())
        addresses = owner.evaluate("[...document.querySelectorAll('[href], [src]')].map(each => each.href ?? each.src)")
        assert all(address.startswith(f"{home}/") for address in addresses), tab
    assert all(cookie["secure"] == home.startswith("https") for cookie in owner.context.cookies())
    with owner.expect_download() as download:
        owner.get_by_role("button", name="gold ↓").click()
    labels = [json.loads(line) for line in download.value.path().read_text().splitlines()]
    assert [(each["label"], each["counts"]["a"], each["counts"]["b"]) for each in labels] == [("b", 1, 2)] * 2
    if home == stage.url:
        compare_two_files(owner)
