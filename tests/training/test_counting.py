"""What a run counts: its measures, its spending, and whose files are whose."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from judging.rewards import Marking, Scorer
from pairmark.errors import UserError
from pairmark.llm import catalog
from pairmark.markdown import Masks
from training.folder import refuse_if_in_use
from training.measures import Outcome, gain, measured
from training.spending import BudgetSpent, FileLedger


def test_a_failure_of_the_scorer_is_no_gain_of_the_model():
    before = [Outcome(str(at), str(at), None if at < 4 else 0.8, True) for at in range(10)]
    after = [each._replace(value=0.8) for each in before]
    assert (gain(before, after).value, gain(before, after).n) == (0, 6)
    assert measured("writer", before)["value"].value == pytest.approx(0.8)


def test_calls_wait_for_each_other_before_a_budget_refuses_one(models, tmp_path):
    models()

    def score(ledger, count):
        marking = Marking(Scorer(catalog.find(""), ledger), "Why?", (), Masks())
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _each: marking.score("So.", []), range(count)))
        return ledger.spent

    one = score(FileLedger(tmp_path / "free", None), 1)
    reserved = json.loads((tmp_path / "free").read_text().splitlines()[0])["cost"]
    assert score(FileLedger(tmp_path / "enough", reserved + 3 * one), 4) == 4 * one
    with pytest.raises(BudgetSpent):
        score(FileLedger(tmp_path / "short", reserved + 2 * one), 4)


@pytest.mark.parametrize("there", ["recipe.json", "data/thesis.tex"])
def test_an_export_replaces_neither_a_runs_rows_nor_other_files(tmp_path, there):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/passages.jsonl").touch()
    refuse_if_in_use(tmp_path / "data")
    (tmp_path / there).touch()
    with pytest.raises(UserError, match="Choose a new folder"):
        refuse_if_in_use(tmp_path / "data")
