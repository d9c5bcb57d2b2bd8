"""Maximum likelihood for any density."""

from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from lecturekit.estimate import LikelihoodEstimate
from lecturekit.numerics.inputs import blaming_offsets, callbacks, checks
from lecturekit.numerics.minimising import MAX_ITER, Objective, minimise, profile_limits


def mle(
    logpdf: callbacks.Callback,
    data: Any,
    start: checks.Start,
    *,
    bounds: checks.Bounds = None,
    cov: str = "information",
    counts: ArrayLike | None = None,
    max_iter: int = MAX_ITER,
) -> LikelihoodEstimate:
    """Maximise the log-likelihood, the sum of ``logpdf(data, theta)`` over the observations.

    Parameters
    ----------
    logpdf : callable
        ``logpdf(data, theta)`` gets all the data and a 1-d array, and returns the log density of
        each observation. It may return NaN or ``-inf`` where ``theta`` is impossible.
    data : array_like, DataFrame, or a tuple of these
        The observations, one a row. Infinity may stand for the end of an open class.
    start : float, sequence or dict
        Where the search begins; if it fails, a few others are tried. The keys of a dict name the
        parameters.
    bounds : list of (low, high), optional
        One pair per parameter, with ``None`` for no limit. They are needed only if the maximum
        may lie on one.
    cov : {"information", "sandwich"}
        The inverse of the observed information, or the sandwich, which stays valid when the
        model is wrong. ``profile_interval`` takes the model to be right in either case.
    counts : array_like, optional
        How many times each row was observed.
    max_iter : int
        The most iterations to try.

    Returns
    -------
    LikelihoodEstimate
        A verified local maximum. On a bound, at a kink or at the edge of a support that moves
        with ``theta``, the standard errors are NaN and a note says why.

    Raises
    ------
    NoEstimate
        If the likelihood rises without end, or some parameters are not identified.
    NotConverged
        If the search fails.

    Examples
    --------
    >>> import numpy as np
    >>> import lecturekit as lk
    >>> def exponential(x, theta):
    ...     return np.log(theta[0]) - theta[0] * x
    >>> lk.mle(exponential, [1, 2, 4, 9], {"rate": 1})
    Maximum likelihood, n = 4
    parameter  estimate  std. error  lower 95%  upper 95%
    rate          0.250       0.125      0.005      0.495
    log-likelihood -9.545, AIC 21.090, BIC 20.477
    """
    checks.option(cov, "cov", ["information", "sandwich"])
    sample = checks.sample(data, counts, infinite=True)
    theta, names = checks.start(start)
    box = checks.bounds(bounds, theta, names)
    checks.enough(sample.n, len(theta))
    log_f = callbacks.per_observation(logpdf, sample, theta, "logpdf")

    contrast = Objective(log_f, sample.counts, box, sign=-1)  # rho = -log f
    with blaming_offsets(sample.data):
        best = minimise(contrast, theta, names, max_iter, restart=True)
    covariance, notes = best.covariance(cov)

    # Where the support moves with theta, twice the log ratio is not chi-squared on 1 degree.
    inverse = covariance if cov == "information" else best.covariance("information")[0]
    profile = partial(profile_limits, contrast, best.theta, inverse)
    return LikelihoodEstimate(
        params=best.theta,
        names=names,
        cov=covariance,
        n=sample.n,
        method="maximum likelihood" + (", sandwich errors" if cov == "sandwich" else ""),
        notes=notes,
        path=best.path,
        loglik=best.value,
        _profile=None if best.at_wall else profile,
    )
