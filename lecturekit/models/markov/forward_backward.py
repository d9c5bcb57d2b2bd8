"""The forward and backward passes of a hidden Markov model, for many parameter values at once.

Arrays have the problems on their first axis and time on their last. Each recursion is a running
product of small matrices. They are multiplied in pairs, so n steps take log n calls of NumPy.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lecturekit.numerics.inputs import Array
from lecturekit.numerics.latent import TINY

BLOCK = 2**17  # values in one temporary array, few enough to stay in the processor's cache


class Passes:
    """Both passes, scaled so that the likelihood is 1 and each column of `alpha` sums to 1.

    ``log_f[:, j, codes[t]]`` is the log density in state j of the observation at time t, `p` is
    the transition matrix, and `delta` the initial distribution. No probability is below TINY, so
    whatever underflows in a product is too small to matter after the next move.
    """

    def __init__(self, log_f: Array, codes: NDArray[np.intp], p: Array, delta: Array) -> None:
        top = log_f.max(axis=1, keepdims=True)
        f = np.exp(log_f - top).take(codes, axis=2)
        self.p, self.delta = p + TINY, delta + TINY
        steps = self.p[..., None] * f[:, None]
        steps[..., 0] = (self.delta * f[..., 0])[:, None]
        before, beta = _sweeps(steps)
        self.predicted = self.p.mT @ before  # each state's probability, given the earlier data
        self.predicted[..., 0] = self.delta
        scale = (self.predicted * f).sum(axis=1, keepdims=True)
        self.f = f / scale
        self.alpha = self.predicted * self.f
        self.beta = beta / (self.alpha * beta).sum(axis=1, keepdims=True)
        # The log density of each observation, given those before it.
        self.terms = np.log(scale[:, 0]) + top[:, 0].take(codes, axis=1)

    def likeliest(self) -> NDArray[np.intp]:
        """The first problem's likeliest path: the forward pass, with maxima for sums (Viterbi)."""
        log_p, log_f = np.log(self.p[0, ..., None]), np.log(np.maximum(self.f[0], TINY**3))
        steps = log_p + log_f
        steps[..., 0] = np.log(self.delta[0]) + log_f[:, 0]
        best = _running(steps, lambda early, late: (early[:, :, None] + late).max(axis=1))[0]
        # Going back, each step maps a state to the best one before it, and maps compose.
        last = np.full((len(best), 1), best[:, -1].argmax())
        maps = np.c_[last, (best[:, None, :-1] + log_p).argmax(axis=0)[:, ::-1]]
        return _running(maps, lambda first, then: np.take_along_axis(then, first, 0))[0, ::-1]

    def covariance(self, z: Array) -> Array:
        """Given the data, the covariance of three kinds of total, in this order: each state's sum
        of ``z[:, j, t]``, the count of each move, and the indicators of the first state.

        Each term of these sums varies with itself, and with the sum of those before it, which it
        feels only through the state that it comes from.
        """
        (size, k, n), states, eye = z.shape, self.alpha * self.beta, np.eye(z.shape[1])
        d = k * (k + 2)
        own, lagged = np.zeros((size, k + 2, k + 2, k)), np.zeros((size, d, d))
        own[:, 0, 0] = np.vecdot(states, z * z)
        past = np.zeros((size, k, d))  # the centred sum so far, given the state
        width = max(BLOCK // (size * k * d), 64)
        for t in range(0, n, width):
            now = slice(t, min(t + width, n))
            # A term's mean, given the state j that it ends in: z, or the probability of i.
            given = np.zeros((size, k + 2, k, now.stop - t))
            given[:, 0], before = z[..., now], self.alpha.take(np.r_[now] - 1, axis=2)
            given[:, 1:-1] = (
                before[:, :, None] * self.p[..., None] / self.predicted[:, None, :, now]
            )
            if t == 0:
                given[:, 1:-1, :, 0], given[:, -1, :, 0] = 0, 1
            mean = given * states[:, None, :, now]
            sums = np.empty((size, k, d, mean.shape[-1]))
            sums[:] = -mean.reshape(size, 1, d, -1)
            for j in range(k):
                sums[:, j, j::k] += given[:, :, j]
            back = given[:, 1:-1].swapaxes(1, 2)
            sums[..., 0] += back[..., 0] @ past
            _accumulate(back, sums)
            earlier = np.concatenate([past[..., None], sums[..., :-1]], axis=-1).mT
            past, pairs, scaled = sums[..., -1], mean[:, 1:], mean[:, 1:] * z[:, None, :, now]
            cross = np.zeros((size, k + 2, k, d))
            cross[:, 0] = (scaled[:, :k] @ earlier).sum(axis=1)
            cross[:, 1:-1] = pairs[:, :k] @ earlier
            flat = mean.reshape(size, d, -1)
            lagged += cross.reshape(size, d, d) - flat @ flat.mT / 2
            own[:, 1:, 1:] += np.einsum("bij,il->bilj", pairs.sum(axis=-1), np.eye(k + 1))
            own[:, 0, 1:] += scaled.sum(axis=-1)
        own[:, 1:, 0] = own[:, 0, 1:]
        return np.einsum("bimj,jl->bijml", own, eye).reshape(size, d, d) + lagged + lagged.mT


def _sweeps(steps: Array) -> tuple[Array, Array]:
    """Up to scale, the row vector that enters each step, and the column vector that follows it."""
    size, k, _, n = steps.shape
    before, after = np.ones((2, size, k, n))
    if n > 1:
        pairs, early, late = n // 2, steps[..., : n - 1 : 2], steps[..., 1::2]
        merged = np.empty((size, k, k, n - pairs))
        merged[..., -1] = steps[..., -1]  # if n is odd, the last step has no partner
        np.einsum("bijt,bjkt->bikt", early, late, out=merged[..., :pairs])
        merged /= merged.sum(axis=(1, 2), keepdims=True)
        entering, following = _sweeps(merged)
        middle = np.einsum("bit,bijt->bjt", entering[..., :pairs], early)
        before[..., ::2], before[..., 1::2] = entering, middle / middle.sum(1, keepdims=True)
        middle = np.einsum("bijt,bjt->bit", late, following[..., :pairs])
        after[..., : n - 1 : 2] = middle / middle.sum(1, keepdims=True)
        after[..., 1::2] = following[..., :pairs]
    return before, after


def _accumulate(factors: Array, sums: Array) -> None:
    """In place, add to each of `sums` its matrix of `factors` times the finished sum before it."""
    if (n := sums.shape[-1]) > 1:
        product, early, late = "bijt,bjkt->bikt", np.s_[..., : n - 1 : 2], np.s_[..., 1::2]
        odd = sums[late] + np.einsum(product, factors[late], sums[early])
        _accumulate(np.einsum(product, factors[late], factors[early]), odd)
        sums[late] = odd
        sums[..., 2::2] += np.einsum(product, factors[..., 2::2], odd[..., : (n - 1) // 2])


def _running(steps: NDArray[Any], times: Callable[[Any, Any], Any]) -> NDArray[Any]:
    """The products of the first 1, 2, 3 ... steps, under any associative `times(early, late)`."""
    n, products = steps.shape[-1], steps.copy()
    if n > 1:
        products[..., 1::2] = _running(times(steps[..., : n - 1 : 2], steps[..., 1::2]), times)
        products[..., 2::2] = times(products[..., 1 : n - 1 : 2], steps[..., 2::2])
    return products
