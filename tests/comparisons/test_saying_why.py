"""The answer's page, the reasons, the themes, and what goes into a paper."""

import io
import re
import zipfile
from xml.etree import ElementTree

import pytest

from dashboards.panels.cells import WIN_RATE, estimate
from dashboards.panels.latex import escape, prose_as_latex
from tests.support.comparing import answer, comparison, number_of, prefer, reports, systems_in, vote_on
from tests.support.standin import part_of
from tests.support.studies import Person, import_records, people

pytestmark = pytest.mark.django_db


def voted(study, count=16):
    """v2 wins but for every eighth vote, and always loses on coherence. Each reason names the reports as seen."""
    voter = Person(study, "voter")
    for at in range(count):
        assignment = voter.next()
        sides = dict(zip(systems_in(assignment), ("left", "right"), strict=True))
        new, old = (1, 2) if sides["v2"] == "left" else (2, 1)
        given = {"reason": f"Report {new} cites its sources; Report {old} is {'vague' if at % 2 else 'stale'}."}
        given["evidence"] = [
            {"side": sides["v1"], "quote": f"Style1 {number_of(assignment)}", "note": f"Report {old} errs"}
        ]
        if study.protocol.judged:
            given["dimensions"] = {each.key: sides["v2"] for each in study.protocol.judged} | {"coherence": sides["v1"]}
        prefer(voter, "v1" if at % 8 == 0 else "v2", assignment, **given)
    return Person(study, "owner", "owner")


def page_of(owner):
    return owner.get(f"match-ups/{answer(owner)['id']}/")


def test_the_page_says_who_won_and_every_number_leads_to_that_many_pairs():
    owner = voted(comparison(verdicts="dimensions"), 20)
    page, found = page_of(owner), answer(owner)
    assert re.search(r"v2 beats v1: preferred on 8\d% of queries, 5\d to 9\d%", page.text)
    assert page.context["told"].sentence in owner.get().text
    panels = {panel.key: panel for panel in page.context["panels"]}
    assert set(panels) == {"dimensions", "topics", "length"}
    assert [cell.text for cell in panels["dimensions"].rows[-1][:4]] == ["Coherence", "0", "0", "20"]
    links = [(url, count) for _name, count, url in page.context["outcomes"]]
    links += [
        (cell.url, int(cell.text)) for panel in panels.values() for row in panel.rows for cell in row[1:4] if cell.url
    ]
    assert len(links) > 10 and found["lost"] == 3
    for url, count in links:
        assert owner.browser.get(url).context["page"].paginator.count == count, url


@pytest.mark.parametrize(("words", "verdict"), [("", "No. v2 also scored"), ("More. " * 9, "the votes cannot tell")])
@pytest.mark.lengthy
def test_it_says_whether_length_explains_the_win(words, verdict):
    study = comparison(0)
    import_records(study, reports("v1", 20) + reports("v2", 20, words=words))
    vote_on([owner := Person(study, "owner", "owner")], lambda *_: "v2")
    assert verdict in page_of(owner).text


def test_reasons_and_evidence_name_the_systems_whichever_side_they_were_on():
    owner = voted(comparison())
    assert {vote["shown_left"] for vote in owner.exported("votes")} == {"a", "b"}
    for vote in owner.exported("votes"):
        assert vote["reason"].startswith("Report") and vote["named_reason"].startswith("v2 cites its sources; v1 is")
        assert [(each["system"], each["note"]) for each in vote["named_evidence"]] == [("v1", "v1 errs")]
    assert {vote["named_reason"] for vote in owner.exported("votes", free_text=False)} == {None}

    def found(query):
        return owner.get(f"reasons/?{query}").context["reasons"]

    assert len(found("q=VAGUE+sources")) == 8 and len(found("q=errs")) == 16 and not found("q=%25")
    assert [each["preferred"] for each in found("system=v2&outcome=lost")] == ["v1", "v1"]
    assert "v2 cites its sources; v1 is stale." in owner.get("reasons/").text


def themes_reply(body):
    numbers = {word: re.findall(rf"^(\d+)\..*{word}", part_of(body, "reasons"), re.M) for word in ("vague", "cites")}
    support = [{"reason": int(n), "quote": "System X is vague"} for n in numbers["vague"] * 2]
    made_up = [{"reason": int(n), "quote": "full of lies"} for n in numbers["cites"]]
    elsewhere = [{"reason": n, "quote": "is vague"} for n in (1, 0, 999)]
    return {
        "themes": [
            {"system": "X", "stance": "against", "title": "Vaguer than System Y <b>", "support": support + elsewhere},
            {"system": "Y", "stance": "against", "title": "Lies", "support": made_up},
        ]
    }


def test_a_theme_counts_only_quotations_that_are_in_the_reasons(models, model):
    models(reader=themes_reply)
    owner = voted(comparison())
    assert "Find themes" in page_of(owner).text
    assert owner.start("theme-finders", model="reader")["missing"] == 0
    assert "v1" not in str(model.requests[0]["messages"])
    (theme,) = owner.send("get", f"match-ups/{answer(owner)['id']}")["themes"]["themes"]
    assert (theme["system"], theme["stance"], theme["count"]) == ("v1", "against", 8)
    assert {each["quote"] for each in theme["quotations"]} == {"v1 is vague"}
    assert "model-written" in page_of(owner).text and "Vaguer than v2 &lt;b&gt;" in page_of(owner).text
    owner.decide(Person(owner.study, "voter"), "pause")
    assert owner.send("get", f"match-ups/{answer(owner)['id']}")["themes"]["themes"] == []


def test_next_weeks_system_extends_the_trend_against_the_same_baseline():
    study = comparison(15)
    owner = Person(study, "owner", "owner")
    vote_on([owner], lambda *_: "v2")
    import_records(study, reports("v0", 15), baseline=["v1"])
    vote_on([owner], lambda *_: "v1")
    trend = owner.get("match-ups/").context["panels"][1]
    assert trend.title == "Against v1"
    assert [[cell.text for cell in row] for row in trend.rows] == [["v2", "v2 won", "100%"], ["v0", "v1 won", "0%"]]


@pytest.mark.lengthy
def test_each_match_up_weighs_the_same_in_pooled_figures_however_early_it_stopped():
    study = comparison(40, ("v1", "v2", "v3"), votes_per_pair=2, full_count_share=1)
    seen = set()

    def choose(assignment, cast):
        """People always agree about v3, and never about the other two."""
        first = (pair := (number_of(assignment), *sorted(systems_in(assignment)))) not in seen
        seen.add(pair)
        return "v3" if "v3" in pair else "v1" if first else "v2"

    vote_on(people(study, 2), choose)
    stats = Person(study, "owner", "owner").send("get", "stats")
    assert len({each["win_rate"]["n"] for each in stats["match_ups"]}) > 1
    assert stats["agreement"]["overall"]["observed"]["value"] == pytest.approx(2 / 3, abs=0.03)


@pytest.mark.lengthy
def test_a_papers_files_say_what_was_done_and_keep_names_as_text():
    owner = voted(comparison(), 17)
    owner.send("put", "system-name", system="v2", name="a_b & \\input{x} <i>")
    archive = zipfile.ZipFile(io.BytesIO(owner.get("paper.zip").content))
    methods = archive.read("methods.txt").decode()
    for said in (
        "17 pairs of reports",
        "1 annotator cast 17 counted votes",
        "with ties allowed",
        "not tested on pairs",
    ):
        assert said in methods
    assert "calibration test" not in methods and "ruling" not in methods
    assert (
        r"a\_b \& \textbackslash{}input\{x\} \textless{}i\textgreater{}"
        in archive.read("tables/leaderboard.tex").decode()
    )
    charts = [name for name in archive.namelist() if name.endswith(".svg")]
    assert {"charts/match-ups.svg", "charts/head-to-head.svg", "charts/match-up-1-topics.svg"} <= set(charts)
    for name in charts:
        assert ElementTree.fromstring(archive.read(name)).find("{*}text") is not None
    assert not any(b"@example.org" in archive.read(name) for name in archive.namelist())
    assert owner.get("statistics/leaderboard/leaderboard.tex").content == archive.read("tables/leaderboard.tex")


def test_prose_as_latex():
    assert prose_as_latex("# A & B\n\n- **50%** [x]\n") == (
        "\\subsection*{A \\& B}\n\n\\begin{itemize}\n\\item \\textbf{50\\%} {[}x{]}\n\\end{itemize}\n"
    )
    assert escape("a\n\n^^5c\x00") == r"a \textasciicircum{}\textasciicircum{}5c"


def test_home_shows_an_owner_progress_and_an_annotator_only_their_own_work():
    study, other = comparison(), comparison(slug="other")
    owner, voter = Person(study, "owner", "owner"), Person(study, "voter")
    Person(other, "voter")
    vote_on([voter], lambda *_: "v2")
    assert "Match-ups ended: 1 of 1" in owner.browser.get("/").text
    cards = voter.browser.get("/").context["cards"]
    assert [(card.progress, [each[0] for each in card.waiting]) for card in cards] == [
        ("Your votes: 0", ["Pairs are waiting for your vote"]),
        ("Your votes: 10", []),
    ]


@pytest.mark.parametrize(
    ("low", "high", "written"),
    [(0.5041, 0.8, "50.5% to 80%"), (0.2, 0.4959, "20% to 49.5%"), (0.4959, 0.8, "50% to 80%")],
)
def test_a_range_that_leaves_out_a_half_does_not_end_on_it(low, high, written):
    assert estimate({"value": (low + high) / 2, "low": low, "high": high, "n": 40}, WIN_RATE).interval == written
