"""Figures and diagrams, from a dropped folder to the workspace."""

import pytest
from playwright.sync_api import expect

from tests.browser.stage import open_workspace, until
from tests.support.documents import picture

pytestmark = pytest.mark.processes
DRAWN = "Yes.\n\n![Riders](charts/riders.png)\n\n```mermaid\nflowchart LR\n A[Fares] --> B[Operator]\n```"


def drop(page, path):
    """As from a file manager."""
    browser, dragged = page.context.new_cdp_session(page), {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": step, "x": 20, "y": 400, "data": dragged})


def test_a_folders_figures_and_diagrams_are_shown_and_can_be_enlarged(stage, tmp_path):
    for name, content in {
        "queries.jsonl": b'{"id": 1, "query": "Free ferries?"}',
        "x/1.md": DRAWN.encode(),
        "x/charts/riders.png": picture(),
        "y/1.txt": b"No.",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    slug = stage.study([{"query": "Alone?"}])
    page = stage.member(slug, "owner", "owner")
    page.goto(f"/studies/{slug}/import/")
    page.locator("#files").set_input_files(tmp_path / "queries.jsonl")
    drop(page, tmp_path / "x")
    page.locator("#folder").set_input_files(tmp_path / "y")
    until(page, "() => document.getElementById('files').files.length == 4")
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("row", name="x/1.md")).to_contain_text("Free ferries?")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Systems: x, y")).to_be_visible()

    open_workspace(page, slug)
    until(page, "() => [...document.querySelectorAll('.picture img')].filter(each => each.naturalWidth).length == 2")
    page.locator(".picture").first.press("Enter")
    expect(page.locator("dialog.enlarged img")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator("dialog.enlarged")).to_have_count(0)
