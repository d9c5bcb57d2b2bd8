"""Contests on models with missing data, each side with its own starts and rule for stopping."""

import numpy as np
from hmmlearn.hmm import PoissonHMM
from scipy import special
from sklearn.mixture import GaussianMixture

import lecturekit as lk
from tests.benchmarks.contests import ROWS, contest, within
from tests.benchmarks.speed_callbacks import minuit_answer

ROUNDING = 1e-6
GROUPS = [(200, 3), *((n, k) for n in (10_000, 100_000) for k in (3, 5))]


def no_lower(fit, loglik):
    """The peer may stop early, or on a lower hill."""
    return fit.loglik > loglik() - ROUNDING


def scikit_learn(x, k):
    fit = GaussianMixture(k, random_state=0).fit(x[:, None])
    return lambda: len(x) * fit.score(x[:, None])


def groups(rng, shape, k, gap):
    return rng.normal(gap * rng.choice(k, shape, p=rng.dirichlet(np.full(k, 20))))


@contest("normal_mixture", "means 4 sd apart", "scikit-learn", GROUPS, no_lower, target=0.5)
def separate_normals(rng, n, k, gap=4):
    x = groups(rng, n, k, gap)
    return lambda: lk.models.normal_mixture(x, k), lambda: scikit_learn(x, k)


@contest("normal_mixture", "means 2 sd apart", "scikit-learn", GROUPS, no_lower)
def overlapping_normals(rng, n, k):
    return separate_normals(rng, n, k, gap=2)


def as_high(fits, logliks):
    return not fits[1].failed.any() and all(
        special.logsumexp(-(((x - mean) / sd) ** 2) / 2, b=weight / sd, axis=0).sum()
        > loglik() + len(x) * np.log(2 * np.pi) / 2 - ROUNDING
        for x, (weight, mean, sd), loglik in zip(
            fits[0], fits[1].params.reshape(len(logliks), 3, -1, 1), logliks, strict=True
        )
    )


BATCHES = [(200, 2), (1000, 3)]


@contest("normal_mixture_batch", "100 samples, 4 sd apart", "scikit-learn", BATCHES, as_high)
def batch(rng, n, k):
    samples = groups(rng, (100, n), k, 4)
    return (
        lambda: (samples, lk.models.normal_mixture_batch(samples, k)),
        lambda: [scikit_learn(x, k) for x in samples],
    )


SERIES = [(150, 2), (10_000, 2), (10_000, 3), (10_000, 5), (100_000, 2), (100_000, 3)]


@contest("poisson_hidden_markov", "no start", "hmmlearn, best of 3", SERIES, no_lower, target=0.5)
def hidden_markov(rng, n, k):
    redrawn = np.maximum.accumulate(np.arange(n) * (rng.random(n) < 0.2))
    x = rng.poisson((2 + 1.5 * rng.integers(k, size=n)[redrawn]) ** 2)

    def hmmlearn():
        fits = [PoissonHMM(k, n_iter=1000, random_state=i).fit(x[:, None]) for i in range(3)]
        best = max(fits, key=lambda fit: fit.monitor_.history[-1])
        return lambda: best.score(x[:, None])

    return lambda: lk.models.poisson_hidden_markov(x, k), hmmlearn


@contest("poisson_mixture", "no start", "iminuit, from the truth", [(n, 2) for n, _ in ROWS])
def poisson_mixture(rng, n, k):
    x = rng.poisson(np.where(rng.random(n) < 0.4, 2, 7))

    def iminuit():
        values, counts = np.unique(x, return_counts=True)

        def loglik(theta):
            f = theta[1:, None] ** values * np.exp(-theta[1:, None])
            return counts @ np.log(theta[0] * f[0] + (1 - theta[0]) * f[1])

        (weight, *rates), se = minuit_answer(loglik, [0.4, 2, 7])
        return np.r_[weight, 1 - weight, rates], np.r_[se[0], se]

    return lambda: lk.models.poisson_mixture(x), iminuit


@contest("em", "censored normal regression", "iminuit", [(150, 3), (10_000, 3), (10_000, 10)])
def em(rng, n, d):
    X = np.c_[np.ones(n), rng.normal(size=(n, d - 2))]
    y = np.maximum(X @ np.full(d - 1, 0.4) + rng.normal(size=n), 0)
    censored, solver, start = y == 0, np.linalg.pinv(X), np.r_[np.zeros(d - 1), 1]

    def loglik(theta):
        z = (y - X @ theta[:-1]) / theta[-1]
        return special.log_ndtr(z[censored]).sum() - np.sum(
            z[~censored] ** 2 / 2 + np.log(theta[-1])
        )

    def e_step(theta):
        mean, sd = X @ theta[:-1], theta[-1]
        z = -mean[censored] / sd
        ratio = np.exp(-(z**2) / 2 - special.log_ndtr(z)) / np.sqrt(2 * np.pi)
        filled = y.copy()
        filled[censored] = mean[censored] - sd * ratio
        return filled, sd**2 * np.sum(1 - z * ratio - ratio**2)

    def m_step(expected):
        filled, variance = expected
        beta = solver @ filled
        return np.r_[beta, np.sqrt((np.sum((filled - X @ beta) ** 2) + variance) / n)]

    return lambda: lk.em(e_step, m_step, start, loglik=loglik), lambda: minuit_answer(loglik, start)


@contest("floored_exponential", "by EM", "iminuit", ROWS)
def floored_exponential(rng, n, d):
    y = np.floor(rng.exponential(2, n))

    def iminuit():
        total = y.sum()
        return minuit_answer(lambda t: n * np.log1p(-np.exp(-1 / t[0])) - total / t[0], [2.5])

    return lambda: lk.models.floored_exponential(y), iminuit


@contest("lumped_hardy_weinberg", "by EM", "iminuit", ROWS)
def lumped_hardy_weinberg(rng, n, d):
    def cells(theta):
        return [theta**2, 2 * theta * (1 - theta), (1 - theta) ** 2]

    complete, lumped = rng.multinomial(n // 2, cells(0.4)), rng.multinomial(n // 2, [0.64, 0.36])

    def loglik(theta):
        p = cells(theta[0])
        return complete @ np.log(p) + lumped @ np.log([1 - p[2], p[2]])

    return (
        lambda: lk.models.lumped_hardy_weinberg(complete, lumped),
        lambda: minuit_answer(loglik, [0.5]),
    )


@contest("linear_combinations", "by EM", "iminuit", ROWS, within(0.05))
def linear_combinations(rng, n, d):
    x, s = rng.normal(2, 0.5**0.5, n), np.array([6.3, 3.8])

    def loglik(mu):
        return -np.sum((x - mu) ** 2) - (s - [3, 2] * mu) ** 2 @ [1 / 5, 1 / 2]

    return lambda: lk.models.linear_combinations(x, s), lambda: minuit_answer(loglik, [0])
