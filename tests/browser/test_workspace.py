"""Reading and judging a pair."""

import gzip
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from studies.dimensions import LOGIC
from tests.browser.stage import (
    FILLER,
    NARROW,
    chosen,
    drag_over,
    highlighted,
    moved_on,
    pair_on,
    prefer,
    press,
    saved,
    side_with,
    submit,
    until,
)
from tests.support.studies import pair_record

pytestmark = pytest.mark.processes

CURRENT_IN_VIEW = """() => {
    const [range] = CSS.highlights.get("current"), box = range.getBoundingClientRect();
    return range.intersectsNode(document.elementFromPoint(box.left + 4, box.top + 8) ?? document.head) && box.top > 90;
}"""
HOSTILE = """Alpha begins.

<script>window.ran = 1</script>

<img src="/planted.png" onerror="window.ran = 1"> ![A chart](http://images.invalid/planted.png)

<form action="/planted" method="post"><input name="x" autofocus onfocus="window.ran = 1"><button>Go</button></form>

<p hx-get="/planted" hx-trigger="load" data-act="skip" id="submit" style="position: fixed">Press here</p>

<iframe src="/planted"></iframe><style>body { display: none }</style><svg onload="window.ran = 1"></svg>

[A link](javascript:window.ran=1) and the end."""


def long_pair(number):
    return pair_record(number, report_a=f"Alpha.\n\n{FILLER}", report_b=f"Beta.\n\n{FILLER}")


def test_a_whole_logic_pair_by_keyboard_alone(stage):
    slug = stage.study(preset="logic", rubric="general", min_seconds=0)
    page = stage.at_work(slug)
    left, right = "ab" if side_with(page, "Alpha") == "left" else "ba"
    press(page, "1 2 n Control+Enter")
    expect(page.locator("#problem")).to_have_text("This dimension still needs a verdict.")
    expect(page.locator("#step-name")).to_have_text("3/8 Internal consistency")
    press(page, "3 l v v b e")
    page.keyboard.type("says 1 thing")
    press(page, "Enter 4 1 1 2 p 1 2 2 c c Control+Enter")
    expect(page.locator("#reason")).to_be_focused()
    page.keyboard.type("Report 2 holds.")
    submit(page)

    [vote] = stage.votes(slug)
    assert (vote["choice"], vote["reason"], vote["confidence"]) == (right, "Report 2 holds.", "medium")
    verdicts = [vote["dimensions"][each.key] for each in LOGIC]
    assert verdicts == [left, right, "both_good", "both_bad", left, left, left, right]
    [evidence] = vote["evidence"]
    assert (evidence["report"], evidence["note"]) == (right, "says 1 thing")
    assert re.fullmatch(r"\w+ says \d\.", evidence["quote"]) and evidence["dimension"] == "concept_introduction"
    assert vote["active_seconds"] is not None
    expect(page.locator("#progress")).to_have_text("1 of 30 today")


def test_shortcuts_do_not_fire_while_typing_or_composing(stage):
    slug = stage.study()
    page = stage.at_work(slug)
    press(page, "r")
    page.keyboard.type("12 stuwq?g")
    expect(page.locator("#reason")).to_have_value("12 stuwq?g")
    expect(chosen(page)).to_have_count(0)

    page.context.new_cdp_session(page).send(
        "Input.imeSetComposition", {"text": "ni", "selectionStart": 2, "selectionEnd": 2}
    )
    press(page, "Escape Control+Enter")
    expect(page.locator("#reason")).to_be_focused()
    page.keyboard.insert_text("你")
    expect(page.locator("#reason")).to_have_value(re.compile("你$"))
    for marks in ({"isComposing": True}, {"keyCode": 229}):
        page.locator("#left .scroller").dispatch_event("keydown", {"key": "1"} | marks)
    expect(page.locator("dialog[open], #problem:visible, #overall-choice [aria-pressed=true]")).to_have_count(0)

    press(page, "Escape 1")
    expect(chosen(page)).to_have_attribute("value", "left")


def test_space_scrolls_the_report_after_a_verdict_is_clicked(stage):
    page = stage.at_work(stage.study([long_pair(0)], "logic", rubric="general"))
    page.locator("#dimension-choice [value=left]").click()
    press(page, "Space")
    until(page, "() => document.querySelector('#left .scroller').scrollTop > 0")
    expect(page.locator("#step-name")).to_contain_text("2/8")


def test_evidence_comes_back_on_the_right_report_in_both_side_orders(stage):
    words, shared = (
        "关键证据 🎯 holds",
        "😀👩‍🔬 𠮷野家的研究表明，**这一点**很重要。\n\n然后 🚀 是关键证据 🎯 holds here.",
    )
    slug = stage.study([pair_record(0, report_a=f"Alpha 🌍 {shared}", report_b=f"Beta {shared}")])
    sides = set()
    for name in ("ann", "bo"):
        page = stage.at_work(slug, name)
        side = side_with(page, "Alpha")
        sides.add(side)
        drag_over(page, side, words)
        page.get_by_role("button", name="Attach as evidence").click()
        page.keyboard.insert_text("决定性")
        saved(page)

        elsewhere = stage.at_work(slug, name)
        assert highlighted(elsewhere, "evidence") == [[side, words]]
        expect(elsewhere.locator("#evidence input")).to_have_value("决定性")
        prefer(elsewhere, "Alpha")
        submit(elsewhere)

    assert sides == {"left", "right"}
    start = "Alpha 🌍 😀👩‍🔬 𠮷野家的研究表明，这一点很重要。\n然后 🚀 是"
    stored = [(each["report"], each["quote"], each["start"]) for vote in stage.votes(slug) for each in vote["evidence"]]
    assert stored == [("a", words, len(start))] * 2


def test_a_cue_scrolls_to_its_passage_and_highlights_it(stage):
    quote = "The buried claim is that 潮汐 rise"
    guide = {"key": "task_alignment", "question": "Is the claim clear?", "cues": [{"report": "a", "quote": quote}]}
    record = pair_record(0, report_a=f"Alpha 🌊.\n\n{FILLER}{quote}\n\n{FILLER}")
    page = stage.at_work(stage.study([record, {"pair_id": "p0", "dimensions": [guide]}], "logic"))
    side = side_with(page, "Alpha")
    assert highlighted(page, "cues") == [[side, quote]]
    page.get_by_role("button", name=quote).click()
    until(page, CURRENT_IN_VIEW)
    assert highlighted(page, "current") == [[side, quote]]

    page.set_viewport_size(NARROW)
    page.reload()
    page.get_by_role("button", name="Your vote").click()
    press(page, "x")
    until(page, CURRENT_IN_VIEW)


def test_markup_in_a_report_or_a_query_stays_inert(stage):
    page = stage.member(slug := stage.study([pair_record(0, query=HOSTILE, report_a=HOSTILE, context=[HOSTILE])]))
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    policy = page.goto(f"/studies/{slug}/work/").headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    page.locator(".report").get_by_text("Press here").click()
    active = "script, form, input, button, img, iframe, style, svg, [hx-get], [data-act], [id], [style], [href^=java]"
    expect(page.locator(".report, #query").locator(active)).to_have_count(0)
    expect(page.locator("dialog[open]")).to_have_count(0)
    assert not [url for url in requested if "planted" in url]

    # Should anything get past the sanitiser, the policy still stops it.
    page.evaluate(
        """() => {
            window.refused = [];
            addEventListener("securitypolicyviolation", event => refused.push(event.effectiveDirective));
            document.querySelector(".report").innerHTML = '<img src="http://images.invalid/" onerror="window.ran = 1">';
        }"""
    )
    until(page, "() => refused.includes('img-src') && refused.includes('script-src-attr')")
    assert page.evaluate("window.ran") is None


def test_a_conversation_its_passages_and_citations_are_within_reach(stage):
    turns = [("system", "Be brief."), ("user", "Hello."), ("assistant", "Ask away."), ("user", "Why do tides rise?")]
    record = pair_record(
        0,
        query=[{"role": role, "content": content} for role, content in turns],
        context=["The Moon pulls the sea."],
        report_a="Alpha names the Moon [1].\n\n## References\n\n[1] Tide tables. https://example.org/tides",
        report_b="Beta names the passage [1].",
    )
    page = stage.at_work(stage.study([record]))
    expect(page.locator("#query-line")).to_contain_text("Why do tides rise? Messages 4Sources 1")
    page.locator(f"#{side_with(page, 'Alpha')} .cite").hover()
    expect(page.get_by_role("tooltip")).to_contain_text("Tide tables")
    page.locator(f"#{side_with(page, 'Beta')} .cite").focus()
    expect(page.get_by_role("tooltip")).to_have_text("The Moon pulls the sea.")
    press(page, "q")
    expect(page.locator("#query .turn > b")).to_have_text(["Instructions", "User", "Assistant", "User"])
    expect(page.locator("#query").get_by_text("The Moon pulls the sea.")).to_be_visible()


def test_the_outline_width_size_and_theme_serve_the_reader(stage):
    page = stage.at_work(stage.study([long_pair(0)]))
    heading = page.locator("#right").get_by_role("heading", name="Part 30")
    for _again in range(2):
        page.locator("#right .outline").select_option(label="Part 30")
        expect(heading).to_be_in_viewport()
        expect(page.locator("#right .outline")).to_have_value("Outline")
    expect(page.locator("#left").get_by_role("heading", name="Part 0")).to_be_in_viewport()
    press(page, "w + + t")
    assert page.locator("#right").bounding_box()["width"] > 2 * page.locator("#left").bounding_box()["width"]
    expect(heading).to_be_in_viewport()
    press(page, "h")
    expect(heading).to_be_in_viewport()
    page.reload()
    expect(page.locator("#left .report")).to_have_css("font-size", "18px")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_a_phone_shows_tabs_and_opens_each_pair_at_its_top(stage):
    page = stage.at_work(stage.study([long_pair(0), long_pair(1)]), viewport=NARROW)
    tabs, heading = page.locator("#narrow-tabs button"), page.locator("#right").get_by_role("heading", name="Part 30")
    expect(page.locator("#right")).to_be_hidden()
    expect(page.get_by_role("button", name="Guidelines")).to_be_in_viewport(ratio=1)
    tabs.nth(1).click()
    page.locator("#right .outline").select_option(label="Part 30")
    tabs.nth(2).click()
    prefer(page, "Alpha")
    tabs.nth(1).click()
    expect(heading).to_be_in_viewport()
    submit(page)
    tabs.nth(1).click()
    assert page.locator("#right .scroller").evaluate("pane => pane.scrollTop") == 0
    assert page.evaluate("document.body.scrollWidth") <= NARROW["width"]


def test_a_note_and_a_skip_reach_the_owner(stage):
    slug = stage.study()
    page = stage.at_work(slug)
    pair = pair_on(page)
    page.get_by_role("button", name="Note").click()
    page.keyboard.type("Is this 1 in scope?")
    page.get_by_role("button", name="Send to the owner").click()
    expect(page.locator("#saved")).to_have_text("Note sent")
    press(page, "s ArrowDown Enter")
    moved_on(page, pair)
    notes = stage.do("rows", "annotation.Note", {"assignment__public_id": pair}, ["cause", "text"])
    assert notes == [{"cause": "", "text": "Is this 1 in scope?"}, {"cause": "broken_report", "text": ""}]


def test_the_last_vote_can_be_corrected_or_left_as_it_was(stage):
    slug = stage.study()
    page = stage.at_work(slug)
    first = pair_on(page)
    prefer(page, "Alpha")
    submit(page)
    page.locator("#reason").fill("On the second pair")

    for keeps in (True, False):
        page.get_by_role("button", name="Correct last vote").click()
        expect(page.locator("#correcting")).to_be_visible()
        expect(chosen(page)).to_have_attribute("value", side_with(page, "Alpha"))
        prefer(page, "Beta")
        if keeps:
            page.get_by_role("button", name="Keep it as it was").click()
            moved_on(page, first)
    page.reload()
    expect(page.locator("#correcting")).to_be_visible()
    submit(page)
    expect(page.locator("#reason")).to_have_value("On the second pair")
    assert [(vote["choice"], vote["excluded_because"]) for vote in stage.votes(slug)] == [("a", "corrected"), ("b", "")]


def test_a_hasty_vote_is_warned_of_first(stage):
    slug = stage.study([long_pair(0)], min_seconds=3600)
    page = stage.at_work(slug)
    pair = pair_on(page)
    press(page, "1 Control+Enter")
    expect(page.locator("#fast-message")).to_contain_text("does not count")
    press(page, "Enter")
    expect(page.locator("#fast-dialog")).to_be_hidden()
    assert stage.votes(slug) == []
    page.get_by_role("button", name="Submit", exact=True).click()
    page.get_by_role("button", name="Submit anyway").click()
    moved_on(page, pair)
    assert [vote["too_fast"] for vote in stage.votes(slug)] == [True]


def test_changed_guidelines_are_shown_with_the_next_pair(stage):
    slug = stage.study()
    page = stage.at_work(slug)
    stage.do("guidelines", slug, "Prefer the report that admits doubt.")
    press(page, "1")
    submit(page)
    expect(page.locator("#guidelines-changed")).to_be_visible()
    press(page, "2 g")
    expect(page.locator("ins")).to_have_text("Prefer the report that admits doubt.")
    page.get_by_role("button", name="I have read them").click()
    expect(chosen(page)).to_have_attribute("value", "right")
    expect(page.locator("#guidelines-changed")).to_be_hidden()


def test_an_owner_practises_and_labels_gold(stage):
    slug = stage.study()
    for path, warning in (("practice", "Practice: counts nowhere"), ("gold/label", "Your answer becomes gold")):
        page = stage.at_work(slug, "olga", "owner", path)
        expect(page.get_by_text(warning)).to_be_visible()
        prefer(page, "Beta")
        submit(page)
    assert all(vote["excluded_because"] for vote in stage.votes(slug))
    assert sorted(
        pair["gold"] for pair in stage.do("rows", "studies.Pair", {"query__study__slug": slug}, ["gold"])
    ) == ["", "b"]


def test_an_adjudicator_reads_the_votes_and_rules(stage):
    slug = stage.study([pair_record(0)], votes_per_pair=2)
    for name, word, words in (("ann", "Alpha", "first reason"), ("bo", "Beta", "second opinion")):
        page = stage.at_work(slug, name)
        drag_over(page, side_with(page, word), words)
        press(page, "e Enter")
        prefer(page, word)
        page.locator("#reason").fill(f"{name} is sure.")
        submit(page)

    page = stage.at_work(slug, "judge", "adjudicator", "adjudicate")
    expect(page.locator("#review .said")).to_have_text(["ann is sure.", "bo is sure."])
    page.locator("#review").get_by_text("second opinion").click()
    assert highlighted(page, "current") == [[side_with(page, "Beta"), "second opinion"]]
    prefer(page, "Beta")
    press(page, "Control+Enter")
    expect(page.locator("#problem")).to_have_text("Write a reason for your choice.")
    page.keyboard.insert_text("A second opinion matters.")
    submit(page)
    expect(page.locator("#idle-message")).to_have_text("No pair is waiting for your ruling.")
    tallies = stage.do("rows", "studies.Tally", {"study__slug": slug}, ["label", "decided_by"])
    assert tallies == [{"label": "b", "decided_by": "ruling"}]


def test_script_and_style_stay_under_60_kb_gzipped():
    files = [path for path in (Path(__file__).parents[2] / "static").rglob("*") if path.suffix in (".js", ".css")]
    assert 0 < sum(len(gzip.compress(path.read_bytes())) for path in files) < 60_000


def test_the_end_of_a_long_report_can_be_found_and_a_reload_keeps_its_place_and_evidence(stage):
    half = "".join(f"Paragraph {number} has little to say.\n\n" for number in range(1500))
    long = f"Alpha.\n\n{half}# Halfway\n\n{half}Last words."
    page = stage.at_work(stage.study([pair_record(0, report_a=long)]))
    until(page, "() => window.find('Last words')")
    press(page, "e")
    saved(page)
    page.locator(f"#{side_with(page, 'Alpha')} .outline").select_option(label="Halfway")
    expect(halfway := page.get_by_role("heading", name="Halfway")).to_be_in_viewport()
    page.wait_for_timeout(300)  # For the pane to settle.
    page.reload()
    expect(halfway).to_be_in_viewport()
    assert highlighted(page, "evidence") == [[side_with(page, "Alpha"), "Last words"]]


def test_a_long_report_starts_level_with_a_short_one(stage):
    long = "# Title\n\n" + "A paragraph.\n\n" * 500
    page = stage.at_work(stage.study([pair_record(0, report_a=long, report_b="# Title\n\nShort.")]))
    expect(page.locator(".report > .blocks").first).to_be_attached()
    assert len({each.bounding_box()["y"] for each in page.get_by_role("heading", name="Title").all()}) == 1


def test_an_adjudicator_steps_through_the_dimensions_without_a_majority_and_can_correct_them(stage):
    def vote(name, choice):
        verdicts = {each.key: choice if at in (1, 4) else "a" for at, each in enumerate(LOGIC)}
        return {"annotator": name, "choice": choice, "dimensions": verdicts}

    record = pair_record(0, votes=[vote("ann", "a"), vote("bo", "b")])
    slug = stage.study([record], "logic", rubric="general", votes_per_pair=2)
    page = stage.at_work(slug, "judge", "adjudicator", "adjudicate")
    expect(page.locator(".recap span")).to_have_text([LOGIC[1].name, LOGIC[4].name])
    page.locator(".recap").first.click()
    press(page, "1")
    expect(page.locator("#step-name")).to_contain_text("5/8")
    press(page, "2 1")
    page.locator("#reason").fill("So.")
    submit(page)
    page.get_by_role("button", name="Correct last ruling").click()
    expect(page.locator(".recap b")).to_have_text(["Report 1", "Report 2"])


def test_many_dimensions_without_a_majority_leave_the_votes_in_view(stage):
    votes = [
        {"annotator": name, "choice": choice, "dimensions": {each.key: choice for each in LOGIC}}
        for name, choice in (("ann", "a"), ("bo", "b"))
    ]
    slug = stage.study([pair_record(0, votes=votes)], "logic", rubric="general", votes_per_pair=2)
    page = stage.at_work(slug, "judge", "adjudicator", "adjudicate")
    expect(page.get_by_text("voted").last).to_be_in_viewport()
    page.get_by_text("Decide the dimensions").click()
    page.locator(".recap").last.click()
    expect(page.locator("#step-name")).to_contain_text("8/8")
