"""Estimating equations: the parameter at which the mean of psi is zero."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lecturekit.estimate import Estimate
from lecturekit.numerics.equations import Equations, solve
from lecturekit.numerics.inputs import blaming_offsets, callbacks, checks
from lecturekit.numerics.minimising import MAX_ITER


def estimating_equations(
    psi: callbacks.Callback,
    data: Any,
    start: checks.Start,
    *,
    counts: ArrayLike | None = None,
    max_iter: int = MAX_ITER,
) -> Estimate:
    """Solve for the `theta` at which ``psi(data, theta)`` has mean zero over the observations.

    Parameters
    ----------
    psi : callable
        ``psi(data, theta)`` gets all the data and a 1-d array of d parameters, and returns shape
        (n, d): a row per observation, a column per equation. It may return NaN where ``theta``
        is impossible.
    data : array_like, DataFrame, or a tuple of these
        The observations, one a row. Infinity may stand for the end of an open class.
    start : float, sequence or dict
        Where the search begins; if it fails, a few others are tried. The keys of a dict name the
        parameters.
    counts : array_like, optional
        How many times each row was observed.
    max_iter : int
        The most iterations to try.

    Returns
    -------
    Estimate
        A verified root, with the sandwich covariance. With one parameter, a jump across zero
        counts as a root; its standard error is NaN, and a note says why.

    Raises
    ------
    NoEstimate
        If the equations hold only in a limit, or some parameters are not identified.
    NotConverged
        If the search finds no root.

    Examples
    --------
    >>> import numpy as np
    >>> import lecturekit as lk
    >>> x = [1, 2, 4, 9, 30]
    >>> lk.estimating_equations(lambda x, theta: x - theta, x, 0)
    Estimating equations, n = 5
    parameter  estimate  std. error  lower 95%  upper 95%
    theta          9.20        4.81      -0.23      18.63
    >>> lk.estimating_equations(lambda x, theta: np.sign(x - theta), x, 0).params
    array([4.])
    """
    sample = checks.sample(data, counts, infinite=True)
    theta, names = checks.start(start)
    checks.enough(sample.n, len(theta))
    rows = callbacks.per_observation(psi, sample, theta, "psi", rows=True)
    shape = rows(theta).shape
    if shape[1] != len(theta):
        raise ValueError(
            f"psi returned shape {shape}; expected {(shape[0], len(theta))}, one equation for "
            "each parameter. For more equations than parameters, use gmm."
        )

    with blaming_offsets(sample.data):
        path, cov, notes = solve(Equations(rows, sample.counts), theta, names, max_iter)

    return Estimate(
        params=path[-1],
        names=names,
        cov=cov,
        n=sample.n,
        method="estimating equations",
        notes=notes,
        path=np.array(path),
    )
