"""Small documents of each type, written out by hand."""

import io
import zipfile

from PIL import Image
from PIL.PngImagePlugin import PngInfo

_W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def picture(size=(120, 60), kind="PNG", colour="navy"):
    told, file = PngInfo(), io.BytesIO()
    told.add_text("Software", "Acme Agent")
    Image.new("RGB", size, colour).save(file, kind, pnginfo=told)
    return file.getvalue()


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def word(more=(), raw=""):
    def paragraph(text, style="", more=""):
        styled = f'<w:pPr><w:pStyle w:val="{style}"/></w:pPr>' if style else ""
        return f"<w:p>{styled}<w:r><w:t>{text}</w:t></w:r>{more}</w:p>"

    rows = (("City", "Share"), ("Oslo", "Half"))
    table = "".join(f"<w:tr>{''.join(f'<w:tc>{paragraph(cell)}</w:tc>' for cell in row)}</w:tr>" for row in rows)
    cited = paragraph("Tickets pay half.", more='<w:r><w:footnoteReference w:id="2"/></w:r>')
    body = f"{paragraph('Ferries', 'Heading1')}{cited}<w:tbl>{table}</w:tbl>{''.join(map(paragraph, more))}{raw}"
    note = f'<w:footnote w:id="2">{paragraph("Harbour survey")}</w:footnote>'
    return zipped(
        {
            "word/document.xml": f"<w:document {_W}><w:body>{body}</w:body></w:document>",
            "word/footnotes.xml": f"<w:footnotes {_W}>{note}</w:footnotes>",
        }
    )


def pdf(pages=2, ruled=True):
    """Each page has a running head and a number. The first has a heading, a footnote, a table and a chart."""

    def text(words, x, y, size=11):
        return f"BT /F {size} Tf {x} {y} Td ({words}) Tj ET\n"

    first = text("Ferries", 72, 700, 20) + text("Tickets pay half.", 72, 670) + text("1", 153, 675, 7)
    for column, row, words in ((0, 0, "City"), (1, 0, "Share"), (0, 1, "Oslo"), (1, 1, "Half")):
        first += f"{72 + 90 * column} {620 - 20 * row} 90 20 re S\n" * ruled + text(
            words, 76 + 90 * column, 626 - 20 * row
        )
    first += "".join(f"{80 + 30 * bar} 400 20 {50 + 15 * bar} re f\n" for bar in range(6))
    first += text("1 Harbour survey", 72, 100, 8)
    objects = ["<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"]
    for number in range(pages):
        drawn = text("Acme Agent", 72, 760, 9) + (text("The rest comes from the city.", 72, 700) if number else first)
        drawn += text(number + 1, 300, 30, 9)
        page = f"/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>/Contents {len(objects) + 2} 0 R"
        objects += [f"<</Type/Page{page}>>", f"<</Length {len(drawn)}>>\nstream\n{drawn}endstream"]
    objects[1] = f"<</Type/Pages/Count {pages}/Kids[{' '.join(f'{4 + 2 * n} 0 R' for n in range(pages))}]>>"
    written, places = "%PDF-1.4\n", ""
    for number, each in enumerate(objects, 1):
        places, written = f"{places}{len(written):010} 00000 n \n", f"{written}{number} 0 obj\n{each}\nendobj\n"
    count = len(objects) + 1
    index = f"xref\n0 {count}\n0000000000 65535 f \n{places}trailer\n<</Size {count}/Root 1 0 R>>"
    return f"{written}{index}\nstartxref\n{len(written)}\n%%EOF".encode()
