"""The upper end of a uniform law, where the maximum solves no equation (Example 10)."""

import numpy as np
from numpy.typing import ArrayLike

from lecturekit.errors import NoEstimate
from lecturekit.estimate import LikelihoodEstimate, result
from lecturekit.numerics.inputs import Array, checks


@result
class UniformEstimate(LikelihoodEstimate):
    """A `LikelihoodEstimate` of the upper end of a uniform law, with an exact interval."""

    n: int

    def conf_int(self, level: float = 0.95) -> Array:
        """The shortest exact interval, from ``P(max <= t theta) = t ** n``; shape (1, 2)."""
        alpha = 1 - checks.fraction(level, "level")
        return np.column_stack([self.params, self.params * alpha ** (-1 / self.n)])

    def profile_interval(self, name: str | int, level: float = 0.95) -> Array:
        """The likelihood-ratio interval, which is the exact one.

        Here twice the log of the ratio is exactly chi-squared on 2 degrees of freedom, not 1.
        """
        return self.conf_int(level)[checks.position(name, self.names)]


def uniform_maximum(x: ArrayLike, *, counts: ArrayLike | None = None) -> UniformEstimate:
    """Estimate theta from a sample that is uniform between 0 and theta.

    Parameters
    ----------
    x : array_like
        The observations, none negative.
    counts : array_like, optional
        How many times each was observed.

    Returns
    -------
    UniformEstimate
        Of ``theta``: the largest observation. It has no standard error, but an exact interval.

    Raises
    ------
    NoEstimate
        If every observation is 0.

    Examples
    --------
    >>> import lecturekit as lk
    >>> est = lk.models.uniform_maximum([1, 3, 7])
    >>> est["theta"]
    7.0
    >>> est.conf_int().round(2)
    array([[ 7., 19.]])
    """
    sample = checks.univariate(x, counts)
    checks.support(sample, sample.data >= 0, "x", "numbers from 0 up")

    theta = sample.data.max()  # the likelihood is 0 below this, and theta ** -n from here on
    if theta == 0:
        raise NoEstimate("Every x is 0, so the likelihood rises without limit as theta falls to 0.")

    return UniformEstimate(
        params=np.array([theta]),
        names=("theta",),
        cov=np.array([[np.nan]]),
        n=sample.n,
        method="uniform, maximum likelihood",
        notes=(
            "The support moves with theta, so the usual standard error does not hold. "
            "The interval is exact.",
        ),
        loglik=float(-sample.n * np.log(theta)),
    )
