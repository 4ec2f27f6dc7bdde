"""Tokens, and amounts of what they cost."""

import math
from dataclasses import astuple, dataclass


@dataclass(frozen=True)
class Usage:
    tokens_in: int = 0
    tokens_out: int = 0
    """With the model's thinking."""
    cache_read: int = 0
    cache_written: int = 0
    """Like `cache_read`, a part of `tokens_in`."""

    def __add__(self, other: Usage) -> Usage:
        return Usage(*(mine + theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))

    def __sub__(self, other: Usage) -> Usage:
        return self + Usage(*(-count for count in astuple(other)))

    @property
    def total(self) -> int:
        return self.tokens_in + self.tokens_out


def amount(value: float, in_money: bool = True) -> str:
    """A small sum of money keeps two significant digits."""
    if not in_money:
        return f"{value:,.0f}"
    return f"{value:,.{1 - math.floor(math.log10(value)) if 0 < value < 0.1 else 2}f}"
