"""The divergence against closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import lecturekit as lk

LOG_ROOT_2PI = np.log(2 * np.pi) / 2


@pytest.mark.parametrize(
    ("m", "s", "q_m", "q_s"),
    [(0, 1, 0, 1), (0, 1, 100, 1), (1e9, 1e-3, 1e9 + 1, 2), (0, 1e-9, 0, 1e9), (0, 1e9, 5, 1e-9)],
)
def test_normal_laws_at_any_location_and_scale(m, s, q_m, q_s):
    expected = np.log(q_s / s) + (s**2 + (m - q_m) ** 2) / (2 * q_s**2) - 0.5
    assert_allclose(lk.kl_divergence(stats.norm(m, s), stats.norm(q_m, q_s)), expected, rtol=1e-9)


@pytest.mark.parametrize(("a", "b"), [(2, 3), (0.005, 0.5), (1e4, 2)])
def test_gamma_laws_with_a_pole_or_a_narrow_peak(a, b):
    expected = (a - b) * special.digamma(a) - special.gammaln(a) + special.gammaln(b)
    assert_allclose(lk.kl_divergence(stats.gamma(a), stats.gamma(b)), expected, rtol=1e-8)


@pytest.mark.parametrize(
    ("p", "q", "expected"),
    [
        (stats.cauchy(), stats.cauchy(3, 0.01), np.log((1.01**2 + 9) / 0.04)),
        (stats.t(2.1), stats.norm(), LOG_ROOT_2PI + 10.5 - stats.t(2.1).entropy()),
        (stats.t(3), stats.laplace(), np.log(2) + 12**0.5 / np.pi - stats.t(3).entropy()),
        (stats.laplace(), stats.laplace(0.3, 2), np.log(2) + (np.exp(-0.3) + 0.3) / 2 - 1),
        (stats.pareto(0.1), stats.pareto(3), np.log(0.1 / 3) + 29),
        (stats.expon(), stats.norm(), LOG_ROOT_2PI),
        (stats.uniform(0.1, 0.2), stats.uniform(0, 0.3), np.log(1.5)),
        (stats.beta(0.5, 0.5), stats.uniform(), np.log(4 / np.pi)),
        (stats.poisson(3), stats.poisson(5), 3 * np.log(0.6) + 2),
        (stats.poisson(0), stats.poisson(2), 2),
        (stats.binom(10, 0.5), stats.binom(10, 0.9), 10 * np.log(5 / 3)),
        (stats.randint(0, 10**6), stats.randint(0, 2 * 10**6), np.log(2)),
        (stats.geom(1e-6), stats.geom(0.5), 1e6 * special.rel_entr([1e-6, 1 - 1e-6], 0.5).sum()),
        ([0.5, 0.5, 0], [0.25, 0.5, 0.25], np.log(2) / 2),
    ],
)
def test_heavy_tails_kinks_and_discrete_laws(p, q, expected):
    assert_allclose(lk.kl_divergence(p, q), expected, rtol=1e-8)


@pytest.mark.parametrize(
    ("p", "q"),
    [
        (stats.uniform(0, 2), stats.uniform(0, 1)),
        (stats.norm(100), stats.expon()),
        (stats.uniform(0, 3), stats.rv_histogram(([1, 0, 1], [0, 1, 2, 3]))),
        (stats.t(2), stats.norm()),
        (stats.cauchy(), stats.laplace()),
        (stats.expon(), stats.invgamma(2)),
        (stats.logistic(0, 2), stats.gumbel_r()),
        (stats.poisson(3), stats.binom(10**6, 3e-6)),
        (stats.poisson(3, loc=0.5), stats.poisson(3)),
        (stats.zipf(1.5), stats.geom(0.5)),
        (stats.poisson(3), stats.norm()),
        ([0.5, 0.5], [1, 0]),
    ],
)
def test_a_smaller_support_or_too_light_a_tail_gives_infinity(p, q):
    assert lk.kl_divergence(p, q) == np.inf


def test_a_density_that_underflows_where_it_matters_is_not_called_infinite():
    class Rough(stats.rv_continuous):
        def _pdf(self, x):
            return stats.norm.pdf(x)

        def _ppf(self, p):
            return stats.norm.ppf(p)

        def _cdf(self, x):
            return stats.norm.cdf(x)

    with pytest.raises(lk.EstimationError, match="not accurate"):
        lk.kl_divergence(stats.norm(0, 30), Rough()())


@pytest.mark.parametrize(
    ("p", "q", "message"),
    [
        ([1, 1], [0.5, 0.5], "p must add up to 1"),
        ([0.5, 0.5], [1.5, -0.5], "q must hold probabilities"),
        ([1], [0.5, 0.5], "p has 1, q has 2"),
        (stats.norm(), [1], "both"),
        (stats.gamma, stats.norm(), "frozen"),
        (stats.norm(0, -1), stats.norm(), "valid parameters"),
    ],
)
def test_what_is_not_a_law_is_refused(p, q, message):
    with pytest.raises((ValueError, TypeError), match=message):
        lk.kl_divergence(p, q)


@pytest.mark.parametrize(
    ("p", "q", "expected"),
    [
        (stats.Normal(), stats.Normal(mu=1, sigma=2), np.log(2) - 0.25),
        (stats.norm(), stats.Normal(mu=1, sigma=2), np.log(2) - 0.25),
        (stats.Uniform(a=0, b=1), stats.expon(), 0.5),
        (stats.Normal(), stats.Uniform(a=0, b=1), np.inf),
        (stats.Binomial(n=10, p=0.5), stats.binom(10, 0.2), 10 * np.log(1.25)),
        (stats.Binomial(n=10, p=0.5), stats.Normal(), np.inf),
        (
            stats.Mixture([stats.Normal(mu=-20), stats.Normal(mu=20)]),
            stats.Normal(),
            200 - np.log(2),
        ),
    ],
)
def test_scipys_newer_distributions(p, q, expected):
    assert_allclose(lk.kl_divergence(p, q), expected, rtol=1e-8)


def test_histograms_with_gaps():
    edges = np.linspace(-2, 3, 41)
    p, q = np.random.default_rng(0).dirichlet(np.ones(40), 2) * (np.arange(40) % 7 != 3)
    p, q, full = p / p.sum(), q / q.sum(), np.full(40, 1 / 40)
    P, Q, flat = (stats.rv_histogram((masses, edges), density=False) for masses in (p, q, full))
    assert_allclose(lk.kl_divergence(P, Q), stats.entropy(p, q))
    assert_allclose(lk.kl_divergence(P, stats.uniform(-2, 5)), stats.entropy(p, full))
    squares = p @ np.diff(edges**3) / 3 * 8
    expected = special.xlogy(p, 8 * p).sum() + LOG_ROOT_2PI + squares / 2
    assert_allclose(lk.kl_divergence(P, stats.norm()), expected)
    assert lk.kl_divergence(flat, P) == lk.kl_divergence(stats.uniform(-2, 5), P) == np.inf


@pytest.mark.parametrize("origin", [0, -1, 1e6])
def test_a_narrow_bin_between_two_of_equal_height_is_seen(origin):
    edges, masses = origin + np.array([0, 1, 1 + 2.0**-20, 2 + 2.0**-20]), np.array([0.4, 0.2, 0.4])
    histogram = stats.rv_histogram((masses, edges), density=False)
    expected = stats.entropy(masses, np.diff(edges))
    assert_allclose(
        lk.kl_divergence(histogram, stats.uniform(origin, np.ptp(edges))), expected, 1e-4
    )
