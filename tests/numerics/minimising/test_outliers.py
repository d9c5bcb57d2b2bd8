"""A wild observation under a loss that grows like a straight line costs no digits."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import lecturekit as lk

RNG = np.random.default_rng(0)
X = np.column_stack([np.ones(120), RNG.normal(size=(120, 2))])
Y = X @ [1, 2, 3] + RNG.standard_t(3, 120)


def huber(t):
    return np.where(t < 1, t**2 / 2, t - 0.5)


def spoilt(*wild):
    return np.append(wild, Y[len(wild) :])


def assert_hubers(est, y, counts=1.0):
    """Given which residuals are clipped, Huber's equations are linear."""
    psi = np.clip(y - X @ est.params, -1, 1)
    inside, weighted = np.abs(psi) < 1, X.T * counts
    bread = weighted * inside @ X
    assert_allclose(est.params, np.linalg.solve(bread, weighted @ np.where(inside, y, psi)), 1e-10)
    influence = np.linalg.solve(bread, X.T * psi)
    assert_allclose(est.se, np.sqrt((counts * influence**2).sum(axis=1)), rtol=1e-6)
    assert_allclose(est.objective, np.mean(counts * huber(abs(y - X @ est.params))), rtol=1e-12)


@pytest.mark.parametrize("wild", [[1e5], [1e9], [-1e15], [1e100], [1e6, -1e12, 1e30], [1e9] * 30])
def test_hubers_predictor_keeps_its_digits(wild):
    y = spoilt(*wild)
    assert_hubers(lk.best_linear_predictor(X, y, loss=huber), y)


@pytest.mark.parametrize("start", [[0, 0, 0], [1e7, -1e7, 0]])
def test_so_does_hubers_contrast_with_counts_from_any_start(start):
    y, counts = spoilt(1e12, 1e9, -1e9), np.arange(120) % 3
    est = lk.minimum_contrast(
        lambda data, beta: huber(abs(data[1] - data[0] @ beta)), (X, y), start, counts=counts
    )
    assert_hubers(est, y, counts)


def test_a_likelihood_with_exponential_tails_solves_its_score_equation():
    x = spoilt(1e12)
    est = lk.mle(lambda x, mu: -np.logaddexp(x - mu, mu - x), x, 0)
    score = np.tanh(x - est[0])
    assert abs(score.sum()) < 1e-8
    assert_allclose(est.se, np.sum(1 - score**2) ** -0.5, rtol=1e-6)
    assert_allclose(est.loglik, -1e12, rtol=1e-8)


def test_a_huge_term_that_bends_within_the_search_is_not_replaced():
    x, counts = np.append(1e6, Y), np.append(200, np.ones(120))
    est = lk.minimum_contrast(lambda x, mu: huber(abs(x - mu)), x, 0, counts=counts)
    assert_allclose(est[0] - 1e6, -120 / 200, rtol=1e-6)


def test_a_huge_term_that_is_straight_only_along_the_axes_is_not_replaced():
    def rho(data, theta):
        return huber(abs(data[1] - theta[0] * (1 + theta[1] * data[0])))

    y = spoilt(1e5)
    est = lk.minimum_contrast(rho, (X[:, 1], y), [2, 1])
    line = lk.best_linear_predictor(X[:, :2], y, loss=huber)
    assert_allclose(np.cumprod(est.params), line.params, rtol=1e-7)
