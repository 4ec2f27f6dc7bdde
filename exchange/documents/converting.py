"""One document's text as Markdown, with the figures that are inside it."""

import base64
import json
import subprocess
import sys
from typing import Any

from django.utils.translation import gettext as _

from exchange.converters import MOST_PAGES, Converted
from exchange.readers import not_in_encoding
from exchange.reading import Place
from pairmark.input_files import InputFile, suffix_of
from pairmark.markdown.pictures import lift_addresses
from pairmark.text import storable

LARGEST = 100 * 2**20
LONGEST_SECONDS = 180
_CONVERTERS = {".html": "web_page", ".htm": "web_page", ".docx": "word", ".pdf": "pdf"}


def _in_words(cause: str) -> str:
    return {
        "scanned": _("it is a scan, with no text to read. Run text recognition on it, or import its source."),
        "locked": _("it has a password. Save it without one."),
        "pages": _("a PDF can have up to %(n)d pages.") % {"n": MOST_PAGES},
        "large": _("it is too large or too intricate to convert."),
    }.get(cause, _("the file is damaged or cut short."))


def _by_converter(file: InputFile, converter: str, encoding: str | None) -> Converted:
    command = [sys.executable, "-P", "-m", "exchange.converters", converter, str(file.path.resolve()), encoding or ""]
    try:
        ended = subprocess.run(command, capture_output=True, timeout=LONGEST_SECONDS, check=False)
        told: dict[str, Any] = json.loads(ended.stdout) if not ended.returncode else {"cause": "damaged"}
    except subprocess.TimeoutExpired:
        told = {"cause": "large"}
    if "cause" in told:
        raise Place(file.name).error(_in_words(told["cause"]))
    return Converted(told["text"], {name: base64.b64decode(image) for name, image in told["figures"].items()})


def convert(file: InputFile, encoding: str | None) -> Converted:
    if file.size > LARGEST:
        raise Place(file.name).error(_("a document can have up to %(n)d MB.") % {"n": LARGEST // 2**20})
    if converter := _CONVERTERS.get(suffix_of(file.name)):
        found = _by_converter(file, converter, encoding)
    else:
        data = file.path.read_bytes()
        try:
            found = Converted(data.decode(encoding or json.detect_encoding(data)))
        except (UnicodeError, LookupError) as error:
            raise Place(file.name).error(not_in_encoding(encoding)) from error
    found.text, embedded = lift_addresses(storable(found.text))
    found.figures |= embedded
    return found
