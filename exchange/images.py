"""A figure as it is stored: its picture alone, without the names and metadata that tell what made it."""

import io
import re
from typing import NamedTuple
from xml.etree import ElementTree

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring
from django.utils.translation import gettext as _

LARGEST_FILE, LARGEST_SVG = 30 * 2**20, 5 * 2**20
MOST_PIXELS = 40_000_000
LONGEST_SIDE = 3200
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "AVIF")
_SVG, _XLINK = "http://www.w3.org/2000/svg", "http://www.w3.org/1999/xlink"
_UNSEEN = {"metadata", "title", "desc", "script", "namedview"}
_UNITS = {"": 1, "px": 1, "pt": 4 / 3, "in": 96, "cm": 37.8, "mm": 3.78}
ElementTree.register_namespace("", _SVG)
ElementTree.register_namespace("xlink", _XLINK)


class Stripped(NamedTuple):
    data: bytes
    suffix: str
    width: int
    height: int


def too_large() -> ValueError:
    problem = _("a figure can have up to %(pixels)d million pixels and %(size)d MB.")
    return ValueError(problem % {"pixels": MOST_PIXELS // 10**6, "size": LARGEST_FILE // 2**20})


def stripped(data: bytes) -> Stripped | None:
    """None if it is no image that a browser could show. Raises ValueError if it is too large."""
    is_vector = data.lstrip(b"\xef\xbb\xbf \r\n\t").startswith(b"<")
    if len(data) > (LARGEST_SVG if is_vector else LARGEST_FILE):
        raise too_large()
    return _vector(data) if is_vector else _raster(data)


def _raster(data: bytes) -> Stripped | None:
    from PIL import Image, ImageOps

    try:
        opened = Image.open(io.BytesIO(data), formats=_FORMATS)
        if opened.width * opened.height > MOST_PIXELS:
            raise too_large()
        is_photo = opened.format == "JPEG"
        opened.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        image = ImageOps.exif_transpose(opened).convert("RGBA" if opened.has_transparency_data else "RGB")
    except Image.DecompressionBombError:
        raise too_large() from None
    except OSError, SyntaxError:
        return None
    image.info.clear()
    image.save(file := io.BytesIO(), "WEBP", lossless=not is_photo, quality=90 if is_photo else 20, method=1)
    return Stripped(file.getvalue(), "webp", *image.size)


def _size(root: ElementTree.Element) -> tuple[int, int]:
    given = [re.fullmatch(r"(\d{1,5}(?:\.\d+)?)(|px|pt|in|cm|mm)", root.get(side, "")) for side in ("width", "height")]
    sides = [float(each[1]) * _UNITS[each[2]] for each in given if each]
    boxed = [float(each) for each in re.findall(r"\d{1,5}(?:\.\d+)?", root.get("viewBox", ""))[2:4]]
    width, height = next(each for each in (sides, boxed, [600, 400]) if len(each) == 2)
    return round(width), round(height)


def _vector(data: bytes) -> Stripped | None:
    if b"xmlns=" not in data:  # As it is written inside a page.
        data = data.replace(b"<svg", f'<svg xmlns="{_SVG}"'.encode(), 1)
    try:
        root = fromstring(data)
        if root.tag != f"{{{_SVG}}}svg":
            return None
        for element in list(root.iter()):
            element[:] = [child for child in element if child.tag.rpartition("}")[2] not in _UNSEEN]
            for name, value in list(element.attrib.items()):
                leads_away = name.endswith("href") and not value.startswith(("#", "data:image/"))
                is_foreign = name.startswith("{") and not name.startswith("{http://www.w3.org/")
                if leads_away or is_foreign or name.startswith(("on", "data-")):
                    del element.attrib[name]
        return Stripped(ElementTree.tostring(root), "svg", *_size(root))
    except ElementTree.ParseError, DefusedXmlException, RecursionError:
        return None
