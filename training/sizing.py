"""How long the rows are, and how much memory training on them is likely to take."""

import math
from dataclasses import dataclass
from statistics import median

import torch

from pairmark.errors import UserError
from training.data import Row
from training.policy import Base, weights_type
from training.recipe import Machine, Recipe, Stage

MOST_KEPT_BYTES = 4.5e9
TILE_TOKENS, TILE_WORDS = 4096, 32_768
"""TRL works out logits one tile of this size at a time."""


@dataclass(frozen=True)
class Sized:
    rows: list[Row]
    """Those that fit the model's context."""
    lengths: list[int]
    """Of all of them, with the reply or the room for it."""
    too_long: int

    def line(self, name: str) -> str:
        if self.rows and isinstance(self.rows[0]["prompt"], str):
            return f"{name}: {len(self.rows):,} queries, whose prompts are kept within {self.lengths[0]:,} tokens"
        lengths = (
            f"median {median(self.lengths):,.0f} and longest {max(self.lengths):,} tokens" if self.lengths else "–"
        )
        return f"{name}: {len(self.lengths):,} rows, {lengths}, {self.too_long:,} too long"


def sized(base: Base, rows: list[Row]) -> Sized:
    """A workflow fits its own prompts to the window."""

    def length(row: Row) -> int:
        if isinstance(row["prompt"], str):
            return base.window
        if "completion" in row:
            return len(base.ids_of(row["prompt"] + row["completion"]))
        return len(base.ids_of(row["prompt"])) + base.reply_tokens

    lengths = list(map(length, rows))
    fitting = [row for row, each in zip(rows, lengths, strict=True) if each <= base.context]
    return Sized(fitting, lengths, len(rows) - len(fitting))


def refuse_if_cut(base: Base, recipe: Recipe, stage: Stage, found: Sized) -> None:
    if found.too_long and not (recipe.skip_long and found.rows):
        raise UserError(
            f"{found.too_long:,} of the {len(found.lengths):,} rows for {stage.upper()} are longer, with a reply, than "
            f"the model's {base.context:,} tokens, and nothing is ever cut. Choose a base with a context of "
            f"{max(found.lengths):,}, lower --reply-tokens, or leave those rows out with --skip-long."
        )


def rollouts_in(recipe: Recipe, rows: int) -> int:
    return (recipe.grpo_steps or math.ceil(rows / recipe.batch)) * recipe.batch * recipe.group


def _activations(base: Base, machine: Machine, longest: int, recomputed: bool) -> int:
    """In bytes. A layer's are about 40 times its input, which is all that is kept of it if they are recomputed."""
    shape = base.config.get_text_config()
    inputs = shape.num_hidden_layers + 40 if recomputed else shape.num_hidden_layers * 40
    return machine.at_once * longest * shape.hidden_size * inputs * weights_type().itemsize


def recomputes(base: Base, machine: Machine, longest: int) -> bool:
    """Whether to trade a third more time for the memory of the activations."""
    return torch.cuda.is_available() or _activations(base, machine, longest, recomputed=False) > MOST_KEPT_BYTES


def memory(base: Base, recipe: Recipe, machine: Machine, longest: int) -> dict[str, float]:
    """Gigabytes to train on one device that holds the whole model."""
    shape = base.config.get_text_config()
    tuned = base.parameters if recipe.full else 18 * recipe.rank * shape.hidden_size * shape.num_hidden_layers
    parts = {
        "weights": base.parameters * weights_type(recipe.full).itemsize,
        "gradients and optimiser": tuned * 12,
        "activations": _activations(base, machine, longest, recomputes(base, machine, longest)),
        "logits": min(machine.at_once * longest, TILE_TOKENS) * min(shape.vocab_size, TILE_WORDS) * 4,
    }
    return {name: size / 1e9 for name, size in parts.items()}


def memory_to_reply(base: Base, recipe: Recipe, longest: int) -> float:
    """Gigabytes for one reply. `longest` includes the room for it."""
    prompt = max(0, min(base.context, longest) - base.reply_tokens)
    return base.bytes_to_reply(prompt, weights_type(recipe.full)) / 1e9
