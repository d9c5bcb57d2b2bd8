"""A Poisson hidden Markov model, in the form that `climb` takes.

`theta` has shape (problems, k + 2, k): the rates, and then the table of `forward_backward`. The
table's rows hold expected counts over n, as the M-step leaves them. A row's total does not affect
the likelihood, but gives the units of `louis`, in which the complete information is the identity.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lecturekit.numerics.inputs import Array
from lecturekit.numerics.latent.forward_backward import Posterior
from lecturekit.numerics.latent.mixture import TINY

BLOCK = 4000  # observations in one call, over all its problems


def normalised(theta: Array) -> Array:
    """The parameters proper: each row of the table sums to 1."""
    totals = theta.sum(axis=-1, keepdims=True)
    totals[..., 0, :] = 1
    return theta / totals


@dataclass(frozen=True, eq=False)
class Chain:
    """One series, to be fitted from many starts. The methods are those of `louis.Mixture`."""

    x: Array
    e_step: Callable[[Array, Array, Array], Posterior]  # (x, rates, table)
    m_step: Callable[[Array, Posterior], tuple[Array, Array]]  # -> rates, counts

    def take(self, which: Any) -> "Chain":
        return self

    def posterior(self, theta: Array) -> Posterior:
        return self.e_step(self.x, theta[:, 0], normalised(theta)[:, 1:])

    def as_counts(self, params: Array) -> Array:
        """`theta` for a start, as if it visited each state equally often."""
        n, k = len(self.x), params.shape[-1]
        return (params + TINY) * np.r_[1, np.full(k, 1 / k), 1 / n][:, None]

    def update(self, theta: Array) -> Array:
        steps = [self.m_step(self.x, self.posterior(some)) for some in self._blocks(theta)]
        rates, counts = map(np.concatenate, zip(*steps, strict=True))
        return np.concatenate([rates[:, None], counts / len(self.x)], axis=1) + TINY

    def value(self, theta: Array) -> Array:
        return np.concatenate([self.posterior(s).terms.mean(axis=1) for s in self._blocks(theta)])

    def units(self, theta: Array) -> Array:
        units = np.sqrt(theta)
        units[:, 0] /= np.sqrt(theta[:, 1:].sum(axis=1))
        return units

    def moved(self, theta: Array, step: Array) -> Array:
        """`theta` after a step. Everything moves by its root, so that 0 is no wall."""
        z = step.reshape(theta.shape).copy()
        z[:, 0] = np.clip(z[:, 0] / np.sqrt(theta[:, 1:].sum(axis=1)), -1, 1)
        return (np.sqrt(theta) + z / 2) ** 2 + TINY

    def least_count(self, theta: Array) -> Array:
        """The fewest steps out of any state. With none, its transitions are not identified."""
        return theta[:, 1:].sum(axis=2).min(axis=1) * len(self.x)

    def collapsed(self, theta: Array) -> NDArray[np.bool_]:
        return np.zeros(len(theta), dtype=bool)

    def expand(self, theta: Array) -> tuple[Array, Array, Array]:
        """The mean log density, its gradient, and the complete less the missing information."""
        parts = map(self._expand, self._blocks(theta))
        value, gradient, information = map(np.concatenate, zip(*parts, strict=True))
        return value, gradient, information

    def _expand(self, theta: Array) -> tuple[Array, Array, Array]:
        (size, m, k), n, posterior = theta.shape, len(self.x), self.posterior(theta)
        rate, table, eye = theta[:, 0, :, None], theta[:, 1:], np.eye(k)
        z, share = (self.x - rate) / np.sqrt(rate), table.sum(axis=1)
        counts, total = posterior.pairs.mean(axis=-1), table.sum(axis=2, keepdims=True)
        root, excess = np.sqrt(table), counts.sum(axis=2, keepdims=True) / total

        # Row by row, the complete score is `slopes` times the totals of z and the counts.
        slopes, complete = np.empty((2, size, m, k, k))
        slopes[:, 0] = eye / np.sqrt(share)[..., None]
        slopes[:, 1:] = eye / root[..., None] - (root / total)[..., None]
        curves = np.vecdot(posterior.states, self.x / rate + 1) / (2 * n * share)
        complete[:, 0] = eye * curves[..., None]
        # A row's total has no information. It is lent 1, which cancels this term at a maximum.
        along = (root * (1 - excess) / total)[..., None] * root[:, :, None]
        complete[:, 1:] = eye * (counts / table + excess)[..., None] / 2 + along

        slopes, complete = _diagonal(slopes), _diagonal(complete)
        totals = np.c_[np.vecdot(posterior.states, z) / n, counts.reshape(size, -1)]
        missing = slopes @ posterior.covariance(z) @ slopes.mT / n
        return posterior.terms.mean(axis=1), np.vecdot(slopes, totals[:, None]), complete - missing

    def _blocks(self, theta: Array) -> list[Array]:
        return np.array_split(theta, min(len(theta), len(theta) * len(self.x) // BLOCK + 1))


def _diagonal(blocks: Array) -> Array:
    """For each problem, the matrix that has these blocks on its diagonal."""
    size, m, k, _ = blocks.shape
    return np.einsum("bijl,im->bijml", blocks, np.eye(m)).reshape(size, m * k, m * k)
