"""The workflows by name, and what one report by each is likely to take."""

import math
from collections.abc import Callable

from candidates.research.mams import Rooms, mams
from candidates.research.passages import PASSAGE_TOKENS
from candidates.research.react import LONGEST_SUMMARY, react
from candidates.research.steps import Researched, Steps, Task
from pairmark.llm import tokens
from pairmark.llm.usage import Usage

WORKFLOWS: dict[str, Callable[[Task], Steps[Researched]]] = {"react": react, "mams": mams}
REPLY_TOKENS = 200


def likely_usage(workflow: str, task: Task, passages: int, report: int) -> Usage:
    """If every turn and search is used, each search brings so many new passages, and the report has so many tokens."""
    brief, found = tokens.estimate(task.query + task.style) + 300, passages * PASSAGE_TOKENS
    if workflow == "react":
        summaries, growth = task.turns * task.searches, task.searches * LONGEST_SUMMARY // 2 + REPLY_TOKENS
        talk = sum(min(task.window, brief + turn * growth) for turn in range(task.turns + 1))
        written = summaries * LONGEST_SUMMARY // 2 + task.turns * REPLY_TOKENS + report
        return Usage(talk + summaries * (brief + found), written)
    rooms = Rooms.of(task)
    memory, draft = min(rooms.memory, report // 2), min(rooms.draft, report)
    chunks = math.ceil(task.searches * found / rooms.chunk)
    sent = brief + memory + draft + chunks * (2 * (brief + memory) + draft) + 2 * task.searches * found
    return Usage(task.turns * sent, task.turns * (REPLY_TOKENS + chunks * (memory + draft)))
