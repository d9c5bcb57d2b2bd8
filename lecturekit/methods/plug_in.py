"""The plug-in principle: estimate a functional of P by its value at the empirical distribution."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lecturekit.estimate import Estimate
from lecturekit.methods.empirical import Empirical
from lecturekit.numerics import linalg
from lecturekit.numerics.functionals import influence
from lecturekit.numerics.inputs import Array, callbacks, checks

UNWEIGHTED = "the functional reads F.x without F.weights. Weight by them, or use F.expect."


def plug_in(
    functional: Callable[[Empirical], Any], x: Any, *, counts: ArrayLike | None = None
) -> Estimate:
    """Estimate ``functional(P)`` by ``functional(Empirical(x))``.

    Parameters
    ----------
    functional : callable
        Gets an `Empirical`, and returns a number, a vector, or a dict from names to numbers.
        One that reads the observations directly must weight them by ``F.weights``, and takes
        time of order n²; a few calls of the other methods take time of order n.
    x : array_like, DataFrame, or a tuple of these
        The observations, one a row.
    counts : array_like, optional
        How many times each row was observed.

    Returns
    -------
    Estimate
        Its covariance is that of the influence function, over n. A quantile has an influence
        function that the sample alone does not give, so its standard error is NaN, with a note.

    Examples
    --------
    >>> import lecturekit as lk
    >>> def summary(F):
    ...     return {"mean": F.moment(1), "variance": F.moment(2, central=True)}
    >>> est = lk.plug_in(summary, [1, 2, 4, 9])
    >>> est.params, est.se.round(3)
    (array([4. , 9.5]), array([1.541, 4.75 ]))
    """
    F = Empirical(x, counts=counts)
    return _substitute(functional, "functional", "nu", F._tilted, F._mass, "plug-in")


def frequency_substitution(q: Callable[[Array], Any], counts: ArrayLike) -> Estimate:
    """Estimate ``q(p)`` by putting the observed frequencies in place of the probabilities p.

    Parameters
    ----------
    q : callable
        Gets the vector p, and returns a number, a vector, or a dict from names to numbers.
    counts : array_like
        The number of observations in each cell.

    Returns
    -------
    Estimate
        With the delta method's covariance for multinomial counts; NaN, with a note, where `q`
        has no derivative or the variance would be 0.

    Examples
    --------
    >>> import lecturekit as lk
    >>> est = lk.frequency_substitution(lambda p: p[0] ** 0.5, [5, 3, 2])
    >>> est.params.round(4), est.se.round(4)
    (array([0.7071]), array([0.1118]))
    """
    cells = checks.cell_counts(counts)
    return _substitute(q, "q", "q", lambda c, _: c / c.sum(), cells, "frequency substitution")


def _substitute(
    function: Callable[[Any], Any],
    name: str,
    symbol: str,
    law: Callable[[Array, list[Array] | None], Any],
    counts: Array,
    method: str,
) -> Estimate:
    """Apply `function` to the `law` that has masses `counts`."""
    if not callable(function):
        raise TypeError(f"{name} must be a function of one argument, not {type(function)}.")
    averaged: list[Array] = []
    observed = law(counts, averaged)
    with np.errstate(all="ignore"):
        value = function(observed)
    params = callbacks.evaluate(lambda _: callbacks.unnamed(value), counts, name)
    if not (params.size and np.isfinite(params).all()):
        raise ValueError(f"{name} returned {params.tolist()}; expected finite numbers.")

    def at(mass: Array) -> Any:
        return callbacks.unnamed(function(law(mass, None)))

    if not (isinstance(observed, Empirical) and observed._read == {"x"}):
        cov, notes = influence.covariance(callbacks.of_theta(at, counts, name), counts, averaged)
    elif np.ptp(counts) == 0:
        cov, notes = linalg.unknown(params.size, f"There is no standard error: {UNWEIGHTED}")
    else:
        raise ValueError(f"counts would be ignored: {UNWEIGHTED}")
    return Estimate(
        params=params,
        names=checks.keys(value) or checks.labels(symbol, params.size),
        cov=cov,
        n=int(counts.sum()),
        method=method,
        notes=notes,
    )
