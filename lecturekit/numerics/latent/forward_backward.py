"""The law of a hidden Markov chain given its observations, for many parameter values at once.

Arrays have the problems on their first axis and time on their last. `table` has a row of
transition probabilities for each state, and then the initial law, as if it were the row of one
more state, which comes before the series. Each recursion is a running product of small matrices.
They are multiplied in pairs, so n steps take log n calls of NumPy.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lecturekit.numerics.inputs import Array
from lecturekit.numerics.latent.mixture import TINY

Reduce = Callable[[Array, int], Array]


@dataclass(frozen=True, eq=False)
class Posterior:
    """The states given the whole series. `log_f[:, j, t]` is the log density of x_t in state j."""

    log_f: Array
    table: Array

    @cached_property
    def terms(self) -> Array:
        """The log density of each observation given those before it."""
        return _log_sum(self._predicted + self.log_f, 1)

    @cached_property
    def back(self) -> Array:
        """``[:, i, j, t]``: the chance of state i at t - 1, given state j at t."""
        return np.exp(self._ahead - self._predicted[:, None])

    @cached_property
    def states(self) -> Array:
        """``[:, j, t]``: the chance of state j at t. It is found from the last time backwards."""
        k = self.log_f.shape[1]
        last = self._predicted[..., -1] + self.log_f[..., -1]
        last = np.exp(last - _log_sum(last, 1)[:, None])[..., None, None].repeat(k, axis=2)
        steps = np.concatenate([last, self.back[:, :k, :, :0:-1]], axis=-1)
        states = _running(steps, lambda late, early: _product(early, late))[:, :, 0, ::-1]
        return states / states.sum(axis=1, keepdims=True)

    @cached_property
    def pairs(self) -> Array:
        """``[:, i, j, t]``: the chance of state i at t - 1 and state j at t."""
        return self.back * self.states[:, None]

    def likeliest(self) -> NDArray[np.intp]:
        """The first problem's likeliest path: the forward pass, with maxima for sums (Viterbi)."""
        ahead = self._forward(np.max)[0]
        before, path = ahead.argmax(axis=0), np.empty(ahead.shape[-1], dtype=np.intp)
        path[-1] = np.argmax(ahead[..., -1].max(axis=0) + self.log_f[0, :, -1])
        for t in range(len(path) - 1, 0, -1):
            path[t - 1] = before[path[t], t]
        return path

    def covariance(self, z: Array) -> Array:
        """The covariance of each state's total of ``z[:, j, t]``, and then of the counts of pairs.

        These are sums over time. Each term varies with itself, and with the sum of those before
        it, which it feels only through the state that it comes from.
        """
        (size, k, n), pairs, eye = z.shape, self.pairs, np.eye(z.shape[1])
        given = np.concatenate([z[:, None], self.back], axis=1)  # a term's mean, given its state
        mean = (given * self.states[:, None]).reshape(size, -1, n)
        centred = np.einsum("bmjt,lj->blmjt", given, eye).reshape(size, k, -1, n) - mean[:, None]

        def add(early: Array, late: Array) -> Array:  # two maps a -> Ba + c, each held as [B, c]
            both = _product(late[:, :, :k], early)
            both[:, :, k:] += late[:, :, k:]
            return both

        maps = np.concatenate([self.back[:, :k].swapaxes(1, 2), centred], axis=2)
        past = _running(maps, add)[:, :, k:, :-1].mT  # the centred sum so far, given the state
        scaled, lagged = pairs * z[:, None], np.zeros((size, k + 2, k, mean.shape[1]))
        lagged[:, 0] = (scaled[:, :k, :, 1:] @ past).sum(axis=1)
        lagged[:, 1:-1] = pairs[:, :k, :, 1:] @ past

        square = np.zeros((size, k + 2, k + 2, k))
        square[:, 1:, 1:] = np.einsum("bij,il->bilj", pairs.sum(axis=-1), np.eye(k + 1))
        square[:, 0, 1:] = square[:, 1:, 0] = scaled.sum(axis=-1)
        square[:, 0, 0] = np.vecdot(self.states, z**2)
        lagged = lagged.reshape(size, -1, mean.shape[1])
        own = np.einsum("bimj,jl->bijml", square, eye).reshape(lagged.shape) - mean @ mean.mT
        return own + lagged + lagged.mT

    @cached_property
    def _ahead(self) -> Array:
        return self._forward(_log_sum)

    @cached_property
    def _predicted(self) -> Array:
        """``[:, j, t]``: the log chance of state j at t, given the data before t."""
        return _log_sum(self._ahead, 1)

    def _forward(self, total: Reduce) -> Array:
        """``[:, i, j, t]``: the log chance of i at t - 1 and j at t, given the data before t.

        Logarithms let one state be any number of times likelier than another.
        """
        (size, k, n), log_p = self.log_f.shape, np.log(self.table + TINY)[..., None]
        log_f = self.log_f - self.log_f.max(axis=1, keepdims=True)
        steps = log_p[:, :k] + log_f[:, None]
        steps[..., 0] = log_p[:, k:, :, 0] + log_f[:, None, :, 0]

        def times(early: Array, late: Array) -> Array:
            both = total(early[:, :, :, None] + late[:, None], 2)
            return both - both.max(axis=(1, 2), keepdims=True)

        now = _running(steps, times)[:, 0, :, :-1]
        before = np.full((size, k + 1, n), -np.inf)
        before[:, k, 0], before[:, :k, 1:] = 0, now - total(now, 1)[:, None]
        return before[:, :, None] + log_p


def _running(steps: Array, times: Callable[[Array, Array], Array]) -> Array:
    """The products of the first 1, 2, 3 ... steps, under any associative `times(early, late)`."""
    n, products = steps.shape[-1], steps.copy()
    if n > 1:
        products[..., 1::2] = _running(times(steps[..., : n - 1 : 2], steps[..., 1::2]), times)
        products[..., 2::2] = times(products[..., 1 : n - 1 : 2], steps[..., 2::2])
    return products


def _product(left: Array, right: Array) -> Array:
    return np.einsum("bijt,bjkt->bikt", left, right)


def _log_sum(logs: Array, axis: int) -> Array:
    top = logs.max(axis=axis, keepdims=True)
    return top.squeeze(axis) + np.log(np.exp(logs - top).sum(axis=axis))
