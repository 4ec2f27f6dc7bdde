"""Folders and zips of documents, and their figures."""

import base64
import io
import json
import re
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from config.operations.removal import request_deletion
from exchange.importing import import_files
from exchange.releases import make_release
from exchange.undoing import undo_batch
from pairmark.client.sending import file_at
from pairmark.errors import UserError
from pairmark.input_files import InputFile
from pairmark.wire.options import Options
from studies.attachments import folder_of
from studies.display import rendered
from studies.lifecycle import set_status
from studies.models import Report
from tests.support.documents import pdf, picture, word, zipped
from tests.support.studies import Person, import_records, import_text, make_study, pair_record, run_all_jobs

pytestmark = pytest.mark.django_db
QUERIES = '{"id": 51, "query": "Free ferries?"}\n{"id": "q7", "query": "Free buses?"}\n'
CHARTED = {
    "queries.jsonl": QUERIES,
    "x/51.md": "Yes.\n\n![Riders](riders.png)",
    "x/riders.png": picture(),
    "y/51.md": "No.",
}
PAGE = """<html><head><title>Acme Agent</title></head><body><nav>Acme Agent</nav><h1>Ferries</h1>
<p>Tickets pay half.<a href="#fn1"><sup>1</sup></a></p><table><tr><th>City<th>Share</tr>
<tr><td>Oslo</td><td>Half</td></tr></table><ol><li id="fn1"><p>Harbour survey <a href="#fnref1">↩</a></p></li></ol>"""


@pytest.fixture(autouse=True)
def own_data_folder(settings, tmp_path):
    """A study's attachments are kept under its id, which the next test's study has too."""
    settings.DATA_DIR = tmp_path / "data"
    settings.DATA_DIR.mkdir()


def from_zip(files, study=None, **options):
    study = study or make_study(0, votes_per_pair=1)
    return study, import_text(study, zipped(files), "reports.zip", **options)


def written(study):
    return sorted(Report.objects.filter(batch__study=study).values_list("system", "query__external_id"))


@pytest.mark.parametrize(
    "name",
    ["x/51.md", "x/report_051.txt", "x/idx-51.md", "run/x/reports/51-ferries.md", "x/51/final_report.md", "51/x.md"],
)
def test_a_path_names_its_system_and_query(name):
    study, _summary = from_zip({"queries.jsonl": QUERIES, name: "Yes.", "y/Q007.MD": "No.", "__MACOSX/._51.md": "\0"})
    assert written(study) == [("x", "51"), ("y", "q7")]


@pytest.mark.parametrize(
    ("paths", "systems"),
    [
        ("x/2027-01-01/51.md y/2027-01-02/51.md", "x y"),
        ("all/x/transport/51.md all/y/transport/51.md", "x y"),
        ("x/run1/51.md x/run2/51.md y/run1/51.md", "x/run1 x/run2 y"),
        ("all/51/x/report.md all/51/y/report.md", "x y"),
        ("all/51_x.md all/51_y.md", "x y"),
        ("x/2027-01-01/51.md", "x"),
        ("x/2027/07/51.md x/report-2027-03-07.md x/Report_Mar_7.md x/table_7.md", "x"),
        ("x/run1/51.md", "x"),
        ("x/2027-01-01/51.md x/2027-02-01/51.md", "2027-01-01 2027-02-01"),
        ("x/51.md x/logs/step_7.txt x/cache/7.html x/7/research_plan.md", "x"),
        ("all/51/x.md all/51/y.md all/51/summary.md all/51/rubric.md", "x y"),
        ("x/第51题.md y/问题５１.md z/51、渡轮.md", "x y z"),
        ("x/51/ferries.md x/51/query.md x/51/question.txt x/51/sources/7.md x/top-7-cities.md", "x"),
    ],
)
def test_a_system_is_what_tells_documents_apart(paths, systems):
    study, summary = from_zip({"queries.jsonl": QUERIES} | {path: path for path in paths.split()})
    assert (written(study), summary.queries) == ([(name, "51") for name in systems.split()], 2)
    assert not Report.objects.filter(text__contains="query").exists()


def test_an_empty_document_gives_way_to_a_full_one():
    _study, summary = from_zip({"queries.jsonl": QUERIES, "x/51.md": "", "x/51.txt": "Yes."})
    assert Report.objects.get().text == "Yes."
    assert summary.left_out == ["reports/x/51.md (its report is reports/x/51.txt)"]


def test_a_zip_whose_names_are_in_a_legacy_encoding_is_refused():
    packed = zipped({"name/51.md": "Yes."}).replace(b"name", "通义".encode("gbk"))
    with pytest.raises(UserError, match="Unpack it"):
        import_text(make_study(0), packed, "reports.zip")


def test_what_matches_nothing_is_named_and_working_files_are_not_imported():
    more = {"x/52.md": "?", "x/51/notes.md": "?", "x/51/data.csv": "query\nWhy?", "x/README.md": "?", "x/51.html": "?"}
    study, summary = from_zip(CHARTED | more)
    assert (summary.pairs, summary.queries, summary.systems, sorted(each.split()[0] for each in summary.left_out)) == (
        1,
        2,
        ["x", "y"],
        sorted(f"reports/{name}" for name in more),
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [("51.html", PAGE), ("51.docx", word()), ("51.pdf", pdf()), ("51.pdf", pdf(ruled=False))],
    ids=range(4),
)
@pytest.mark.lengthy
def test_a_document_keeps_its_headings_tables_and_footnotes_and_its_original(name, content):
    study, summary = from_zip({"queries.jsonl": QUERIES, f"x/{name}": content})
    report = Report.objects.get()
    shown = rendered(study, report).html
    assert shown.startswith('<h3>Ferries</h3>\n<p>Tickets pay half.<a class="cite" data-source="1">')
    assert "<td>Oslo</td>" in shown and re.search('<li value="1">Harbour survey', shown) and "Acme" not in shown
    assert summary.figures == name.endswith("pdf")
    original = Person(study, "owner", "owner").get(f"reports/{report.pk}/original/")
    assert original.getvalue() == (content if isinstance(content, bytes) else content.encode())


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"z/51.pdf": picture(kind="PDF")}, "z/51.pdf: it is a scan"),
        ({"z/51.pdf": pdf(501)}, "z/51.pdf: a PDF can have up to 500 pages"),
        ({"z/51.docx": "Not Word."}, "z/51.docx: the file is damaged"),
        ({"z/7/51.md": "Yes."}, "could be on query q7 or on 51"),
        ({"z/2027-01-01/7.md": "A.", "z/2027-01-02/51.md": "B.", "z/2027-01-03/51.md": "C."}, "on one query, 51"),
        ({"z/51.pptx": "Slides."}, "z/51.pptx: this type of file cannot be read"),
        ({"z/51-a.md": "One.", "z/51-b.md": "Other."}, "are by one system on one query"),
        ({"queries.jsonl": QUERIES + '{"id": 51, "query": "Other?"}'}, "different queries in this import have its id"),
        ({"../51.md": "Out."}, "leads out of its folder"),
        ({"x/riders.png": picture((7000, 6000))}, "x/51.md: a figure can have up to 40 million pixels"),
        ({"queries.jsonl": '{"query": "No id?"}'}, "No document is named after a query's id"),
    ],
    ids=range(11),
)
@pytest.mark.lengthy
def test_what_cannot_be_taken_is_refused_by_name_and_leaves_no_file(files, words):
    study = make_study(0)
    with pytest.raises(UserError, match=words):
        from_zip(CHARTED | files, study)
    assert not study.batches.exists() and not folder_of(study).exists()


def test_nothing_outside_a_folder_is_read(tmp_path):
    (folder := tmp_path / "x").mkdir()
    (tmp_path / "secret.png").write_bytes(picture())
    (folder / "51.md").write_text(f"![](../secret.png) ![]({tmp_path}/secret.png) ![](https://a.example/b.png)")
    import_text(study := make_study(0), QUERIES)
    for given in map(InputFile.in_place, (folder, folder / "51.md")):
        assert import_files(study, [given], Options(dry_run=True)).missing_figures == {"x": 3}
    (folder / "link.png").symlink_to(tmp_path / "secret.png")
    with pytest.raises(UserError, match="x/link.png: it leads out"):
        import_files(study, [InputFile(folder, "x")])


def test_a_figure_is_stripped_stored_once_and_served_only_with_its_pair():
    embedded = f"![][1]\n\n[1]: <data:image/png;base64,{base64.b64encode(picture()).decode()}>"
    study, summary = from_zip(CHARTED | {"y/51.md": embedded})
    assert (summary.figures, summary.missing_figures) == (2, {})
    voter, other = Person(study, "voter"), Person(study, "other")
    shown = voter.next()
    (address,) = set(re.findall('src="([^"]+)"', shown["left"]["html"] + shown["right"]["html"]))
    image = voter.browser.get(address)
    assert image["Content-Type"] == "image/webp" and b"Acme" not in image.getvalue() and "riders" not in address
    assert len(list(folder_of(study).glob("*.webp"))) == 1
    import_records(study, [pair_record(1)])
    through_another_pair = address.replace(shown["id"], other.next()["id"])
    assert {other.browser.get(each).status_code for each in (address, through_another_pair)} == {404}


def test_a_drawing_loses_its_scripts_and_makers_name():
    svg = '<svg xmlns="http://www.w3.org/2000/svg" width="90" onload="x()"><!-- Acme --><desc>Acme</desc>'
    svg += '<script>x()</script><image href="https://a.example/Acme"/><text>Riders</text></svg>'
    study, _summary = from_zip(CHARTED | {"x/51.md": "![](/mnt/data/a.svg)", "x/charts/a.svg": svg})
    (kept,) = (path.read_text() for path in folder_of(study).glob("*.svg"))
    assert "Riders" in kept and "Acme" not in kept and "x()" not in kept


def test_figures_go_into_a_release_and_go_with_their_batch_or_study():
    study, _summary = from_zip(CHARTED)
    undo_batch(study.batches.get(), None)
    assert not folder_of(study).exists()
    from_zip(CHARTED, study)
    (owner := Person(study, "owner", "owner")).vote("a", owner.next() | {"left": {"html": "Alpha"}})
    (row,) = owner.exported("gold")
    path = (row["figures_a"] or row["figures_b"])["riders.png"]
    assert zipfile.ZipFile(make_release(study, "v1", False).path).read(f"study-v1/{path}").startswith(b"RIFF")
    folder = folder_of(study)
    set_status(study, None, "archived")
    request_deletion(study, study.slug)
    run_all_jobs()
    assert not folder.exists()


def test_a_release_is_imported_again_with_its_figures(tmp_path):
    study, _summary = from_zip(CHARTED)
    (owner := Person(study, "owner", "owner")).vote("a", owner.next() | {"left": {"html": "Alpha"}})
    zipfile.ZipFile(make_release(study, "v1", False).path).extractall(tmp_path)
    folder, other = tmp_path / "study-v1", make_study(0, slug="other")
    with pytest.raises(UserError, match="This is a release"):
        import_files(other, [file_at(folder)])
    summary = import_files(other, list(map(file_at, [*(folder / "gold").iterdir(), folder / "figures"])))
    assert summary.figures == len(list((folder / "figures").iterdir())) > 0


def test_a_dropped_folder_is_previewed_with_each_documents_place():
    owner, files = Person(make_study(0), "owner", "owner"), CHARTED | {"y/9.md": "?"}
    sent = [SimpleUploadedFile("file", each if isinstance(each, bytes) else each.encode()) for each in files.values()]
    page = owner.post("import/", files=sent, paths=json.dumps(list(files))).text
    assert "Matched to a query: 2 of 3" in page and 'src="data:image/webp' in page
    assert "stays inside its folder" in owner.post("import/", files=[io.BytesIO(b"?")], paths='["../51.md"]').text


def test_the_owner_hears_of_missing_figures_and_can_restore_notes():
    study, _summary = from_zip(CHARTED | {"y/51.md": "Let me search for data.\n\n# Ferries\n\nNo. ![](lost.png)"})
    owner, report = Person(study, "owner", "owner"), Report.objects.get(system="y")
    run_all_jobs()
    assert "Figures of y that show as missing" in owner.get().text
    owner.post("settings/blinding/seen/")
    assert "show as missing" not in owner.get().text
    assert "Let me search" not in json.dumps(owner.next())
    assert "Show them to annotators" in owner.get(f"pairs/{study.pairs.get().public_id}/").text
    owner.post(f"reports/{report.pk}/notes/", shown="true")
    assert "Let me search" in json.dumps(owner.next())


def test_words_equations_are_kept_and_its_charts_show_as_missing():
    def run(text):
        return f"<m:r><m:t>{text}</m:t></m:r>"

    half = f"<m:f><m:num>{run('1')}</m:num><m:den>{run('2')}</m:den></m:f>"
    squared = f"<m:sSup><m:e><m:d><m:e>{run('a+b')}</m:e></m:d></m:e><m:sup>{run('2')}</m:sup></m:sSup>"
    mean = f'<m:acc><m:accPr><m:chr m:val="‾"/></m:accPr><m:e>{run("y")}</m:e></m:acc>'
    chart = '<graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/chart"/>'
    raw = (
        '<w:p xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math">'
        f"<m:oMath>{run('r&lt;4.2%')}</m:oMath><m:oMathPara><m:oMath>{half}{squared}{mean}</m:oMath></m:oMathPara></w:p>"
        f'<w:p><w:r><w:drawing><inline xmlns="urn:any"><graphic>{chart}</graphic></inline></w:drawing></w:r></w:p>'
    )
    study, _summary = from_zip({"queries.jsonl": QUERIES, "x/51.docx": word(raw=raw)})
    report = Report.objects.get()
    assert r"\(r&lt;4.2\%\)\[\frac{1}{2}{(a+b)}^{2}\bar{y}\]" in report.text
    shown = rendered(study, report).html
    assert shown.count("<math") == 2 and "<mfrac>" in shown and 'class="missing"' in shown
