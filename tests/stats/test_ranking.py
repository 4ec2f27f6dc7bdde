import evalica
import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st

from pairmark.stats import bradley_terry
from pairmark.stats.ranking import SCALE


def votes(seed, systems, count):
    chance = np.random.default_rng(seed)
    first = chance.integers(0, systems, count)
    second = (first + chance.integers(1, systems, count)) % systems
    return chance, first, second


@given(st.integers(0, 1000), st.integers(2, 6))
def test_ratings_equal_evalicas(seed, systems):
    chance, first, second = votes(seed, systems, 300)
    score = chance.choice([0, 0.5, 1], 300, p=[0.3, 0.2, 0.5])
    winners = [{1: evalica.Winner.X, 0: evalica.Winner.Y, 0.5: evalica.Winner.Draw}[each] for each in score]
    expected = 400 * np.log10(
        evalica.bradley_terry(list(first), list(second), winners, tolerance=1e-10, limit=1000).scores
    )
    for found in bradley_terry(range(systems), first, second, score):
        assert found.rating.value == pytest.approx(expected[found.system] - expected.mean() + 1000, abs=0.01)


def test_intervals_equal_statsmodels_clustered_ones():
    chance, first, second = votes(1, 2, 2000)
    queries = np.arange(2000) // 10
    score = chance.random(2000) < 1 / (1 + np.exp((first - second) * (0.5 + chance.normal(0, 1, 200)[queries])))
    fit = sm.Logit(score, (second - first) * 2.0).fit(disp=0, cov_type="cluster", cov_kwds={"groups": queries})
    best = bradley_terry("xy", first, second, score, queries)[0]
    assert (best.system, best.best_rank, best.worst_rank) == ("x", 1, 1)
    assert best.rating.high - best.rating.value == pytest.approx(1.972 * SCALE * fit.bse[0], rel=0.005)


def test_controlling_for_length_removes_a_lead_that_length_gave():
    chance, first, second = votes(2, 2, 5000)
    longer = (second - first) + chance.normal(0, 1, 5000)
    score = chance.random(5000) < 1 / (1 + np.exp(-longer))
    assert bradley_terry("xy", first, second, score)[0].rating.low > 1050
    assert abs(bradley_terry("xy", first, second, score, controls=longer[:, None])[0].rating.value - 1000) < 15


def test_an_unbeaten_system_and_groups_that_never_met_are_said_to_be_so():
    found = bradley_terry("uvwxy", [0, 1, 2, 3, 4], [1, 2, 1, 4, 3], [1] * 5)
    assert (found[0].system, found[0].rating.value) == ("u", None) and "won every vote" in found[0].rating.why
    assert [(each.group, each.rating.value) for each in found[1:]] == [(1, 1000), (1, 1000), (2, 1000), (2, 1000)]


def test_a_control_that_hardly_varies_does_not_undo_the_clustering():
    chance, first, second = votes(3, 2, 200)
    first, second, score, queries = (
        np.repeat(each, 9) for each in (first, second, chance.random(200) < 0.5, range(200))
    )
    rare = ((queries == 0) * 1.0)[:, None]
    plain, controlled = (bradley_terry("xy", first, second, score, queries, each)[0].rating for each in (None, rare))
    assert controlled.high - controlled.low == pytest.approx(plain.high - plain.low, rel=0.05)


def test_repeated_votes_in_one_row_give_the_same_ratings_and_intervals():
    chance = np.random.default_rng(0)
    first, repeats, controls = chance.integers(0, 3, 60), chance.integers(1, 5, 60), chance.normal(size=(60, 2))
    second, clusters, weights = (first + 1) % 3, np.arange(60) // 2, chance.uniform(1, 3, 60)
    row = np.repeat(np.arange(60), repeats)
    score = chance.choice([0, 0.5, 1], len(row))
    apart = bradley_terry("xyz", first[row], second[row], score, clusters[row], controls[row], weights[row])
    means = np.bincount(row, score) / repeats
    joined = bradley_terry("xyz", first, second, means, clusters, controls, weights, repeats)
    assert [each.rating.as_dict() for each in joined] == [pytest.approx(each.rating.as_dict()) for each in apart]
