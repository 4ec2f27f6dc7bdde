"""What a training run's scorer and generator cost. There is no database here, so the ledger is a file."""

import json
import threading
from dataclasses import asdict
from pathlib import Path

from pairmark.errors import UserError
from pairmark.llm.asking import Meter
from pairmark.llm.catalog import Model
from pairmark.llm.failures import Unanswered
from pairmark.llm.messages import Completion, Request
from pairmark.llm.usage import Usage


class BudgetSpent(Exception):
    """Not a UserError, which a reward would take for one failed call."""


class FileLedger(Meter):
    """One for each process, with its share of the budget. A call counts as the most that it can cost until it ends."""

    def __init__(self, path: Path, budget: float | None) -> None:
        self.path, self.budget = path, budget
        self.lock, self.in_flight = threading.Condition(), 0
        lines = path.read_text().splitlines() if path.exists() else []
        self.spent: float = sum(json.loads(line)["cost"] for line in lines if line.endswith("}"))

    def _note(self, model: Model, usage: Usage) -> None:
        self.spent += model.cost(usage)
        with self.path.open("a") as file:
            file.write(json.dumps({"model": model.name, **asdict(usage), "cost": model.cost(usage)}) + "\n")

    def complete(self, model: Model, request: Request) -> Completion:
        def fits() -> bool:
            return self.budget is None or self.spent + model.cost(request.most) <= self.budget

        with self.lock:
            self.lock.wait_for(lambda: fits() or not self.in_flight)
            if not fits():
                raise BudgetSpent
            self.in_flight += 1
            self._note(model, request.most)
        used = request.most
        try:
            used = (completion := super().complete(model, request)).usage
        except UserError as error:
            used = used if isinstance(error, Unanswered) else Usage()
            raise
        finally:
            with self.lock:
                self.in_flight -= 1
                self.lock.notify_all()
                self._note(model, used - request.most)
        return completion
