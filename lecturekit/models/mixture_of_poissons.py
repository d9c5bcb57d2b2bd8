"""A mixture of Poisson laws, for counts that vary more than one Poisson law allows."""

import numpy as np
from numpy.typing import ArrayLike

from lecturekit.models.mixture import MixtureEstimate, fit_mixture
from lecturekit.numerics.em import MAX_STEPS
from lecturekit.numerics.inputs import Array, checks
from lecturekit.numerics.latent import TINY, Family, bayes


def e_step(x: Array, weight: Array, rate: Array) -> tuple[Array, Array]:
    """The chance p of each component (a row) given each x (a column), and the log chance of x."""
    return bayes(np.log(weight) + log_poisson(x, rate))


def m_step(x: Array, p: Array) -> tuple[Array, Array]:
    """Each component's weight and rate, from p times each observation's share, 1 / n."""
    weight = p.sum(axis=-1)
    return weight, np.vecdot(p, x) / weight


def poisson_mixture(
    x: ArrayLike,
    k: int = 2,
    *,
    counts: ArrayLike | None = None,
    start: checks.Start | None = None,
    accelerate: bool = True,
    max_iter: int = MAX_STEPS,
) -> MixtureEstimate:
    """Fit a mixture of `k` Poisson laws by EM.

    Parameters
    ----------
    x : array_like
        The observations: 0, 1, 2 and so on.
    k : int
        The number of components.
    counts : array_like, optional
        How many times each value was observed.
    start : sequence or dict, optional
        The k weights, which sum to 1, then the k rates. Without it, the estimate is the best
        maximum that several fixed starts reach.
    accelerate, max_iter
        As in `em`.

    Returns
    -------
    MixtureEstimate
        Of ``weight1..k`` and ``rate1..k``, by rising rate; ``path`` keeps the order of `start`.
        If a rate is 0, the standard errors are NaN and a note says so.

    Raises
    ------
    NoEstimate
        If fewer components fit as well, as is usual when the counts vary less than their mean.
    NotConverged
        If the iterations run out, or `start` leads to a point that is no maximum.

    Examples
    --------
    >>> import lecturekit as lk
    >>> days = [162, 267, 271, 185, 111, 61, 27, 8, 3, 1]  # with 0 to 9 death notices
    >>> est = lk.models.poisson_mixture(range(10), counts=days)
    >>> est.params.round(4)
    array([0.3599, 0.6401, 1.2561, 2.6634])
    >>> round(est.rate, 4)
    0.9957
    """
    return fit_mixture(POISSON, checks.whole_numbers(x, counts), k, start, accelerate, max_iter)


def log_poisson(x: Array, rate: Array) -> Array:
    """``x log(rate) - rate - log(x!)``, arranged so that large counts do not cancel."""
    from scipy.special import gammaln, rel_entr, xlogy

    large = np.maximum(x, 3000)
    stirling = -np.log(2 * np.pi * large) / 2 - 1 / (12 * large)
    peak = np.where(x < 3000, xlogy(x, x) - x - gammaln(x + 1), stirling)  # at rate = x
    return peak - (rel_entr(x, rate + TINY) - (x - rate))


# Newton's steps move 2 sqrt(rate), which has an information of 1 and makes 0 an ordinary point.


def _units(rate: Array) -> tuple[Array]:
    return (np.sqrt(rate),)


def _move(rate: Array, a: Array) -> tuple[Array]:
    return ((np.sqrt(rate) + a / 2) ** 2,)


def _derivatives(x: Array, rate: Array) -> tuple[list[Array], list[Array]]:
    z = (x - rate) / np.sqrt(rate + TINY)
    return [z], [z**2 - (x / (rate + TINY) + 1) / 2]


POISSON = Family("Poisson law", ("rate",), (0,), True, e_step, m_step, _derivatives, _move, _units)
