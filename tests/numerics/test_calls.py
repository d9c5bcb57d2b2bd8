"""A regular problem takes few calls of the user's function, and gets the answer of calculus."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import lecturekit as lk

pytestmark = pytest.mark.parametrize("d", [3, 12])
N = 3000


class Poisson:
    """A Poisson regression, solved by Newton's method on its exact derivatives."""

    def __init__(self, d):
        rng = np.random.default_rng(d)
        self.X = np.c_[np.ones(N), rng.normal(size=(N, d - 1))]
        self.y = rng.poisson(np.exp(self.X @ rng.normal(size=d) / d))
        self.data, self.start, self.calls = (self.X, self.y), np.zeros(d), 0
        self.beta, self.cov = self.newton(self.X, 0)

    def newton(self, X, offset):
        beta = np.zeros(X.shape[1])
        for _ in range(12):
            mean = np.exp(X @ beta + offset)
            cov = np.linalg.inv(X.T * mean @ X)
            beta = beta + cov @ X.T @ (self.y - mean)
        return beta, cov

    def mean(self, X, beta):
        self.calls += 1
        return np.exp(X @ beta)

    def logpdf(self, data, beta):
        return data[1] * (data[0] @ beta) - self.mean(data[0], beta)

    def scores(self, data, beta):
        return data[0] * (data[1] - self.mean(data[0], beta))[:, None]


def assert_fit(est, beta, cov):
    se = np.sqrt(np.diag(cov))
    assert_allclose((est.params - beta) / se, 0, atol=1e-5)
    assert_allclose(est.se, se, rtol=2e-5)


def test_a_likelihood_takes_some_gradients_and_one_hessian(d):
    model = Poisson(d)
    assert_fit(lk.mle(model.logpdf, model.data, model.start), model.beta, model.cov)
    assert model.calls < 14 * (d + 1) + d * (d + 3) + 12


def test_a_profile_limit_takes_a_few_gradients(d):
    model = Poisson(d)
    est = lk.mle(model.logpdf, model.data, model.start)
    model.calls = 0
    limits = est.profile_interval(0)
    assert model.calls < 10 * (d + 1)
    for limit in limits:
        best = np.r_[limit, model.newton(model.X[:, 1:], limit)[0]]
        fall = est.loglik - model.logpdf(model.data, best).sum()
        assert_allclose(fall, stats.chi2.ppf(0.95, 1) / 2, rtol=1e-5)


def test_equations_take_a_few_jacobians(d):
    model = Poisson(d)
    rows = model.scores(model.data, model.beta) @ model.cov
    assert_fit(
        lk.estimating_equations(model.scores, model.data, model.start), model.beta, rows.T @ rows
    )
    assert model.calls < 6 * d + 30


def test_iterated_gmm_takes_a_few_jacobians(d):
    model = Poisson(d)
    Z = np.c_[model.X, model.X[:, 1:3] ** 2]
    est = lk.gmm(lambda data, b: Z * model.scores(data, b)[:, :1], model.data, model.start)
    assert model.calls < 14 * d + 50
    mean = np.exp(model.X @ est.params)
    rows, G = Z * (model.y - mean)[:, None], Z.T * mean @ model.X
    weighted = np.linalg.solve(rows.T @ rows, G).T
    cov = np.linalg.inv(weighted @ G)
    assert_fit(est, est.params + cov @ weighted @ rows.sum(axis=0), cov)


def test_a_curve_takes_a_few_jacobians(d):
    model = Poisson(d)
    est = lk.nonlinear_least_squares(model.mean, model.X, model.y, model.start)
    assert model.calls < 14 * (d + 1)
    peer = optimize.least_squares(
        lambda b: np.exp(model.X @ b) - model.y,
        model.start,
        lambda b: model.X * np.exp(model.X @ b)[:, None],
        **dict.fromkeys(["xtol", "ftol", "gtol"], 1e-15),
    )
    assert_fit(est, peer.x, 2 * peer.cost / (N - d) * np.linalg.inv(peer.jac.T @ peer.jac))


def test_the_delta_method_takes_two_calls_a_parameter_for_all_its_outputs(d):
    model = Poisson(d)
    est = lk.mle(model.logpdf, model.data, model.start)
    model.calls, X = 0, model.X[:20]
    means = est.delta(lambda beta: model.mean(X, beta))
    slopes = X * means.params[:, None]
    assert_fit(means, np.exp(X @ est.params), slopes @ est.cov @ slopes.T)
    assert model.calls == 2 * d + 3


@pytest.mark.parametrize("habit", ["writes to its data", "reuses a buffer", "writes to theta"])
def test_sparing_copies_leaves_a_careless_callback_its_answer(d, habit):
    model, buffer = Poisson(d), np.empty(N)

    def logpdf(data, beta):
        values = model.logpdf(data, beta)
        if habit == "reuses a buffer":
            buffer[:] = values
            return buffer
        (beta if habit == "writes to theta" else data[0])[:] = 0
        return values

    assert_fit(lk.mle(logpdf, model.data, model.start), model.beta, model.cov)
