"""The settings of one training run. Those that the papers give are the defaults."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

What = Literal["judge", "rubrics", "writer"]
Stage = Literal["sft", "grpo"]
STAGES: dict[What, tuple[Stage, ...]] = {"judge": ("sft", "grpo"), "rubrics": ("grpo",), "writer": ("grpo",)}
REPLY_TOKENS: dict[What, int] = {"judge": 8192, "rubrics": 8192, "writer": 16_384}
_RATES: dict[Stage, float] = {"sft": 1e-5, "grpo": 1e-6}
LORA_RATE = 10
"""The papers tune every weight. An adapter wants about so many times their learning rate."""


class Recipe(BaseModel):
    """What decides the result. A run resumes only under the same one."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    what: What
    source: str
    teachers: str = ""
    base: str
    stages: tuple[Stage, ...] = Field(min_length=1)
    full: bool = False
    rank: int = Field(16, ge=1, le=1024)
    sft_steps: int | None = Field(None, ge=1)
    grpo_steps: int | None = Field(None, ge=1)
    sft_rate: float | None = Field(None, gt=0)
    grpo_rate: float | None = Field(None, gt=0)
    batch: int = Field(8, ge=1, description="Examples, or groups of rollouts, in a step, on each device.")
    group: int = Field(8, ge=2)
    reply_tokens: int | None = Field(None, ge=1)
    skip_long: bool = False
    measure_on: Literal["test", "validation"] = "test"
    seed: int = 0
    scorer: str = ""
    reward: Literal["hybrid", "preference", "quality"] = "hybrid"
    generator: str = ""
    workflow: Literal["react", "mams"] = "mams"
    turns: int = Field(10, ge=1, le=30)
    searches: int = Field(5, ge=1, le=10)
    calls: int = Field(8, ge=1, description="Of a rollout's calls, how many are trained on.")
    web: bool = False

    def rate(self, stage: Stage) -> float:
        given = self.sft_rate if stage == "sft" else self.grpo_rate
        return given or _RATES[stage] * (1 if self.full else LORA_RATE)

    def steps(self, stage: Stage) -> int | None:
        """None for one pass over the rows."""
        return self.sft_steps if stage == "sft" else self.grpo_steps


class Machine(BaseModel):
    """What may change between a run and its resumption."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    at_once: int = Field(1, ge=1, description="Sequences in one forward pass.")
    vllm: bool = False
    budget: float | None = Field(None, ge=0)
