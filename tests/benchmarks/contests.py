"""A contest: one estimator against one peer, at several sizes, with a check that they agree."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import lecturekit as lk
from tests.benchmarks.timing import Race, require, timed

# The sizes of a contest are (n, d). The first is its small size, and the rest are large.
GRID = [(150, 3), *((n, d) for n in (10_000, 100_000) for d in (3, 10, 30))]
ROWS = [(150, 1), (10_000, 1), (100_000, 1)]
CONTESTS = []


@dataclass(frozen=True)
class Contest:
    """`prepare(rng, n, d)` returns our fit and the peer's, as functions of no arguments."""

    estimator: str
    model: str
    peer: str
    prepare: Callable
    sizes: list
    agree: Callable
    target: float | None

    def run(self):
        """The races, one for each size."""
        for n, d in self.sizes:
            sides = self.prepare(np.random.default_rng([n, d]), n, d)
            (ours, fit), (theirs, answer) = map(timed, sides)
            claim = f"{self.estimator} agrees with {self.peer} at n = {n}, d = {d}"
            require(self.agree(fit, answer), claim)
            yield Race(f"`{self.estimator}`, {self.model}", self.peer, ours, theirs, self.target)


def within(estimates=0.02, errors=0.01):
    """Agreement to so many standard errors, and to such a fraction of them if the peer has any."""

    def agree(fit, answer):
        params, se = answer if isinstance(answer, tuple) else (answer, fit.se)
        close = (abs(fit.params - params) < estimates * fit.se).all()
        return close and np.allclose(fit.se, se, rtol=errors, atol=0)

    return agree


def equal(rtol):
    """Agreement of two arrays."""
    return lambda ours, theirs: np.allclose(ours, theirs, rtol=rtol, atol=0)


def contest(estimator, model, peer, sizes=GRID, agree=None, target=None):
    """Enter the decorated function as the `prepare` of a contest."""

    def enter(prepare):
        CONTESTS.append(Contest(estimator, model, peer, prepare, sizes, agree or within(), target))
        return prepare

    return enter


def untimed():
    """The public functions that no contest times."""
    names = {name: module for module in (lk, lk.models) for name in module.__all__}
    functions = {name for name, module in names.items() if callable(getattr(module, name))}
    return sorted({name for name in functions if name.islower()} - {c.estimator for c in CONTESTS})


def design(rng, n, d):
    """A constant and correlated normal regressors, and coefficients that keep X @ beta near 1."""
    X = rng.normal(size=(n, d)) + 0.5 * rng.normal(size=(n, 1))
    X[:, 0] = 1
    return X, np.r_[0.5, rng.uniform(-1, 1, d - 1) / np.sqrt(d)]


def standard_errors(cov):
    return np.sqrt(np.diag(cov))
