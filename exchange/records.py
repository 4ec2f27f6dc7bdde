"""The records that a row can be: a pair, a report, a query or a vote."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from django.utils.translation import gettext as _
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError, ValidationInfo, model_validator
from pydantic_core import ErrorDetails

from adjudication.deciding import as_tallied
from exchange.reading import BadRecord, Place, field_name
from pairmark.markdown.pictures import length_without_embedded
from studies.models.content import Extras

LONGEST_REPORT = 1_000_000
QUERY_NAMES = ("query", "prompt", "question")
RUBRIC_NAMES = ("items", "criterions", "rubric", "rubrics", "aspects", "aspect_rubrics", "dimensions")
_VERDICTS = {
    "a>b": "a",
    "a<b": "b",
    "b>a": "b",
    "a=b": "tie",
    "tie_(bothbad)": "both_bad",
    "tie_(inconsistent)": "tie",
    "equal": "tie",
    "draw": "tie",
}
_VERDICTS |= {
    f"{word}_{name}{ending}": side
    for word in ("report", "model", "response", "answer", "output", "option")
    for name, side in zip("ab12", "abab", strict=True)
    for ending in ("", "_is_better")
}
_VERDICTS |= {"a_is_better": "a", "b_is_better": "b", "first_is_better": "a", "second_is_better": "b"}
_VERDICTS |= dict.fromkeys(("same", "about_the_same", "no_preference"), "tie")


def own_rubric(fields: dict[str, Any]) -> object:
    """The one that comes in a pair's or a query's own row. DeepResearch Bench II keeps it under `content`."""
    content = fields.get("content")
    return fields.get("rubric") or (content.get("rubric") if isinstance(content, dict) else None)


def _label(value: object) -> object:
    """A spreadsheet turns the id 7 into 7.0."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).strip() if isinstance(value, str | int | float) else value


def verdict_of(value: object) -> object:
    if not isinstance(value, str) or len(value) > 30:
        return value
    return _VERDICTS.get(field_name(value).replace("_>_", ">").replace("_<_", "<"), field_name(value))


def _overall(value: object) -> object:
    return as_tallied(verdict) if isinstance(verdict := verdict_of(value), str) else verdict


def _text(value: object) -> object:
    """A model's whole reply may be `42` or `true`, and a careless writer leaves it unquoted."""
    return json.dumps(value) if isinstance(value, bool | int | float) else value


def _decimal(value: object) -> object:
    """Many countries' spreadsheets save 612.5 as 612,5. Before three digits, a comma could also mark thousands."""
    if not isinstance(value, str):
        return value
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", value.strip()):
        raise ValueError(
            _("the comma in “%(number)s” can be read in two ways. Leave it out, or use a point.")
            % {"number": value.strip()}
        )
    return value.replace(",", "" if "." in value.partition(",")[2] else ".")


def _within_limit(text: str) -> str:
    if len(text) > LONGEST_REPORT and length_without_embedded(text) > LONGEST_REPORT:
        raise ValueError(_("it can have at most %(n)s characters.") % {"n": LONGEST_REPORT})
    return text


def _passages(value: object) -> object:
    passages = [value] if isinstance(value, str) and value else value or []
    if not isinstance(passages, list):
        return passages
    return ["\n\n".join(map(str, each.values())) if isinstance(each, dict) else each for each in passages]


Label = Annotated[str, BeforeValidator(_label), Field(max_length=200)]
ReportText = Annotated[str, BeforeValidator(_text), AfterValidator(_within_limit)]
Verdict = Annotated[Literal["a", "b", "tie", "both_good", "both_bad"], BeforeValidator(verdict_of)]


class Fields(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: object) -> object:
        if not isinstance(data, dict):
            return data
        return {field_name(name): value for name, value in data.items() if value is not None}


class Turn(Fields):
    role: Label
    content: ReportText


class QueryRecord(Fields):
    id: Label = ""
    query: ReportText | list[Turn]
    topic: Label = ""
    language: Label = Field("", max_length=40)
    context: Annotated[list[ReportText], BeforeValidator(_passages)] = Field([], max_length=500)

    @model_validator(mode="after")
    def _has_words(self) -> QueryRecord:
        if not self.text.strip():
            raise ValueError(_("the query is empty."))
        return self

    @property
    def text(self) -> str:
        if isinstance(self.query, str):
            return self.query
        if len(self.query) == 1:
            return self.query[0].content
        return "\n\n".join(f"{turn.role}: {turn.content}" for turn in self.query)

    @property
    def messages(self) -> list[dict[str, str]] | None:
        return None if isinstance(self.query, str) else [turn.model_dump() for turn in self.query]


class ReportRecord(QueryRecord):
    report: ReportText
    system: Label = ""
    citations: Any = None
    annotations: Any = None
    metadata: Any = None


class VoteRecord(Fields):
    annotator: Label = Field(min_length=1)
    choice: Annotated[Literal["a", "b", "tie", "", "none", "error"], BeforeValidator(_overall)] = ""
    model: bool = False
    dimensions: dict[Annotated[str, BeforeValidator(field_name)], Verdict] = Field({}, max_length=50)
    reason: ReportText = ""
    confidence: Annotated[Literal["low", "medium", "high", ""], BeforeValidator(verdict_of)] = ""
    seconds: Annotated[float | None, BeforeValidator(_decimal)] = Field(None, ge=0, le=10**9)
    shown_left: Annotated[Literal["a", "b", ""], BeforeValidator(verdict_of)] = ""
    """Kept for a model only, whose two orders are checked against each other."""

    @model_validator(mode="after")
    def _person_or_model(self, info: ValidationInfo) -> VoteRecord:
        """The context is a function that says whether a name is a model's."""
        if "model" not in self.model_fields_set and info.context:
            self.model = info.context(self.annotator)
        if self.choice not in ("a", "b", "tie"):
            if not self.model:
                raise ValueError(_("a person's choice must be a, b or tie."))
            self.choice = ""  # A judge that gave no verdict is not dropped: it counts as wrong.
        self.shown_left = self.shown_left if self.model else ""
        return self


class VoteRow(VoteRecord):
    """A vote by itself, for a pair that is known by its id."""

    id: Label


class PairRecord(QueryRecord):
    report_a: ReportText
    report_b: ReportText
    system_a: Label = ""
    system_b: Label = ""
    citations_a: Any = None
    citations_b: Any = None
    annotations_a: Any = None
    annotations_b: Any = None
    figures_a: Any = None
    """As in a release: each figure's path, by the report's reference to it."""
    figures_b: Any = None
    metadata_a: Any = None
    metadata_b: Any = None
    gold: Annotated[Literal["a", "b", "tie", ""], BeforeValidator(_overall)] = ""
    gold_reason: ReportText = ""
    prior: Annotated[Literal["a", "b", "tie", ""], BeforeValidator(_overall)] = ""
    prior_dimensions: dict[Label, Verdict] = Field({}, max_length=50)
    metadata: dict[str, Any] = {}
    votes: list[VoteRecord] = Field([], max_length=5000)


def _cause(problem: ErrorDetails) -> str:
    kind, told = problem["type"], problem.get("ctx", {})
    if kind == "value_error":
        return str(told["error"])
    if kind == "literal_error":
        choices = ", ".join(re.findall(r"'(?!none|error)(\w+)'", told["expected"]))
        return _("in place of “%(given)s”, write one of %(choices)s.") % {
            "given": str(problem["input"])[:40],
            "choices": choices,
        }
    if kind in ("string_too_long", "too_long"):
        most = _("it can have at most %(n)s characters.") if "string" in kind else _("it can have up to %(n)s entries.")
        return most % {"n": told["max_length"]}
    if kind in ("missing", "string_too_short", "too_short"):
        return _("it is missing or empty.")
    wanted = {"string": _("it must be text."), "list": _("it must be a list."), "bool": _("it must be true or false.")}
    wanted |= dict.fromkeys(("dict", "model"), _("it must be a JSON object."))
    return wanted.get(kind.partition("_")[0], _("it must be a number that makes sense here."))


def in_plain_words(error: ValidationError) -> str:
    """The first thing that is wrong with each of the first few fields."""
    causes: dict[object, str] = {}
    for problem in error.errors():
        steps = [str(step + 1) if isinstance(step, int) else step for step in problem["loc"] if "[" not in str(step)]
        steps = ["preference" if step == "prior" else step for step in steps]
        causes.setdefault(problem["loc"][:1], f"{' › '.join(steps)}: {_cause(problem)}" if steps else _cause(problem))
    return " ".join(list(causes.values())[:3])


def validated(kind: type[Fields], fields: Mapping[str, object], place: Place, context: object = None) -> Any:
    try:
        return kind.model_validate(fields, context=context)
    except ValidationError as error:
        raise place.error(in_plain_words(error)) from None


@dataclass
class Placed:
    place: Place
    record: Any
    extras: Extras | None = None


@dataclass
class Chunk:
    """Records that are stored together."""

    pairs: list[Placed] = field(default_factory=list)
    reports: list[Placed] = field(default_factory=list)
    queries: list[Placed] = field(default_factory=list)
    votes: list[Placed] = field(default_factory=list)
    hashed: list[Any] = field(default_factory=list)
    """For each of `pairs`, what `pair_of` gave."""
    errors: list[BadRecord] = field(default_factory=list)
    share_read: float = 0
    size: int = 0
    count: int = 0
