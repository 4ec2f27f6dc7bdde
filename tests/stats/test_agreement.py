import json

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import fleiss_kappa
from statsmodels.stats.proportion import proportion_confint

from pairmark import stats

RATINGS = arrays(
    np.int64, st.tuples(st.integers(3, 25), st.integers(2, 5)), elements=st.integers(0, 2), fill=st.nothing()
)


def counts_of(ratings):
    return np.array([[list(row).count(label) for label in range(6)] for row in ratings])


def test_the_worked_examples_come_out_to_their_printed_digits(shared):
    measures = {"fleiss": stats.fleiss_kappa, "alpha": stats.krippendorff_alpha, "pa": stats.observed_agreement}
    for example in map(json.loads, (shared / "votes" / "worked-examples.jsonl").read_text().splitlines()):
        data = example["data"]
        if example["shape"] == "contingency":
            data = [(i, j) for i, row in enumerate(data) for j, count in enumerate(row) for _ in range(count)]
        for name, printed in example["expected"].items():
            if name == "cohen":
                found = stats.cohen_kappa(*zip(*data, strict=True))
            elif name in measures:
                found = measures[name](data if example["shape"] == "counts" else counts_of(data))
            else:
                continue
            assert f"{found.value:.{len(printed) - 2}f}" == printed, (example["name"], name)


@given(RATINGS)
def test_kappas_equal_statsmodels_and_scikit_learn(ratings):
    assume(len(np.unique(ratings[:, :2])) > 1)
    assert stats.fleiss_kappa(counts_of(ratings)).value == pytest.approx(fleiss_kappa(counts_of(ratings)))
    assert stats.cohen_kappa(*ratings.T[:2]).value == pytest.approx(cohen_kappa_score(*ratings.T[:2]))


@given(RATINGS, st.integers(0, 25))
def test_order_neutral_kappa_ignores_which_report_is_a(ratings, swapped):
    counts, other = counts_of(ratings), counts_of(ratings)
    other[:swapped, :2] = other[:swapped, 1::-1]
    assert stats.order_neutral_kappa(counts).value == pytest.approx(stats.order_neutral_kappa(other).value)


def test_copies_of_a_query_do_not_narrow_an_interval():
    counts = counts_of(np.random.default_rng(0).integers(0, 2, (40, 3)))
    for measure in (stats.fleiss_kappa, stats.krippendorff_alpha):
        once, copied = measure(counts), measure(np.repeat(counts, 6, axis=0), np.repeat(np.arange(40), 6))
        assert copied.high - copied.low == pytest.approx(once.high - once.low, rel=0.02)
        assert (once.low + once.high) / 2 == pytest.approx(once.value)


@pytest.mark.parametrize("counts", [np.zeros((0, 3)), [[1, 0, 0], [0, 1, 0]], [[3, 0, 0], [2, 0, 0]]])
def test_no_votes_one_annotator_and_one_label_give_a_sentence(counts):
    for measure in (stats.fleiss_kappa, stats.krippendorff_alpha):
        assert measure(counts).value is None and measure(counts).why.endswith(".")


def test_perfect_agreement_on_a_few_pairs_is_not_called_certain():
    found = stats.fleiss_kappa([[3, 0], [0, 3]] * 10)
    assert (found.value, found.low) == (1, pytest.approx(0.7))


@given(st.integers(1, 500), st.floats(0, 1))
def test_wilson_equals_statsmodels(n, share):
    found = stats.wilson(round(n * share), n)
    assert (found.low, found.high) == pytest.approx(proportion_confint(round(n * share), n, method="wilson"), abs=1e-9)


def test_reliability_tells_a_guesser_from_careful_raters():
    chance, accuracy = np.random.default_rng(0), np.array([0.95, 0.85, 0.8, 0.5])
    labels = (chance.random((600, 4)) < accuracy) == chance.integers(0, 2, (600, 1))
    found = stats.reliabilities(np.repeat(range(600), 4), np.tile(range(4), 600), labels.ravel(), np.full(2400, -1))
    assert [found[rater].value for rater in range(4)] == pytest.approx(accuracy, abs=0.04)


def test_alpha_is_the_same_past_the_size_that_the_package_is_given(monkeypatch):
    counts = np.random.default_rng(0).integers(0, 4, (200, 3))
    by_the_package = stats.krippendorff_alpha(counts).value
    monkeypatch.setattr("pairmark.stats.agreement.MOST_FOR_THE_PACKAGE", 0)
    assert stats.krippendorff_alpha(counts).value == pytest.approx(by_the_package)


def test_a_few_pairs_that_split_alike_get_no_interval_of_no_width():
    found = stats.fleiss_kappa([[1, 1, 1]] * 2)
    assert (found.value, found.low, found.high) == (pytest.approx(-0.5), None, None)
