"""A table has no null and no nesting: an empty cell or `NaN` stands for the one, and JSON or Python for the other."""

import ast
import json
import re

from exchange.layouts import names
from exchange.layouts.names import Fields

_NOT_A_VALUE = {"", "nan", "null", "#n/a", "n/a", "<na>"}
_MESSAGES = re.compile(r"""\s*(?:\[\s*\{\s*["'](?:role|from|content|value)|\{\s*["'](?:messages|from|role))["']\s*:""")
_CONVERSATIONS = {"query", "input", "chosen", "rejected", "conversation_a", "conversation_b"}
_WHOLE = re.compile(r"\d+\.0")


def decoded(text: str) -> object:
    """pandas writes a list as Python does. Text that is neither stays text."""
    for read in (json.loads, ast.literal_eval):
        try:
            return json.loads(json.dumps(read(text.strip())))
        except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
            continue
    return text


def from_cells(fields: Fields, has_nulls: bool) -> Fields:
    return {name: _value(name, cell, has_nulls) if isinstance(cell, str) else cell for name, cell in fields.items()}


def _value(name: str, cell: str, has_nulls: bool) -> object:
    if (name in _CONVERSATIONS and _MESSAGES.match(cell)) or (name in names.NESTED and cell.lstrip()[:1] in ("[", "{")):
        return decoded(cell)
    if name in names.PROSE or has_nulls:
        return cell
    if name in ("id", "query_id", "annotator") and _WHOLE.fullmatch(cell):
        return cell.removesuffix(".0")
    # Under a name that we do not know it may be a system's reply, and "N/A" is one.
    missing = cell.strip().lower() in _NOT_A_VALUE if name in names.KNOWN else cell in ("", "NaN", "nan", "#N/A")
    return None if missing else cell
