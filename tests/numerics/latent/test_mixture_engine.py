"""The mixtures' engine: Louis's information, the axis of problems, and the pilot."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.differentiate import hessian, jacobian

import lecturekit as lk
from lecturekit.models.mixture_of_normals import e_step, m_step
from lecturekit.models.normal_family import Normal
from lecturekit.models.poisson_family import Poisson, log_poisson
from lecturekit.numerics.latent import End, Mixture, bayes, climb, summarise
from lecturekit.numerics.latent.mixture_starts import PILOT, pilot

NORMAL = Normal(), e_step, m_step
POISSON = Poisson(), lambda x, weight, rate: bayes(np.log(weight) + log_poisson(x, rate)), None


@pytest.mark.parametrize(
    ("family", "theta"),
    [(NORMAL, [[0.3, 0.7], [1, 5], [1.5, 2]]), (POISSON, [[0.2, 0.3, 0.5], [1, 3, 6]])],
)
def test_the_information_is_minus_the_hessian_away_from_the_maximum(family, theta):
    theta = np.array([theta], dtype=float)
    mixture = Mixture(*family, np.arange(1.0, 9)[None], np.array([3.0, 1, 4, 1, 5, 9, 2, 6]))

    def objective(steps):
        z = steps.reshape(theta.size, -1).T
        total = ((np.sqrt(theta[:, 0]) + z[:, : theta.shape[2]] / 2) ** 2).sum(axis=1)
        value = mixture.value(mixture.moved(theta.repeat(len(z), axis=0), z))
        return (value + np.log(total) - total).reshape(steps.shape[1:])

    _, gradient, information = mixture.expand(theta)
    options = {"x": np.zeros(theta.size), "initial_step": 0.05, "maxiter": 1}
    assert_allclose(gradient[0], jacobian(objective, **options).df, atol=1e-9)
    assert_allclose(information[0], -hessian(objective, **options).ddf, atol=1e-7)


def test_problems_fitted_together_end_as_they_do_alone():
    rng, start = np.random.default_rng(0), np.array([[0.5, 0.5], [4, -1], [1, 1]])
    x = rng.normal(size=(50, 200)) + 3 * (rng.random((50, 200)) < 0.6)
    x[7] = np.arange(200) % 2
    mixture = Mixture(*NORMAL, x, np.ones(200))
    climbs = climb(mixture, np.tile(start, (50, 1, 1)), 500)
    done = np.flatnonzero(climbs.end == End.MAXIMUM)
    assert climbs.end[7] == End.COLLAPSED and len(done) == 49
    ends, information = climbs.theta[done], climbs.information[done]
    results = summarise(mixture.layout, 200, ends, mixture.units(ends), information)
    for i, theta, cov, rate in zip(done, *results, strict=True):
        alone = lk.models.normal_mixture(x[i], start=start.ravel())
        assert_allclose(theta.ravel(), alone.params, atol=1e-9)
        assert_allclose(np.r_[cov.ravel(), rate], [*alone.cov.ravel(), alone.rate], atol=1e-7)


def test_the_pilot_keeps_the_size_the_moments_and_the_extremes():
    x = np.sort(np.random.default_rng(0).normal(size=100_000))
    small = pilot(Mixture(*NORMAL, x[None], np.ones(len(x))))
    assert len(small.counts) <= PILOT and small.counts.sum() == len(x)
    assert_allclose(small.x[0, [0, 1, -2, -1]], x[[0, 1, -2, -1]], rtol=0)
    for power in (1, 2):
        assert small.x[0] ** power @ small.counts / len(x) == pytest.approx(
            np.mean(x**power), abs=1e-4
        )
