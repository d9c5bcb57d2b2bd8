"""A mixture's EM step and its observed information (Louis 1982), for many problems at once.

Each problem of `theta` is a row of weights, then a row for each parameter of the k components.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lecturekit.numerics.inputs import Array
from lecturekit.numerics.latent.family import Family
from lecturekit.numerics.latent.inference import Layout

BLOCK = 16_000  # values in one temporary array, few enough to stay in the processor's cache


def bayes(joint: Array) -> tuple[Array, Array]:
    """From log P(component, x): P(component | x), and the log density of x. Nothing underflows."""
    top = joint.max(axis=-2, keepdims=True)
    p = np.exp(joint - top)
    total = p.sum(axis=-2, keepdims=True)
    p /= total
    return p, (top + np.log(total))[..., 0, :]


def rows(theta: Array) -> Array:
    """The weights and each parameter in turn, shaped to broadcast against the data."""
    return theta.swapaxes(0, 1)[..., None]


@dataclass(frozen=True, eq=False)
class Mixture:
    """Samples to be fitted. `x` has a row for each problem, or one row that all of them share."""

    family: Family
    e_step: Callable[..., tuple[Array, Array]]  # (x, weight, *parameters) -> p, log density
    m_step: Callable[[Array, Array], tuple[Array, ...]]  # (x, p) -> weight, *parameters
    x: Array
    counts: Array  # one for each column of x

    @property
    def layout(self) -> Layout:
        """What the rows of `theta` hold."""
        lowest, attained = (0, *self.family.lowest), (False, *self.family.attained)
        return Layout(lowest, attained, slice(1), means=1, regular=len(lowest))

    def take(self, which: Any) -> "Mixture":
        """Some of the problems."""
        return self if len(self.x) == 1 else replace(self, x=self.x[which])

    def fitted(self, p: Array) -> Array:
        """The M-step from the probabilities `p` of each label, which it overwrites."""
        p *= self.counts / self.counts.sum()
        return np.stack(self.m_step(self.x[:, None], p), axis=1)

    def update(self, theta: Array) -> Array:
        """One step of EM."""
        p = np.empty((len(theta), theta.shape[2], len(self.counts)))
        for some, block, x in self._blocks(theta):
            p[some, :, block] = self.e_step(x, *rows(theta[some]))[0]
        return self.fitted(p)

    def value(self, theta: Array) -> Array:
        """The mean log density."""
        total = np.zeros(len(theta))
        for some, block, x in self._blocks(theta):
            total[some] += self.e_step(x, *rows(theta[some]))[1] @ self.counts[block]
        return total / self.counts.sum()

    def moved(self, theta: Array, step: Array) -> Array:
        """`theta` after a step. Weights move by their square roots, so that 0 is no wall."""
        amplitude, z = np.sqrt(theta[:, 0]), step.reshape(theta.shape).swapaxes(0, 1)
        weight = (amplitude + z[0] / 2) ** 2
        rest = self.family.move(theta.swapaxes(0, 1)[1:], (z[1:] / amplitude).clip(-1, 1))
        return np.stack([weight / weight.sum(axis=1, keepdims=True), *rest], axis=1)

    def units(self, theta: Array) -> Array:
        """How far each parameter goes in a step of 1."""
        amplitude = np.sqrt(theta[:, 0])
        return np.stack([amplitude, *self.family.units(theta.swapaxes(0, 1)[1:]) / amplitude], 1)

    def least_count(self, theta: Array) -> Array:
        """The observations that the emptiest component accounts for."""
        return theta[:, 0].min(axis=1) * self.counts.sum()

    def collapsed(self, theta: Array) -> NDArray[np.bool_]:
        """Whether a component has run into a pole of the likelihood."""
        return self.family.collapsed(theta)

    def expand(self, theta: Array) -> tuple[Array, Array, Array]:
        """The mean log density, with its gradient and minus its Hessian.

        The weights are set free by subtracting their sum, which makes that sum 1 at a maximum.
        """
        size, m, k = theta.shape
        mass, weight = self.counts / self.counts.sum(), theta[:, 0]
        value, first = np.zeros(size), np.zeros((size, m, k))
        second, outer = np.zeros((size, m, m, k)), np.zeros((size, m * k, m * k))
        pairs = list(combinations_with_replacement(range(1, m), 2))
        for some, block, x in self._blocks(theta):
            p, log_q = self.e_step(x, *rows(theta[some]))
            slopes, curves = self.family.derivatives(x, *rows(theta[some])[1:])
            scores = np.concatenate([p, *(p * slope for slope in slopes)], axis=1)
            weighted = scores * mass[block]
            value[some] += log_q @ mass[block]
            first[some] += weighted.sum(axis=2).reshape(-1, m, k)
            outer[some] += weighted @ scores.swapaxes(1, 2)
            for (i, j), curve in zip(pairs, curves, strict=True):
                second[some, i, j] += np.vecdot(weighted[:, :k], curve)
                second[some, j, i] = second[some, i, j]
        second[:, 0] = second[:, :, 0] = first
        first[:, 0] -= weight
        second[:, 0, 0] = first[:, 0] / 2
        own = np.einsum("bijk,kl->bikjl", second, np.eye(k)).reshape(outer.shape)
        scale = np.tile(np.sqrt(weight), m)
        # -(log q)'' = (q' / q)² - q'' / q, and q'' has no terms that join two components.
        information = (outer - own) / scale[:, None] / scale[..., None]
        return value, first.reshape(size, -1) / scale, information

    def _blocks(self, theta: Array) -> Iterator[tuple[slice, slice, Array]]:
        n, width = len(self.counts), BLOCK // theta.shape[2] + 1
        height = max(width // n, 1)
        for i in range(0, len(theta), height):
            for j in range(0, n, width):
                some, block = slice(i, i + height), slice(j, j + width)
                yield some, block, self.x[some if len(self.x) > 1 else slice(1), None, block]
