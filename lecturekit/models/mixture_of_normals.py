"""A mixture of normal laws, whose labels are the missing data (Example 14)."""

import numpy as np
from numpy.typing import ArrayLike

from lecturekit.models.mixture import MixtureEstimate, fit_mixture
from lecturekit.numerics.em import MAX_STEPS
from lecturekit.numerics.inputs import Array, checks
from lecturekit.numerics.latent import Family, bayes


def e_step(s: Array, weight: Array, mean: Array, sd: Array) -> tuple[Array, Array]:
    """The chance p of each component (a row) given each s (a column), and the log density of s."""
    z = (s - mean) / sd
    return bayes(np.log(weight / (np.sqrt(2 * np.pi) * sd)) - z**2 / 2)


def m_step(s: Array, p: Array) -> tuple[Array, Array, Array]:
    """Each component's weight, mean and sd, from p times each observation's share, 1 / n."""
    weight = p.sum(axis=-1)
    mean = np.vecdot(p, s) / weight
    variance = np.vecdot(p, (s - mean[..., None]) ** 2) / weight  # about the new mean
    return weight, mean, np.sqrt(variance)


def normal_mixture(
    x: ArrayLike,
    k: int = 2,
    *,
    counts: ArrayLike | None = None,
    start: checks.Start | None = None,
    accelerate: bool = True,
    max_iter: int = MAX_STEPS,
) -> MixtureEstimate:
    """Fit a mixture of `k` normal laws by EM.

    The likelihood is unbounded, so the estimate is a local maximum. Without a `start` it is the
    best that several fixed starts reach. A maximum with a narrow component on a few points
    inside a wider one is likely to be spurious, and is passed over for a sound one. So is one
    that fits worse than the estimate with a component fewer.

    Where components overlap heavily, ``conf_int`` needs thousands of observations to reach its
    level; ``profile_interval`` follows the shape of the likelihood.

    Parameters
    ----------
    x : array_like
        The observations.
    k : int
        The number of components.
    counts : array_like, optional
        How many times each value was observed.
    start : sequence or dict, optional
        The k weights, which sum to 1, then the k means, then the k standard deviations.
    accelerate, max_iter
        As in `em`.

    Returns
    -------
    MixtureEstimate
        Of ``weight1..k``, ``mean1..k`` and ``sd1..k``, by rising mean; ``path`` keeps the order
        of `start`. A component that rests on few observations gets a note.

    Raises
    ------
    NoEstimate
        If a component collapses onto one value, or fewer components fit as well.
    NotConverged
        If the iterations run out, or `start` leads to a point that is no maximum.

    Examples
    --------
    >>> import lecturekit as lk
    >>> est = lk.models.normal_mixture(lk.datasets.load("faithful")["waiting"])
    >>> est.params.round(2)
    array([ 0.36,  0.64, 54.61, 80.09,  5.87,  5.87])
    >>> est.se.round(2)
    array([0.03, 0.03, 0.7 , 0.5 , 0.54, 0.4 ])
    """
    return fit_mixture(NORMAL, checks.univariate(x, counts), k, start, accelerate, max_iter)


# Newton's steps move the mean and log(sd), in units that give each an information of 1.


def _units(mean: Array, sd: Array) -> tuple[Array, Array]:
    return sd, sd / np.sqrt(2)


def _move(mean: Array, sd: Array, a: Array, b: Array) -> tuple[Array, Array]:
    return mean + sd * a, sd * np.exp(b / np.sqrt(2))


def _derivatives(s: Array, mean: Array, sd: Array) -> tuple[list[Array], list[Array]]:
    z = (s - mean) / sd
    h = z**2 - 1
    return [z, h * 0.5**0.5], [h, z * (h - 2) * 0.5**0.5, h * (h / 2 - 1) - 1]


NORMAL = Family(
    "normal", ("mean", "sd"), (-np.inf, 0), False, e_step, m_step, _derivatives, _move, _units
)
