"""The covariance, the EM rate and the profile likelihood at a hidden Markov model's maximum."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lecturekit.errors import EstimationError
from lecturekit.numerics.inputs import Array, checks
from lecturekit.numerics.latent.chain import Chain, normalised
from lecturekit.numerics.minimising import Objective, profile_limits


def relabelled(theta: NDArray[Any], order: NDArray[np.intp]) -> NDArray[Any]:
    """The same model with its states in another order, on the last two axes."""
    return theta[..., np.r_[0, 1 + order, -1], :][..., order]


def summarise(chain: Chain, theta: Array, information: Array) -> tuple[Array, Array, float]:
    """The parameters by rising rate, their covariance, and EM's rate.

    What has tended to 0 becomes 0. The covariance is NaN for the initial law, and for everything
    if a rate or a transition is 0.
    """
    n, (m, k), params = len(chain.x), theta.shape, normalised(theta)
    slopes = np.diag(chain.units(theta[None]).ravel()).reshape(m, k, -1)
    slopes[1:] -= params[1:, :, None] * slopes[1:].sum(axis=1, keepdims=True)  # rows sum to 1
    slopes[1:] /= theta[1:].sum(axis=1)[:, None, None]
    jacobian = slopes.reshape(information.shape)
    cov = jacobian @ np.linalg.solve(n * information, jacobian.T)

    zero = n * theta < 1e-9
    unknown = np.repeat((np.arange(m) == m - 1) & (k > 1) | zero[:-1].any(), k)
    cov[unknown] = cov[:, unknown] = np.nan
    # At 0, EM shrinks a parameter twice as fast as it does the root by which the parameter moves.
    rate = 1 - np.linalg.eigvalsh(information * (1 + np.diag(zero.ravel())))[0]
    index = relabelled(np.arange(m * k).reshape(m, k), np.argsort(theta[0], kind="stable"))
    params, cov = normalised(np.where(zero, 0, theta)), cov[np.ix_(index.ravel(), index.ravel())]
    return params.ravel()[index], (cov + cov.T) / 2, max(float(rate), 0)


def profile(chain: Chain, params: Array, cov: Array, j: int, drop: float) -> tuple[float, float]:
    """Profile in free parameters: in each row, the largest other than j is 1 minus the rest."""
    k, index = params.shape[1], np.arange(params.size).reshape(params.shape)
    if k == 1 and j > 0:
        return 1.0, 1.0
    if j in index[-1]:
        raise EstimationError("One series has one first state, so the initial law has no interval.")
    tied = index[1:-1, 0] + np.where(index == j, -1, params)[1:-1].argmax(axis=1)
    free = np.setdiff1d(index[:-1], tied)

    def terms(values: Array) -> Array:
        theta = np.zeros((k, k + 2, k))  # the best initial law is sure of one of the k states
        theta.reshape(k, -1)[:, free] = values
        theta.reshape(k, -1)[:, tied] = 1 - theta[0, 1:-1].sum(axis=1)
        theta[:, -1] = np.eye(k)
        each = chain.posterior(theta).terms
        return each[np.argmax(each.sum(axis=1))]

    box = checks.Box(np.zeros(len(free)), np.where(free < k, np.inf, 1.0))
    objective, at = Objective(terms, np.ones(len(chain.x)), box, sign=-1), int(np.sum(free < j))
    return profile_limits(objective, params.ravel()[free], cov[np.ix_(free, free)], at, drop)
