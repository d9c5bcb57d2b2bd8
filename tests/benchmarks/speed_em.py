"""EM: normal mixtures against the clock, and the death notices by the count of steps."""

from unittest.mock import Mock

import numpy as np
from scipy import special
from sklearn.mixture import GaussianMixture

import lecturekit as lk
from lecturekit.models.mixture_of_normals import e_step, m_step
from tests.benchmarks.accuracy_likelihoods import judged, overlapping
from tests.benchmarks.timing import Race, r_version, require, timed, timed_in_r

START = np.array([0.5, 0.5, -1, 4, 1, 1])
GAP = 1e-3  # a peer may stop this far below our log-likelihood
ROUNDING = 1e-6


def loglik(x, params):
    return judged(x, *np.reshape(params, (3, 2)))[0]


def plain_em(x):
    """The log-likelihood after each step of plain EM from START, until it stops rising."""
    p, _ = e_step(x, *START.reshape(3, 2, 1))
    values = []
    while len(values) < 2 or values[-1] > values[-2] + 1e-9:
        p, log_q = e_step(x, *np.array(m_step(x, p / len(x)))[..., None])
        values.append(log_q.sum())
    return np.array(values)


def sklearn_fit(x, steps):
    fit = GaussianMixture(
        2,
        covariance_type="diag",  # in one dimension the same model as "full", and no slower
        weights_init=START[:2],
        means_init=START[2:4, None],
        precisions_init=START[4:, None] ** -2,
        init_params="random_from_data",  # spares a run of k-means, which the start would replace
        reg_covar=0,
        tol=0,
        max_iter=steps,
    ).fit(x[:, None])
    return np.r_[fit.weights_, fit.means_.ravel(), np.sqrt(fit.covariances_.ravel())]


def against_plain_em(work, samples, seconds, params, target):
    """The races, and a row that compares the maxima. Both peers take the steps of plain EM."""
    fitted = ~np.isnan(params[:, 0])
    samples = samples[fitted]
    ours = np.array(list(map(loglik, samples, params[fitted])))
    paths = list(map(plain_em, samples))
    limits = np.array([path[-1] for path in paths])
    goals = np.minimum(ours, limits) - GAP
    steps = [1 + int(np.argmax(path >= goal)) for path, goal in zip(paths, goals, strict=True)]

    peers = {"scikit-learn": timed(lambda: list(map(sklearn_fit, samples, steps)), runs=1)}
    if r_version("mclust"):
        peers["R's mclust"] = timed_in_r("mclust", samples, START, steps, runs=2)
    races = []
    for peer, (theirs, found) in peers.items():
        reached = np.array(list(map(loglik, samples, np.reshape(found, (-1, 6)))))
        require((reached >= goals - ROUNDING).all(), f"{peer} reaches its goal on {work}")
        require((reached <= ours + ROUNDING).all(), f"we climb as high as {peer} on {work}")
        races.append(Race(work, peer, seconds, theirs, target if peer == "scikit-learn" else 1))
    higher, lower = ours > limits + GAP, ours < limits - ROUNDING
    tally = [(~higher & ~lower).sum(), higher.sum(), lower.sum(), (~fitted).sum()]
    return races, [work, f"{np.mean(steps):.0f}", *tally]


def mixture(n):
    x = overlapping(n)
    return lambda: lk.models.normal_mixture(x, start=START), [x]


def searched_mixture(n):
    x = overlapping(n)
    return lambda: lk.models.normal_mixture(x), [x]


def mixture_races(n, reps=1000, size=200):
    """The races, and the table that compares the maxima."""
    work, (x,) = mixture(n)
    seconds, fit = timed(work)
    one, first = against_plain_em("one mixture", x[None], seconds, fit.params[None], 100)
    samples = overlapping(reps * size).reshape(reps, size)
    seconds, fits = timed(lambda: lk.models.normal_mixture_batch(samples, start=START))
    many, second = against_plain_em(f"{reps:,} mixtures", samples, seconds, fits.params, 50)
    header = ["work", "peer's steps, mean", "same maximum", "ours higher", "ours lower", "no fit"]
    return one + many, [header, first, second]


def death_notices():
    """A table of the calls and the time that each method takes."""
    notices = lk.datasets.load("death_notices")
    x, days, start = notices["deaths"], notices["count"], [0.3, 1, 2.5]
    factorials = special.factorial(x)

    def joint(theta):
        weight, rate = np.array([[theta[0]], [1 - theta[0]]]), theta[1:, None]
        return weight * np.exp(-rate) * rate**x / factorials

    def expected(theta):
        both = joint(theta)
        return days * both / both.sum(axis=0)

    def maximised(p):
        return [p[0].sum() / days.sum(), *(p @ x / p.sum(axis=1))]

    def log_q(theta):
        return days @ np.log(joint(theta).sum(axis=0))

    def ours(**options):
        seconds, _ = timed(lambda: lk.em(expected, maximised, start, loglik=log_q, **options))
        steps, values = Mock(wraps=expected), Mock(wraps=log_q)
        fit = lk.em(steps, maximised, start, loglik=values, **options)
        return seconds, [steps.call_count, values.call_count, *fit.params]

    runs = {"lecturekit": ours(), "lecturekit, `accelerate=False`": ours(accelerate=False)}
    if r_version("SQUAREM"):
        runs["R's SQUAREM"] = timed_in_r("squarem", days, start)
    best = log_q(np.array(runs["lecturekit"][1][2:]))
    rows = [["method", "E-steps", "log-likelihoods", "time, ms"]]
    for name, (seconds, (steps, values, *theta)) in runs.items():
        require(-1e-10 < best - log_q(np.array(theta)) < GAP, f"{name} reaches our maximum")
        rows.append([name, f"{steps:,.0f}", f"{values:,.0f}", f"{1000 * seconds:.0f}"])
    return rows
