"""A pair's result and length as one of its systems sees them, for filters and for the figures that lead to them."""

from django.db.models import Case, F, FloatField, Q, TextField, Value, When
from django.db.models.fields.json import KeyTextTransform, KeyTransform
from django.db.models.functions import Cast
from django.db.models.lookups import Exact, GreaterThan
from django.utils.translation import gettext_lazy as _

OUTCOMES = {"won": _("won"), "tied": _("tied"), "lost": _("lost")}
LENGTHS = {"longer": _("longer"), "similar": _("of similar length"), "shorter": _("shorter")}
LONGER_FROM = 1.15


def _from_its_side(
    system: str | F, for_a: Q | Exact | GreaterThan, for_b: Q | Exact | GreaterThan, *words: str
) -> list[When]:
    ahead, behind = map(Value, words)
    is_a = Q(pair__system_a=system)
    return [
        When(for_a, then=Case(When(is_a, then=ahead), default=behind)),
        When(for_b, then=Case(When(is_a, then=behind), default=ahead)),
    ]


def outcome_for(system: str | F, dimension: str = "") -> Case:
    """Of a tally: by its label, or else by which report has more votes. Empty without any."""
    if dimension:
        a, b, tie = (
            Exact(Cast(KeyTextTransform(dimension, "dimensions"), TextField()), each) for each in ("a", "b", "tie")
        )
        return Case(*_from_its_side(system, a, b, "won", "lost"), When(tie, then=Value("tied")), default=Value(""))
    for_a = Q(label="a") | Q(label="", votes_a__gt=F("votes_b"))
    for_b = Q(label="b") | Q(label="", votes_b__gt=F("votes_a"))
    even = Q(label="tie") | Q(votes_a__gt=0) | Q(votes_tie__gt=0)
    return Case(*_from_its_side(system, for_a, for_b, "won", "lost"), When(even, then=Value("tied")), default=Value(""))


def length_for(system: str) -> Case:
    a, b = (Cast(KeyTextTransform("0", KeyTransform(side, "pair__measures")), FloatField()) for side in "01")
    a_longer, b_longer = GreaterThan(a, b * LONGER_FROM), GreaterThan(b, a * LONGER_FROM)
    return Case(*_from_its_side(system, a_longer, b_longer, "longer", "shorter"), default=Value("similar"))
