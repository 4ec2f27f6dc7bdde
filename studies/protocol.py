"""A study's rules: one validated set of settings, and the presets that it starts from."""

import json
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Literal, Self, get_origin

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop as N_
from pydantic import BaseModel, ConfigDict, Field, model_validator

from pairmark.errors import UserError, parsed
from studies.dimensions import LOGIC, PREFERENCE, Dimension

RubricKind = Literal["none", "general", "context", "weighted"]
Arm = Literal["none", "general", "context", "weighted", "imported"]
Asked = Literal["required", "optional", "off"]
STORED_ARMS = ("context", "weighted", "imported")
"""Arms whose pairs cannot be served until a rubric has been written or imported for them."""


class Protocol(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    rubric: RubricKind = Field("context", title=N_("Rubric"))
    rubric_model: str = Field("", max_length=200, title=N_("Model that writes rubrics"))
    auto_rubrics: bool = Field(True, title=N_("Start writing rubrics as soon as pairs are imported"))
    approve_rubrics: bool = Field(False, title=N_("Serve a generated rubric only once an owner has approved it"))
    arms: tuple[Arm, ...] = Field(
        (), title=N_("Rubric experiment"), description=N_("Pick two or more to assign queries to them at random.")
    )
    all_arms_share: float = Field(0.2, ge=0, le=1, title=N_("Share of queries voted on in every arm"))

    verdicts: Literal["dimensions", "overall"] = Field("dimensions", title=N_("Verdicts"))
    dimensions: tuple[Dimension, ...] = Field(
        LOGIC,
        min_length=1,
        max_length=24,
        title=N_("Dimensions"),
        description=N_("They are also the general rubric. Fill in a spare row to add one, or empty a row to drop it."),
    )
    ties: bool = Field(True, title=N_("Allow ties"))
    reason: Asked = Field("required", title=N_("Written reason"))
    confidence: Asked = Field("optional", title=N_("Confidence"))

    votes_per_pair: int = Field(3, ge=1, le=99, title=N_("Votes per pair"))
    extra_vote: bool = Field(True, title=N_("Ask for one more vote when a split includes a low-confidence one"))
    no_majority: Literal["adjudicator", "discard"] = Field("adjudicator", title=N_("Pairs without a majority"))
    stopping: Literal["full", "settled", "confident", "answered"] = Field(
        "full",
        title=N_("When to stop asking"),
        description=N_(
            "Stopping when settled gives the same labels and saves the third vote whenever the first two agree. "
            "Stopping when confident saves more where annotators differ in reliability, at a small risk per label. "
            "Stopping when answered saves most, and leaves most pairs with one vote or none."
        ),
    )
    margin: float = Field(
        0.1,
        ge=0.03,
        le=0.3,
        title=N_("Smallest lead worth finding"),
        description=N_("0.1 looks for a win rate of 60%, on up to 200 queries. 0.05 looks for 55%, on up to 800."),
    )
    target_confidence: float = Field(0.9, gt=0.5, lt=1, title=N_("Target confidence"))
    full_count_share: float = Field(
        0.1,
        ge=0,
        le=1,
        title=N_("Share of pairs that still get every vote"),
        description=N_("When stopping early, agreement is measured on these alone."),
    )
    vote_budget: int = Field(0, ge=0, le=10**9, title=N_("Vote budget"), description=N_("0 for no limit."))

    calibration_pairs: int = Field(20, ge=0, le=200, title=N_("Calibration pairs"))
    pass_mark: float = Field(0.8, ge=0, le=1, title=N_("Pass mark"))
    seed_rate: float = Field(0.05, ge=0, le=1, title=N_("Share of seeds"))
    min_seconds: int = Field(
        180,
        ge=0,
        le=86400,
        title=N_("Minimum seconds for a vote"),
        description=N_("Short pairs need less: one second for each 150 characters."),
    )
    pairs_per_day: int = Field(30, ge=0, le=10**9, title=N_("Pairs a day"), description=N_("0 for no limit."))
    hours_at_a_stretch: float = Field(4, ge=0, le=24, title=N_("Hours at a stretch"), description=N_("0 for no limit."))
    audit_rate: float = Field(0.02, ge=0, le=1, title=N_("Share of labels audited"))
    audit_low_confidence: bool = Field(True, title=N_("Audit labels whose majority is mostly low-confidence"))

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        keys = [dimension.key for dimension in self.dimensions]
        if len(set(keys)) < len(keys) or "overall" in keys:
            raise ValueError(_("Each dimension needs a key of its own, other than “overall”."))
        if len(set(self.arms)) == 1 or len(set(self.arms)) < len(self.arms):
            raise ValueError(_("A rubric experiment needs two or more different arms."))
        return self

    @property
    def judged(self) -> tuple[Dimension, ...]:
        """The dimensions that get a verdict each."""
        return self.dimensions if self.verdicts == "dimensions" else ()

    @property
    def choices(self) -> tuple[str, ...]:
        """What an overall verdict can be."""
        return ("a", "b", "tie") if self.ties else ("a", "b")

    @property
    def compares(self) -> bool:
        """Whether match-ups decide which pairs get votes, and end once they are answered."""
        return self.stopping == "answered"

    @property
    def rubric_kinds(self) -> tuple[str, ...]:
        return self.arms or (self.rubric,)

    @property
    def heeds_low_confidence(self) -> bool:
        return self.confidence != "off" and (self.extra_vote or self.audit_low_confidence)

    @property
    def needs_model(self) -> bool:
        return not {"context", "weighted"}.isdisjoint(self.rubric_kinds)

    def changed(self, changes: Mapping[str, object]) -> Protocol:
        if unknown := changes.keys() - Protocol.model_fields.keys():
            names = {"unknown": ", ".join(sorted(unknown)), "known": ", ".join(Protocol.model_fields)}
            raise UserError(_("There is no setting called %(unknown)s. The settings are: %(known)s.") % names)
        return parsed(Protocol, self.model_dump() | dict(changes))


_OVERALL = {"verdicts": "overall", "dimensions": PREFERENCE}
_QUICK = Protocol().changed(
    _OVERALL
    | {"rubric": "general", "reason": "optional", "calibration_pairs": 0, "min_seconds": 0, "extra_vote": False}
    | {"pairs_per_day": 0, "hours_at_a_stretch": 0, "audit_rate": 0, "audit_low_confidence": False}
)
PRESETS = {
    "logic": Protocol(),
    "preference": Protocol().changed(_OVERALL | {"rubric": "weighted", "ties": False, "no_majority": "discard"}),
    "quick": _QUICK,
    "compare": _QUICK.changed({"stopping": "answered"}),
}


@lru_cache(maxsize=128)
def load_protocol(stored: str) -> Protocol:
    return Protocol.model_validate_json(stored)


def parse_settings(assignments: Iterable[str]) -> dict[str, object]:
    """Settings as typed on a command line: `seed_rate=5%`, `arms=none,general`, or a JSON list."""
    settings: dict[str, object] = {}
    for assignment in assignments:
        key, equals, value = (part.strip() for part in assignment.partition("="))
        key = key.lower().replace("-", "_")
        if not equals:
            raise UserError(f"Write a setting as KEY=VALUE, not “{assignment}”.")
        try:
            settings[key] = _typed(key, value)
        except ValueError:
            raise UserError(f"{key}: “{value}” cannot be read.") from None
    return settings


def settings_in(given: Mapping[str, object] | list[str]) -> Mapping[str, object]:
    return parse_settings(given) if isinstance(given, list) else given


def _typed(key: str, value: str) -> object:
    field = Protocol.model_fields.get(key)
    if value.startswith("["):
        return json.loads(value)
    if field and get_origin(field.annotation) is tuple:
        return [part.strip().lower() for part in value.split(",") if part.strip()]
    if value.endswith("%"):
        return float(value[:-1]) / 100
    return value if key == "rubric_model" else value.lower()
