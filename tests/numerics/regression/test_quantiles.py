"""Each stage of the search for a regression quantile does its own share of the work."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linprog

from lecturekit.numerics.regression import quantiles
from lecturekit.numerics.regression.frisch_newton import approach
from lecturekit.numerics.regression.whitening import whiten

NAMES = list("abcd")


def problem(n):
    rng = np.random.default_rng(0)
    X = np.column_stack([np.ones(n), rng.lognormal(size=(n, 3))])
    return X, X[:, 1] * rng.standard_t(3, n), rng.integers(1, 4, n) * 1.0


def by_linprog(X, y, counts, tau):
    box = np.outer(counts, [tau - 1, tau])
    return -linprog(-y, A_eq=X.T, b_eq=np.zeros(X.shape[1]), bounds=box).eqlin.marginals


@pytest.mark.parametrize("n", [100, 4000])
@pytest.mark.parametrize("tau", [0.05, 0.5])
def test_frisch_newton_alone_comes_close_with_and_without_merged_rows(n, tau):
    X, y, counts = problem(n)
    q, root = whiten(X, counts, NAMES)
    assert_allclose(root @ approach(q, y, counts, tau), by_linprog(X, y, counts, tau), atol=1e-6)


@pytest.mark.parametrize("far", [0, 1e15])
def test_the_exchanges_alone_reach_the_minimum_from_any_start(monkeypatch, far):
    X, y, counts = problem(500)
    expected = by_linprog(X, np.append(np.full(20, 1e4), y[20:]), counts, 0.3)
    y[:20] = 1e15
    monkeypatch.setattr(quantiles, "approach", lambda *_: np.array([far, 0, 0, 0]))
    assert_allclose(quantiles.fit_quantile(X, y, counts, 0.3, NAMES).beta, expected, rtol=1e-9)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_whitened_columns_are_orthogonal_under_any_offset(offset):
    X, _, counts = problem(200)
    q, _ = whiten(X + [0, offset, 0, 0], counts, NAMES)
    assert_allclose(q.T * counts @ q / counts.sum(), np.eye(4), atol=1e-5)


def test_memory_stays_under_twelve_times_the_data():
    X, y, counts = problem(100_000)
    quantiles.fit_quantile(X[:50], y[:50], counts[:50], 0.5, NAMES)  # so that imports do not count
    tracemalloc.start()
    quantiles.fit_quantile(X, y, counts, 0.5, NAMES)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12 * (X.nbytes + y.nbytes)
