"""What mammoth would drop from a Word file without a trace: equations become LaTeX, and charts missing figures."""

import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from defusedxml.ElementTree import fromstring

_WITH_TEXT = re.compile(r"word/(?:document\d*|footnotes|endnotes)\.xml")
_DRAWN_BY_WORD = ("chart", "diagram", "chartex")
_ESCAPED = str.maketrans({sign: f"\\{sign}" for sign in "%&#_{}$"} | {"\\": r"\backslash ", "*": r"\ast "})
_LAYOUTS = {
    "f": r"\frac{<num>}{<den>}",
    "sSup": "{<e>}^{<sup>}",
    "sSub": "{<e>}_{<sub>}",
    "sSubSup": "{<e>}_{<sub>}^{<sup>}",
    "sPre": "{}_{<sub>}^{<sup>}{<e>}",
    "limLow": r"\underset{<lim>}{<e>}",
    "limUpp": r"\overset{<lim>}{<e>}",
    "bar": r"\overline{<e>}",
    "func": r"\mathrm{<fName>}\,{<e>}",
}
_ACCENTS = {
    "\u0302": "hat",
    "\u203e": "bar",
    "\u0303": "tilde",
    "\u0304": "bar",
    "\u0305": "bar",
    "\u0307": "dot",
    "\u0308": "ddot",
    "\u20d7": "vec",
}


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _sign(element: Element, name: str, default: str) -> str:
    """Such as a bracket or an operator, which Word leaves out where it is the usual one."""
    given = element.find(f"{{*}}{_name(element)}Pr/{{*}}{name}")
    return (default if given is None else "".join(given.attrib.values())).translate(_ESCAPED)


def _parts(element: Element, name: str) -> Iterator[str]:
    return map(_latex, element.iterfind(f"{{*}}{name}"))


def _filled(layout: str, element: Element) -> str:
    return re.sub(r"<(\w+)>", lambda slot: "".join(_parts(element, slot[1])), layout)


def _is_upright_word(run: Element) -> bool:
    """Such as "log" or "total cost", whose letters are no variables."""
    styles = [style for each in run.iterfind("{*}rPr/{*}sty") for style in each.attrib.values()]
    is_upright = "p" in styles or run.find("{*}rPr/{*}nor") is not None
    return is_upright and bool(re.search("[A-Za-z]{2}", run.findtext("{*}t", "")))


def _latex(element: Element) -> str:
    match _name(element):
        case "r" if _is_upright_word(element):
            return _filled(r"\text{<t>}\,", element)
        case "t":
            return (element.text or "").translate(_ESCAPED)
        case "rad":
            return _filled(r"\sqrt[<deg>]{<e>}" if any(_parts(element, "deg")) else r"\sqrt{<e>}", element)
        case "d":
            inside = _sign(element, "sepChr", "|").join(_parts(element, "e"))
            return _sign(element, "begChr", "(") + inside + _sign(element, "endChr", ")")
        case "nary":
            return _sign(element, "chr", "∫") + _filled("_{<sub>}^{<sup>}{<e>}", element)
        case "acc":
            accent = _sign(element, "chr", "\u0302")
            command = rf"\{_ACCENTS[accent]}" if accent in _ACCENTS else rf"\overset{{{accent}}}"
            return command + _filled("{<e>}", element)
        case "m" | "eqArr" as kind:
            rows = r" \\ ".join(_parts(element, "mr" if kind == "m" else "e"))
            return rf"\begin{{matrix}}{rows}\end{{matrix}}"
        case "mr":
            return " & ".join(_parts(element, "e"))
        case "del":
            return ""
        case other:
            return _filled(_LAYOUTS[other], element) if other in _LAYOUTS else "".join(map(_latex, element))


def _in_words(element: Element) -> str:
    """Markdown to stand in its place, or nothing if mammoth can read it."""
    if _name(element) == "oMathPara":
        return " ".join(rf"\[{formula}\]" for formula in _parts(element, "oMath") if formula)
    if _name(element) == "oMath":
        formula = _latex(element)
        return rf"\({formula}\)" if re.search(r"[\\^_]", formula) else formula
    graphic = element.find("{*}*/{*}graphic/{*}graphicData") if _name(element) == "drawing" else None
    is_drawn = graphic is not None and graphic.get("uri", "").endswith(_DRAWN_BY_WORD)
    return "![](drawn-by-word)" if is_drawn else ""


def _spell_out(parent: Element, namespace: str) -> None:
    for at, element in enumerate(parent):
        if words := _in_words(element):
            parent[at] = Element(f"{namespace}r")
            SubElement(parent[at], f"{namespace}t").text = words
        else:
            _spell_out(element, namespace)


def with_objects_spelt_out(path: Path) -> io.BytesIO:
    with zipfile.ZipFile(path) as original, zipfile.ZipFile(changed := io.BytesIO(), "w") as copy:
        for name in original.namelist():
            content = original.read(name)
            if _WITH_TEXT.fullmatch(name) and (b"oMath" in content or b"graphicData" in content):
                root = fromstring(content)
                _spell_out(root, root.tag.removesuffix(_name(root)))
                content = tostring(root)
            copy.writestr(name, content)
    return changed
