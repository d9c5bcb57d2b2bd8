"""Least squares for any regression function (Example 7)."""

from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lecturekit.methods.regression import LeastSquaresEstimate
from lecturekit.numerics.equations import no_slope
from lecturekit.numerics.inputs import arrays, callbacks, checks
from lecturekit.numerics.linalg import length, unknown
from lecturekit.numerics.regression import fit_curve, least_squares_errors

NO_TANGENT = (
    "g has a kink, a jump or no slope at the estimate, so there is no standard error, and nearby "
    "values may fit as well. If it should be smooth, centre the data."
)


def nonlinear_least_squares(
    g: callbacks.Callback,
    x: Any,
    y: ArrayLike,
    start: checks.Start,
    *,
    variances: ArrayLike | None = None,
    cov: str = "classical",
    counts: ArrayLike | None = None,
    max_iter: int = 5000,
) -> LeastSquaresEstimate:
    """Minimise the sum of ``(y - g(x, beta)) ** 2 / variances``.

    Parameters
    ----------
    g : callable
        ``g(x, beta)`` gets all of ``x`` and a 1-d array, and returns the mean of each response.
        It may return NaN where ``beta`` is impossible.
    x : array_like, DataFrame, or a tuple of these
        The predictors, one observation a row.
    y : array_like
        The responses.
    start : float, sequence or dict
        Where the search begins. The keys of a dict name the parameters.
    variances : array_like, optional
        The omega_i in ``var(error_i) = omega_i * sigma**2``; by default all 1.
    cov : {"classical", "sandwich"}
        As in `least_squares`, with the derivatives of ``g`` for the design matrix. The sandwich
        allows for unequal spread; if ``g`` itself may be wrong, use `minimum_contrast`.
    counts : array_like, optional
        How many times each row was observed.
    max_iter : int
        The most iterations to try.

    Returns
    -------
    LeastSquaresEstimate
        A verified local minimum.

    Raises
    ------
    NoEstimate
        If the fit improves without end, or some parameters are not identified.
    NotConverged
        If the search fails.

    Examples
    --------
    >>> import lecturekit as lk
    >>> def saturation(x, beta):
    ...     return beta[0] * x / (beta[1] + x)
    >>> x, y = [1, 2, 4, 8, 16], [3.2, 5.1, 6.6, 8.1, 8.8]
    >>> est = lk.nonlinear_least_squares(saturation, x, y, {"top": 1, "half": 1})
    >>> est.params.round(3)
    array([9.995, 2.01 ])
    """
    checks.option(cov, "cov", ["classical", "sandwich"])
    sample = checks.sample(x, counts, name="x")
    everywhere = checks.sample(x, name="x").data
    rows = np.ones(len(arrays.vector(y, "y")))
    arrays.aligned(
        {"x": x[0] if isinstance(everywhere, tuple) else x, "y": y, "variances": variances}
    )
    response = checks.design(rows, y, counts, variances)
    beta, names = checks.start(start, symbol="beta")
    n, d = sample.n, len(beta)
    checks.enough(n, d)
    mean = callbacks.per_observation(g, sample, beta, "g")

    # Dividing row i by the root of omega_i gives every error the variance sigma².
    observed, sd = response.y[sample.rows], np.sqrt(response.variances[sample.rows])
    path, tangent = fit_curve(
        lambda beta: mean(beta) / sd, observed / sd, sample.counts, beta, names, max_iter
    )
    beta = path[-1]
    residuals = (observed - mean(beta)) / sd
    size = length(np.sqrt(sample.counts) * residuals)

    if tangent is None:
        covariance, notes = unknown(d, NO_TANGENT)
    else:
        covariance, notes = least_squares_errors(
            cov, tangent.q, tangent.root, residuals, sample.counts, tangent.exact
        )
        to_beta = tangent.root @ tangent.q.T * (sample.counts / sd)
        if not tangent.exact and no_slope(lambda b: to_beta @ mean(b), beta, covariance):
            covariance, notes = unknown(d, NO_TANGENT)

    fitted = np.full(len(response.y), np.nan)
    if len(sample.rows) < len(fitted):  # a row of count 0 may lie where g is not defined
        with suppress(ArithmeticError, ValueError, IndexError):
            fitted[:] = callbacks.evaluate(partial(g, everywhere), beta, "g").ravel()
    fitted[sample.rows] = mean(beta)
    return LeastSquaresEstimate(
        params=beta,
        names=names,
        cov=covariance,
        n=n,
        method=("nonlinear" if variances is None else "weighted nonlinear")
        + (" least squares, sandwich errors" if cov == "sandwich" else " least squares"),
        notes=notes,
        path=path,
        objective=size * (size / n),
        fitted=fitted,
        residuals=response.y - fitted,
        sigma=size / (n - d) ** 0.5 if n > d else np.nan,
        _degrees=n - d if cov == "classical" else None,
    )
