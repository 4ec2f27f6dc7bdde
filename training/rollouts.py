"""Driving many runs of a research workflow in step, so that their calls are generated together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from candidates.research.passages import Finder
from candidates.research.steps import Ask, Researched, Steps
from pairmark.errors import Unusable
from pairmark.llm.asking import without_reasoning
from pairmark.llm.messages import Turn


class Sample(NamedTuple):
    """One reply of the model in training."""

    text: str
    prompt_ids: list[int]
    completion_ids: list[int]
    logprobs: list[float] | None = None


@dataclass
class Rollout:
    steps: Steps[Researched]
    calls: list[Sample] = field(default_factory=list)
    asking: Ask | None = None
    report: str = ""
    """Empty if it came to none."""

    def go_on(self, answer: object, find: Finder) -> None:
        """Through any searches, to its next call or its end."""
        self.asking = None
        try:
            while not isinstance(step := self.steps.send(answer), Ask):
                answer = find(step.words)
            self.asking = step
        except StopIteration as end:
            self.report = end.value.report.text
        except Unusable:
            if not self.calls:  # It is the settings that are at fault, and not the model.
                raise


def roll_out(
    workflows: Sequence[Steps[Researched]],
    reply: Callable[[Sequence[list[Turn]]], list[Sample]],
    find: Finder,
    goes_on: Callable[[bool], bool] = bool,
) -> list[Rollout]:
    """`goes_on` is told whether any is unfinished here. Processes that must generate together agree through it."""
    rollouts = list(map(Rollout, workflows))
    for each in rollouts:
        each.go_on(None, find)
    while goes_on(bool(asked := [(each, each.asking.messages) for each in rollouts if each.asking])):
        for (each, _messages), sample in zip(asked, reply([messages for _each, messages in asked]), strict=True):
            each.calls.append(sample)
            each.go_on(without_reasoning(sample.text).strip(), find)
    return rollouts
