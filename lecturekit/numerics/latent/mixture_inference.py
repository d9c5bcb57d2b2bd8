"""The covariance, the EM rate and the profile likelihood at a mixture's maximum."""

import numpy as np

from lecturekit.numerics.inputs import Array, checks
from lecturekit.numerics.latent.mixture import Mixture
from lecturekit.numerics.minimising import Objective, profile_limits


def summarise(mixture: Mixture, theta: Array, information: Array) -> tuple[Array, Array, Array]:
    """For each problem: theta by rising mean, its covariance, and EM's rate.

    A Poisson rate that has tended to 0 becomes 0, and makes the covariance NaN.
    """
    (size, m, k), n = theta.shape, mixture.counts.sum()
    slopes = mixture.units(theta).reshape(size, -1, 1) * np.eye(m * k)
    slopes[:, :k] -= theta[:, 0, :, None] * slopes[:, :k].sum(axis=1, keepdims=True)  # sum to 1
    order = np.argsort(theta[:, 1:2], axis=2, kind="stable")
    slopes = np.take_along_axis(slopes.reshape(size, m, k, -1), order[..., None], axis=2)
    slopes = slopes.reshape(information.shape)
    cov = slopes @ np.linalg.solve(n * information, slopes.mT)

    zero = mixture.family.discrete & (np.arange(m)[:, None] == 1) & (n * theta < 1e-9)
    cov[zero.any(axis=(1, 2))] = np.nan
    # At 0, EM shrinks the rate twice as fast as it does the root by which the rate moves.
    doubled = information * (1 + zero.reshape(size, -1, 1) * np.eye(m * k))
    rate = np.maximum(1 - np.linalg.eigvalsh(doubled)[:, 0], 0)
    return np.take_along_axis(np.where(zero, 0, theta), order, axis=2), (cov + cov.mT) / 2, rate


def profile(
    mixture: Mixture, theta: Array, origin: Array, cov: Array, j: int, drop: float
) -> tuple[float, float]:
    """Profile in free parameters: the largest weight other than j is 1 minus the rest."""
    k, family = theta.shape[1], mixture.family
    if k == 1 and j == 0:
        return 1.0, 1.0
    last = int(np.argmax(np.where(np.arange(k) == j, -1, theta[0])))
    free = np.arange(theta.size) != last

    def log_q(values: Array) -> Array:
        full = np.insert(values, last, 1 - values[: k - 1].sum())
        return family.e_step(mixture.x[0], *full.reshape(-1, k, 1))[1]

    low = np.repeat([0.0, *family.lowest], k)
    high = np.where(np.arange(theta.size) < k, 1.0, np.inf)
    objective = Objective(log_q, mixture.counts, checks.Box(low[free], high[free]), sign=-1)
    ends = profile_limits(objective, theta.ravel()[free], cov[free][:, free], j - (j > last), drop)
    return ends[0] + origin[j // k, 0], ends[1] + origin[j // k, 0]
