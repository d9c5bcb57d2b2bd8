"""From SciPy's own start, no fit of one of its distributions is a point that can be improved."""

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.stats._distr_params import distcont

import lecturekit as lk

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]
# A single call of each of these densities takes a quadrature, a root search or a long sum.
COSTLY = {
    "gausshyper",
    "irwinhall",
    "kstwo",
    "levy_stable",
    "ncf",
    "studentized_range",
    "tukeylambda",
}
SHAPES = {name: shapes for name, shapes in reversed(distcont) if name not in COSTLY}


def highest_nearby(loglik, theta):
    """The best that short simplex searches of two sizes find."""
    found = (
        optimize.minimize(
            lambda t: -np.nan_to_num(loglik(t), nan=-np.inf),
            theta,
            method="Nelder-Mead",
            options={
                "maxfev": 300,
                "initial_simplex": np.vstack([theta, theta + size * np.diag(abs(theta) + 0.01)]),
            },
        )
        for size in (1e-3, -1e-5)
    )
    return max(-search.fun for search in found)


@pytest.mark.parametrize("name", sorted(SHAPES))
def test_no_local_search_improves_the_answer(name):
    family = getattr(stats, name)
    x = family.rvs(*SHAPES[name], size=100, random_state=np.random.default_rng(0))

    def logpdf(x, theta):
        return family.logpdf(x, *theta)

    start = family._fitstart(x)
    if not np.isfinite(logpdf(x, start)).all():
        with pytest.raises(ValueError, match="Choose a start"):
            lk.mle(logpdf, x, start)
        return
    try:
        est = lk.mle(logpdf, x, start)
    except lk.EstimationError:
        # Refusing is no way out where the support is the whole line and SciPy's fit is regular.
        assert name not in {"cauchy", "gumbel_r", "hypsecant", "laplace", "logistic", "norm", "t"}
        return
    assert highest_nearby(lambda theta: logpdf(x, theta).sum(), est.params) < est.loglik + 1e-5
