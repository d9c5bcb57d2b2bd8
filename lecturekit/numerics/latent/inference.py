"""The covariance, EM's rate and the profile likelihood at a maximum of a model with labels."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lecturekit.numerics.inputs import Array, Box
from lecturekit.numerics.minimising import Objective, profile_limits

VANISHED = 1e-9  # a parameter, times n, that has tended to 0


@dataclass(frozen=True)
class Layout:
    """What each row of the parameters holds. Each column belongs to a label."""

    lowest: tuple[float, ...]  # the lower bound of each row
    attained: tuple[bool, ...]  # whether it is 0, and an estimate may lie on it
    probabilities: slice  # the rows that sum to 1
    means: int  # the row by which the labels are ordered
    regular: int  # the number of leading rows that have standard errors
    transitions: slice | None = None  # any rows that belong to a label too

    def normalised(self, theta: Array) -> Array:
        """The parameters proper. In a climb, a row of probabilities may have any total."""
        params = theta.copy()
        params[..., self.probabilities, :] /= theta[..., self.probabilities, :].sum(-1)[..., None]
        return params

    def relabelled(self, theta: NDArray[Any], means: Array) -> NDArray[Any]:
        """Each problem of `theta`, with its labels in the order of its row of `means`."""
        order = np.argsort(means, kind="stable")
        theta = np.take_along_axis(theta, order[:, None], axis=2)
        if rows := self.transitions:
            theta[:, rows] = np.take_along_axis(theta[:, rows], order[..., None], axis=1)
        return theta


def summarise(
    layout: Layout, n: float, theta: Array, units: Array, information: Array
) -> tuple[Array, Array, Array]:
    """For each problem: the parameters by rising mean, their covariance, and EM's rate.

    What has tended to 0 becomes 0. In a regular row, that makes the whole covariance NaN.
    """
    (size, m, k), rows, eye = theta.shape, layout.probabilities, np.eye(theta[0].size)
    slopes = (units.reshape(size, -1, 1) * eye).reshape(size, m, k, -1)
    totals = slopes[:, rows].sum(axis=2, keepdims=True)
    slopes[:, rows] -= layout.normalised(theta)[:, rows, :, None] * totals  # each row sums to 1
    slopes[:, rows] /= theta[:, rows].sum(axis=2)[..., None, None]
    index = layout.relabelled(np.arange(theta.size).reshape(theta.shape), theta[:, layout.means])
    slopes = slopes.reshape(theta.size, -1)[index.reshape(size, -1)]
    cov = slopes @ np.linalg.solve(n * information, slopes.mT)

    zero = np.array(layout.attained)[:, None] & (n * theta < VANISHED)
    irregular = (np.arange(m).repeat(k) >= layout.regular) & (k > 1)
    unknown = irregular | zero[:, : layout.regular].any(axis=(1, 2))[:, None]
    cov[unknown[:, None] | unknown[..., None]] = np.nan
    # At 0, EM shrinks a parameter twice as fast as it does the root by which the parameter moves.
    least = np.linalg.eigvalsh(information * (1 + zero.reshape(size, -1, 1) * eye))[:, 0]
    params = layout.normalised(np.where(zero, 0, theta)).ravel()[index]
    return params, (cov + cov.mT) / 2, np.maximum(1 - least, 0)


def profile(
    layout: Layout,
    terms: Callable[[Array], Array],
    counts: Array,
    params: Array,
    cov: Array,
    j: int,
    drop: float,
) -> tuple[float, float]:
    """The profile limits of parameter `j`; `terms` gives the log densities from the regular rows.

    In each row of probabilities, the largest other than j is 1 minus the rest.
    """
    index, rows = np.arange(params.size).reshape(params.shape), layout.probabilities
    if params.shape[1] == 1 and j in index[rows]:
        return 1.0, 1.0
    params, index = params[: layout.regular], index[: layout.regular]
    tied = index[rows, 0] + np.where(index == j, -1, params)[rows].argmax(axis=1)
    free = np.setdiff1d(index, tied)

    def of_free(values: Array) -> Array:
        theta = np.zeros(params.shape)
        theta.flat[free] = values
        theta.flat[tied] = 1 - theta[rows].sum(axis=1)
        return terms(theta)

    low = np.array(layout.lowest, dtype=float)[index // params.shape[1]]
    high = np.full(params.shape, np.inf)
    high[rows] = 1
    objective = Objective(of_free, counts, Box(low.flat[free], high.flat[free]), sign=-1)
    at = int(np.sum(free < j))
    return profile_limits(objective, params.flat[free], cov[np.ix_(free, free)], at, drop)
