"""Layouts whose queries and reports are plain text."""

import re
from collections.abc import Iterator

from django.utils.translation import gettext as _

from exchange.layouts import names
from exchange.layouts.names import ALIASES, KNOWN, Fields, FileTraits
from exchange.records import verdict_of
from pairmark.input_files import stem_of
from studies.dimensions import LOGIC, dimension_named
from studies.sides import opposite

RATER = re.compile(r"(?:annotator|rater|worker|judge)_?\d+")
_ALSO_KEPT = ("query_id", "figures_a", "figures_b")
"""We read these only in another shape, or to another end, so a plain value in them would be lost."""


def with_query(fields: Fields) -> Fields:
    """Alpaca-style files split a query into an instruction and its input; our tables keep a conversation apart."""
    query, more = fields.get("query"), fields.get("input")
    if isinstance(query, str) and isinstance(task := fields.get("instruction"), str) and task.strip() not in query:
        query = f"{task}\n\n{query}"
    if isinstance(fields.get("messages"), list):
        query = fields["messages"]
    elif isinstance(more, str) and more.strip() and not isinstance(query, list):
        query = more if query is None or not str(query).strip() else f"{query}\n\n{more}"
    return fields | {"query": query}


def query(fields: Fields, traits: FileTraits) -> Iterator[Fields]:
    yield with_query(fields) | {"id": fields.get("query_id") or fields.get("id")}


def task(fields: Fields, traits: FileTraits) -> Iterator[Fields]:
    """DeepResearch Bench II names its reports by `idx`."""
    yield with_query(fields) | {"id": fields.get("idx", fields.get("id"))}


def system_of(fields: Fields, traits: FileTraits) -> str:
    """A rejected record that has been mended says which file it came from."""
    stem = stem_of(str(fields["import_file"])) if fields.get("import_file") else traits.stem
    return fields.get("system") or fields.get("sheet") or stem[:200]


def report(fields: Fields, traits: FileTraits) -> Iterator[Fields]:
    if fields.get("failure") and not fields.get("report"):
        raise ValueError(_("the request for this report failed: %(cause)s") % {"cause": str(fields["failure"])[:200]})
    for record in query(fields, traits):
        yield record | {"system": system_of(fields, traits)}


def wide(fields: Fields, traits: FileTraits) -> Iterator[Fields]:
    """An empty cell is a report that the system did not write."""
    for record in query(fields, traits):
        for name, text in fields.items():
            late = names.may_be_a_system(name, text) and names.is_system(name, len(text or ""))
            if (name in traits.systems or late) and text not in (None, ""):
                yield record | {"system": traits.spelling.get(name, name), "report": text}


def duel(fields: Fields, traits: FileTraits) -> Iterator[Fields]:
    """Two systems' columns with a preference beside them, which is about the two in their order."""
    fields = dict(fields)
    for side, name in zip("ab", traits.systems, strict=True):
        fields |= {f"report_{side}": fields.pop(name, None), f"system_{side}": traits.spelling[name]}
    return pair(fields, traits)


def listed_reports(fields: Fields, traits: FileTraits) -> Iterator[Fields]:
    def pick(entry: Fields, *spellings: str) -> object:
        return next((entry[name] for name in spellings if name in entry), None)

    listed, models = fields["responses"], fields.get("models") or fields.get("systems") or []
    if not isinstance(listed, list | dict):
        raise ValueError(_("its responses must be a list."))
    entries = (
        [{"system": name, "report": text} for name, text in listed.items()] if isinstance(listed, dict) else listed
    )
    for record in query(fields, traits):
        for at, entry in enumerate(entries):
            entry = entry if isinstance(entry, dict) else {"report": entry}
            system = pick(entry, *ALIASES["system"], "name") or (
                models[at] if models else f"{traits.stem[:180]} #{at + 1}"
            )
            beside = {name: entry[name] for name in ("citations", "annotations", "metadata") if name in entry}
            yield record | beside | {"system": system, "report": pick(entry, *ALIASES["report"], "text", "content")}


def dimension_columns(fields: Fields, traits: FileTraits) -> dict[str, str]:
    """The key of each dimension that has a column, as in ReportLogic's tables."""
    return {
        name: key
        for name, value in fields.items()
        if name not in KNOWN and verdict_of(value) in ("a", "b", "tie", "both_good", "both_bad")
        if (key := dimension_named(name, traits.dimensions) or dimension_named(name, LOGIC))
    }


def _verdicts(fields: Fields, traits: FileTraits) -> Fields:
    return {key: fields[name] for name, key in dimension_columns(fields, traits).items()}


def _choice(value: object, fields: Fields, traits: FileTraits) -> object:
    """A letter, a system's name, or 1 or 2 for the better report. AlpacaEval's numbers lie in between."""
    written = str(value).strip()
    if side := next((side for side in "ab" if fields.get(f"system_{side}") == written), ""):
        if verdict_of(value) == opposite(side):
            raise ValueError(
                _("“%(choice)s” names one report by its place and the other by its system.") % {"choice": written}
            )
        return side
    if verdict_of(value) in ("a", "b") or written in ("1", "2"):
        traits.refuse_if_crosswise()
    if not re.fullmatch(r"0(?:\.0)?|1(?:\.\d+)?|2(?:\.0)?", written):
        return value
    zero_is_a_tie = "cmp_key" in fields or "generator_1" in traits.spelling  # PandaLM and AlpacaEval
    if not float(written) and zero_is_a_tie:
        return "tie"
    if not float(written) or (traits.counts_from_zero and not zero_is_a_tie):
        raise ValueError(_("its preferences may be counted from 0 or from 1. Write a, b or tie."))
    return "tie" if float(written) == 1.5 else "a" if float(written) < 1.5 else "b"


def _votes(fields: Fields, traits: FileTraits) -> list[Fields]:
    """From a column for each rater, and from a preference with a name beside it."""
    given = {name: fields[name] for name in fields if RATER.fullmatch(name)}
    votes = [
        {"annotator": name, "choice": _choice(given[name], fields, traits)}
        for name in given
        if given[name] not in (None, "")
    ]
    if fields.get("annotator") is not None and fields.get("preference") is not None:
        votes.append(
            {name: fields.get(name) for name in ("annotator", "reason", "confidence", "seconds", "shown_left")}
            | {"choice": _choice(fields.pop("preference"), fields, traits)}
            | {"dimensions": _verdicts(fields, traits) or fields.get("dimensions")}
        )
    return votes


def pair(fields: Fields, traits: FileTraits) -> Iterator[Fields]:
    """A preference with no name beside it is a prior label."""
    fields = with_query(fields)
    for side in "ab":
        column = traits.mapping.get(f"report_{side}", "report")
        if column not in KNOWN and f"system_{side}" not in (*fields, *traits.mapping):
            fields[f"system_{side}"] = traits.spelling.get(column, column)
    if fields.get("preference") is None:
        fields["preference"] = fields.get("label")
    votes = [*(fields.get("votes") or []), *_votes(fields, traits)]
    fields["prior"] = _choice(fields.get("preference"), fields, traits)
    if fields.get("annotator") is None or "preference" in fields:
        fields["prior_dimensions"] = _verdicts(fields, traits) or fields.get("prior_dimensions")
    taken = {*filter(RATER.fullmatch, fields), *dimension_columns(fields, traits)}
    fields = {name: value for name, value in fields.items() if name not in taken}
    if len(systems := str(fields.get("cmp_key", "")).split("_")) == 2:  # PandaLM
        fields = dict(zip(("system_a", "system_b"), systems, strict=True)) | fields
    yield fields | {"votes": votes, "metadata": with_extras(fields)}


def with_extras(fields: Fields) -> object:
    """Short columns that we have no field for are kept as metadata."""
    extras = {
        name: value
        for name, value in fields.items()
        if (name not in KNOWN or name in _ALSO_KEPT) and isinstance(value, str | int | float) and len(str(value)) <= 200
    }
    metadata = fields.get("metadata") or {}
    return extras | metadata if isinstance(metadata, dict) else metadata


def vote(fields: Fields, traits: FileTraits) -> Iterator[Fields]:
    if fields.get("id") is None:
        raise ValueError(_("a vote needs the pair_id of a pair in this study."))
    if fields.get("excluded_because") not in (None, "", "model"):
        return  # From our own export: it did not count there, and would here.
    fields, stated = dict(fields), fields.get("model", fields.get("system"))
    if fields.get("preference") is None and str(stated).lower() in ("true", "1", "yes"):
        fields["preference"] = "none"
    for each in _votes(fields, traits):
        yield each | {"id": fields["id"]} | ({} if stated is None else {"model": stated})
