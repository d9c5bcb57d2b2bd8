"""Estimating equations, against statsmodels, closed forms and the hard inputs."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import digamma, expit

import lecturekit as lk

FIVE = np.array([1.0, 2, 4, 9, 30])


def logistic(data, beta):
    X, y = data
    return X * (y - expit(X @ beta))[:, None]


def naive_logistic(data, beta):
    X, y = data
    return X * (y - np.exp(X @ beta) / (1 + np.exp(X @ beta)))[:, None]


def normal(x, theta):
    return np.column_stack([x - theta[0], (x - theta[0]) ** 2 - theta[1] ** 2])


def design(x):
    return np.column_stack([np.ones(len(x)), x])


def binary(n):
    rng = np.random.default_rng(n)
    x = rng.normal(size=n)
    return x, 1.0 * (rng.random(n) < expit(x - 0.5))


@pytest.mark.parametrize("n", [200, 8000])
@pytest.mark.parametrize("year", [0, 2000, 1e6])
def test_a_logistic_slope_and_its_sandwich_match_statsmodels_from_any_origin(n, year):
    x, y = binary(n)
    peer = sm.Logit(y, design(x)).fit(cov_type="HC0", disp=False, tol=1e-12)
    est = lk.estimating_equations(logistic, (design(x + year), y), [0, 0])
    assert est[1] == pytest.approx(peer.params[1], rel=1e-8)
    assert est.se[1] == pytest.approx(peer.bse[1], rel=1e-6)


def test_a_large_smooth_sample_takes_few_calls():
    (x, y), calls = binary(8000), []
    lk.estimating_equations(lambda d, b: calls.append(1) or logistic(d, b), (design(x), y), [0, 0])
    assert len(calls) < 25


def test_hubers_equation_agrees_with_its_contrast():
    def rho(x, theta):
        return np.where(abs(x - theta) < 1, (x - theta) ** 2 / 2, abs(x - theta) - 0.5)

    x = 100 + np.random.default_rng(1).standard_t(3, size=40)
    est = lk.estimating_equations(lambda x, theta: np.clip(x - theta, -1, 1), x, 0)
    other = lk.minimum_contrast(rho, x, 100)
    assert [est[0], est.se[0]] == pytest.approx([other[0], other.se[0]])


@settings(max_examples=15)
@given(st.integers(-9, 9), st.sampled_from([0, 1e3, 3e6]), st.permutations(range(5)))
def test_units_origin_order_and_counts_act_as_they_should(power, shift, order):
    c, counts = 10.0**power, np.array([3, 1, 2, 1, 0])
    x = np.repeat(FIVE, counts)
    est = lk.estimating_equations(normal, c * (FIVE[order] + shift), [0, c], counts=counts[order])
    assert est.params / c - [shift, 0] == pytest.approx([x.mean(), x.std()], rel=1e-7)
    influence = [x, (x - x.mean()) ** 2 / (2 * x.std())]
    assert est.cov / c**2 == pytest.approx(np.cov(influence, ddof=0) / 7, rel=1e-6)


def test_a_step_out_of_the_domain_is_shortened():
    def score(x, t):
        return np.column_stack([np.log(t[1] * x) - digamma(t[0]), t[0] / t[1] - x])

    x = np.random.default_rng(1).gamma(0.05, size=200)
    est = lk.estimating_equations(score, x, [1, 1])
    assert score(x, est.params).mean(axis=0) == pytest.approx([0, 0], abs=1e-9)


def test_a_distant_root_is_not_taken_for_a_limit():
    est = lk.estimating_equations(lambda x, t: np.exp(t) - x, FIVE, 200)
    assert est[0] == pytest.approx(np.log(9.2))


def test_an_equation_without_data_acts_as_the_delta_method():
    est = lk.estimating_equations(
        lambda x, t: np.column_stack([x - t[0], 0 * x + t[1] - np.log(t[0])]), FIVE, [1, 1]
    )
    assert est.se[1] == pytest.approx(est.se[0] / 9.2)


@pytest.mark.parametrize("psi", [logistic, naive_logistic])
@pytest.mark.parametrize(
    ("X", "y"),
    [
        (design([1, 2, 3, 4]), [0, 0, 1, 1]),
        (design([1, 2, 3, 3, 4, 5]), [0, 0, 0, 1, 1, 1]),
        (design([0, 0, 0, 1, 1]), [0, 1, 0, 1, 1]),
        (design(2000 + np.array([1, 2, 3, 3, 4, 5])), [0, 0, 0, 1, 1, 1]),
        (design(1e5 + np.array([1, 2, 3, 4])), [0, 0, 1, 1]),
        (np.ones((3, 1)), [0, 0, 0]),
    ],
)
def test_separation_gives_no_estimate(psi, X, y):
    with pytest.raises(lk.NoEstimate, match="Separation"):
        lk.estimating_equations(psi, (X, y), np.zeros(X.shape[1]))


def test_equal_columns_are_named():
    x, y = binary(50)
    with pytest.raises(lk.NoEstimate, match="^b and c are not identified"):
        lk.estimating_equations(logistic, (design(np.c_[x, x]), y), {"a": 0, "b": 0, "c": 0})


@pytest.mark.parametrize("psi", [lambda x, t: x + t**2, lambda x, t: x / (t - 1)])
def test_neither_a_nearest_approach_nor_a_pole_is_a_root(psi):
    with pytest.raises(lk.NoEstimate):
        lk.estimating_equations(psi, FIVE, 2)


@pytest.mark.parametrize("start", [0, 2, 4, 100])
def test_a_change_of_sign_is_a_root_without_a_standard_error(start):
    est = lk.estimating_equations(lambda x, t: np.sign(x - t), FIVE, start)
    assert est[0] == 4 and np.isnan(est.se[0]) and "jump" in est.notes[0]


@pytest.mark.parametrize("n", [20, 200, 8000])
def test_jumps_beside_a_smooth_root_do_not_give_a_false_standard_error(n):
    est = lk.estimating_equations(lambda x, t: np.sign(x - t) + x - t, binary(n)[0], 0)
    assert np.isnan(est.se[0]) and "jump" in est.notes[0]


def test_an_exact_fit_with_unlike_columns_has_no_standard_error():
    data = design(1e15 * np.arange(1, 5)), [3, 5, 7, 9]
    est = lk.estimating_equations(lambda d, b: d[0] * (d[1] - d[0] @ b)[:, None], data, [0, 0])
    assert est.params == pytest.approx([1, 2e-15], rel=1e-12, abs=0)
    assert np.isnan(est.se).all() and "exactly" in est.notes[0]


def test_running_out_of_iterations_raises_with_the_path():
    x, y = binary(50)
    with pytest.raises(lk.NotConverged, match="max_iter") as caught:
        lk.estimating_equations(logistic, (design(x), y), [0, 0], max_iter=1)
    assert caught.value.path.shape == (2, 2)


@pytest.mark.parametrize(
    ("psi", "message"),
    [
        (lambda x, t: np.sum(x - t), "a single number"),
        (lambda x, t: x[:, None] - x - t, r"\(5, 5\); expected \(5, 1\)"),
        (lambda x, t: np.log(x - t), "for row 0"),
    ],
)
def test_a_wrong_callback_is_refused(psi, message):
    with pytest.raises(ValueError, match=message):
        lk.estimating_equations(psi, FIVE, 1.5)
