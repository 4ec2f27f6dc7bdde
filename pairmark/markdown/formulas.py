"""LaTeX to MathML, telling formulas from prices and from escaped citations."""

import html
import re
from contextlib import suppress
from functools import lru_cache

import nh3

from pairmark.markdown.links import URL
from pairmark.markdown.shelf import Shelf
from pairmark.text import HAN

_FORMULA = re.compile(
    r"\$\$(?P<display>(?:[^$\n]|\n(?!\n)){1,3000}+)\$\$"
    r"|\\\[(?P<bracketed>(?:[^\\\n]|\\[^\[\]]|\n(?!\n)){1,3000}+)\\\]"
    r"|\\\((?P<inline>(?:[^\\\n]|\\[^()\n]){1,600}+)\\\)"
    r"|\\begin\{(?P<name>equation|align|gather)\*?\}(?P<environment>(?:[^\\\n]|\\(?!(?:begin|end)\{(?P=name)\b)|\n(?!\n)){1,3000}+)"
    r"\\end\{(?P=name)\*?\}"
    r"|\$(?<![\\$A-Z]\$)(?P<dollars>\\[a-z]{2,10}(?=\$)|[^$\n]{1,600}+(?!\$\d))\$"
)
_LATEX = re.compile(r"\\[A-Za-z]{2,}|[\^_][{\w\\*+-]")
_EXPRESSION = re.compile(r"[A-Za-zα-ωΑ-Ω\d\s.,;:'′!|()\[\]{}=<>≤≥≈+\-−*/×·%\\]+")
_PROSE = re.compile(rf"(?<![\\A-Za-z])[A-Za-z]{{3,}}\s+[A-Za-z]{{3,}}|[{HAN}，。；]|https?:|\*\*")
_PRICE = re.compile(r"\d.*\s(?:\||[A-Za-z]{2,}\s)")
_IN_ADDRESS = re.compile(rf"{URL}(?:[(\[][^\s()]*)?\Z")
_MACRO = re.compile(r"\\(?:(?:re)?new(?:command|environment)|def|let|DeclareMathOperator)\b")
_TEXT = re.compile(r"(?<=<mtext>).*?(?=</mtext>)")  # The converter does not escape it.
_GROUP = re.compile(r"\{[^{}]*\}")
_ELEMENTS = "math mrow mi mn mo ms mtext mspace msub msup msubsup mfrac msqrt mroot mover munder munderover mtable mtr"
_clean = nh3.Cleaner(
    tags={*_ELEMENTS.split(), "mtd", "mstyle", "mpadded", "mphantom"},
    attributes={"*": {"display", "mathvariant", "stretchy", "fence", "accent", "width", "linethickness", "form"}},
    attribute_filter=lambda _tag, _name, value: None if "<" in value or ">" in value else value,
).clean
MOST_FORMULAS = 2000
MOST_LATEX = 60_000
MOST_CANDIDATES = 20_000


class FormulaShelf(Shelf):
    """One for a whole report, so that its limits hold however many texts the report is split into."""

    def __init__(self) -> None:
        super().__init__("\ue002", "\ue003")
        self.latex = self.candidates = 0

    @property
    def is_full(self) -> bool:
        return self.latex > MOST_LATEX or len(self.pieces) >= MOST_FORMULAS or self.candidates >= MOST_CANDIDATES


def shelve_formulas(text: str, shelf: FormulaShelf) -> str:
    if "$" not in text and "\\" not in text:
        return text
    parts, done, at = [], 0, 0
    while not shelf.is_full and (match := _FORMULA.search(text, at)):
        shelf.candidates += 1
        kind = match.lastgroup or ""
        latex = match[kind].replace("&lt;", "<")
        if _is_formula(kind, latex) and not _IN_ADDRESS.search(text, max(0, match.start() - 300), match.start()):
            shelf.latex += len(latex)
            latex = rf"\begin{{align*}}{latex}\end{{align*}}" if match["name"] in ("align", "gather") else latex
            parts += [text[done : match.start()], shelf.put(_mathml(latex, kind not in ("inline", "dollars")))]
            done = at = match.end()
        else:
            at = match.start() + 1  # The closing sign of a false pair may open a real formula.
    return "".join([*parts, text[done:]])


def _is_formula(kind: str, latex: str) -> bool:
    if "\ue000" in latex:
        return False
    if kind in ("display", "environment"):
        if _LATEX.search(latex) or ("=" in latex and "。" not in latex and " | " not in latex):
            return True
        # "$$ to $$$" and "| $$ | $$ |" are price bands.
        return bool(
            _EXPRESSION.fullmatch(latex) and re.search(r"\w", latex) and not re.search(r"[A-Za-z]{2}|\|", latex)
        )
    if _PROSE.search(_GROUP.sub("", latex)) and (kind == "dollars" or not _LATEX.search(latex)):
        return False
    if kind == "bracketed":
        return not latex.startswith("^") and bool(_LATEX.search(latex) or "=" in latex)
    if _LATEX.search(latex):
        return True
    if not _EXPRESSION.fullmatch(latex) or re.search("[A-Za-z]{4}", latex) or not re.search(r"\w", latex):
        return False
    if kind == "inline":
        return not latex.isdigit()
    # "$5-$", "$5/$" and "$5 or $" are halves of two prices; "$2n$" and "$0.1$" are not.
    if _PRICE.match(latex):
        return False
    return latex == latex.strip() and latex[-1] not in "-/+(,=*" and latex[0] not in "/),"


@lru_cache(maxsize=512)
def _mathml(latex: str, display: bool) -> str:
    from latex2mathml.converter import convert

    if not _MACRO.search(latex):  # Macros can multiply their text without bound.
        with suppress(Exception):  # The converter has a separate exception class for each kind of mistake.
            markup = convert(latex.strip().replace("{aligned}", "{align*}"), display="block" if display else "inline")
            return _clean(_TEXT.sub(lambda text: text[0].replace("<", "&lt;"), markup))
    return f"<code>{html.escape(latex.strip())}</code>"
