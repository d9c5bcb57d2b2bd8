"""Choose a mixture's starts, and choose among the maxima that they reach."""

from dataclasses import replace
from functools import partial
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from lecturekit.numerics.inputs import Array
from lecturekit.numerics.latent.climbing import Climbs, End, climb, retrace
from lecturekit.numerics.latent.mixture import Mixture

PILOT = 2000  # the most values on which starts are tried
COARSE = 400  # those on which a large sample first finds out which starts end together
CYCLES = 400  # the most that a start is given on either
SETTLING = 12  # the EM steps in which the other components adapt to a collapsed one
DECIMALS = 5  # those of the log-likelihood in which two climbs to one maximum agree
ODDS = 1000  # against the gain in likelihood of the best of n chance clusters exceeding n ODDS


def pilot(mixture: Mixture, size: int = PILOT) -> Mixture:
    """Order statistics that stand for a large, sorted sample. The extremes stand for themselves."""
    n = len(mixture.counts)
    if n <= size:
        return mixture
    edges = np.unique((n * np.sin(np.linspace(0, np.pi / 2, size)) ** 2).round().astype(int))
    middles = (edges[:-1] + edges[1:] - np.arange(len(edges) - 1) % 2) // 2
    counts = np.add.reduceat(mixture.counts, edges[:-1])
    return replace(mixture, x=mixture.x[:, middles], counts=counts)


def from_start(mixture: Mixture, start: Array, max_iter: int, accelerate: bool) -> Climbs:
    """The climb from one start. On a large sample, the pilot takes the early steps."""
    small = pilot(mixture)
    if accelerate and small is not mixture:
        trial = climb(small, start[None], min(max_iter, CYCLES))
        if trial.end[0] == End.MAXIMUM:
            return refined(mixture, trial, 0, max_iter)
    return climb(mixture, start[None], max_iter, accelerate=accelerate)


def search(mixture: Mixture, k: int, max_iter: int, accelerate: bool) -> Climbs:
    """The climb to the best sound maximum; if there is none, one that shows why."""
    small = pilot(mixture)
    coarse = None if small is mixture else pilot(mixture, COARSE)
    starts, trials, ranking, (order,) = try_starts(small, [small], k, coarse)
    finals = []
    for i in order:
        if trials.end[i] != End.MAXIMUM or (small is mixture and max_iter < CYCLES):
            finals.append(climb(mixture, starts[[i]], min(max_iter, 10 * CYCLES)))
        else:
            finals.append(refined(mixture, trials, i, max_iter) if coarse else trials.only(i))
        if finals[-1].end[0] <= End.UNFINISHED:
            break
    best = min(finals, key=lambda final: final.end[0])
    if accelerate or best.end[0] != End.MAXIMUM:
        return best
    alike = starts[(ranking == ranking[i]).all(axis=1)]
    return retrace(mixture, best, [*alike[:3], best.theta[0]], max_iter)


def try_starts(
    mixture: Mixture, samples: list[Mixture], k: int, coarse: Mixture | None = None
) -> tuple[Array, Climbs, Array, list[NDArray[np.intp]]]:
    """Climb from several starts on each row of `mixture`, which `samples` hold tabulated.

    Returns the starts, their climbs, keys that sort the best first, and each row's best three.
    """
    n, fewer = mixture.counts.sum(), [np.empty(0)] * len(samples)
    floor = np.full(len(samples), -np.inf)
    sound = np.full((len(samples), len(mixture.layout.lowest), 0), np.nan)
    for j in range(1, k + 1):  # the best fits with j - 1 components suggest starts for j
        each = [_starts(sample, j, fits) for sample, fits in zip(samples, fewer, strict=True)]
        owner, starts = np.repeat(np.arange(len(each)), list(map(len, each))), np.concatenate(each)
        ahead = starts
        if coarse and j > 1:
            starts, ahead = _distinct(coarse, starts)
            owner = owner[: len(starts)]
        trials = climb(mixture.take(owner), ahead, CYCLES, near=j == 1)
        handicaps = mixture.family.handicaps(n, trials.theta, sound[owner])
        merit = n * trials.value - handicaps.sum(axis=1)
        # One more component must not fit worse, or no two values of k could be compared.
        ranking = np.c_[trials.end, trials.value < floor[owner], -merit.round(DECIMALS)]
        owned = [np.flatnonzero(owner == i) for i in range(len(samples))]
        orders = [own[np.unique(ranking[own], axis=0, return_index=True)[1][:3]] for own in owned]
        fewer = [trials.theta[order[trials.end[order] != End.COLLAPSED]] for order in orders]
        best = [order[0] for order in orders]
        floor = np.where(trials.end[best] == End.MAXIMUM, trials.value[best], floor)
        proper = (handicaps[best] == 0) & (trials.end[best, None] == End.MAXIMUM)
        sound = np.where(proper[:, None], trials.theta[best], np.nan)
    for i, (sample, own) in enumerate(zip(samples, owned, strict=True)):
        if (collapsed := own[trials.end[own] == End.COLLAPSED]).size:
            values = _without_poles(sample, trials.theta[collapsed])
            if values.max() > trials.value[best[i]] + np.log(ODDS * n) / n:
                orders[i] = collapsed[[values.argmax()]]  # the proper maxima ignore a tied group
    return starts, trials, ranking, orders


def _distinct(coarse: Mixture, starts: Array) -> tuple[Array, Array]:
    """One start for each maximum on `coarse`, with that maximum; the other starts as they are."""
    rough = climb(coarse, starts, CYCLES)
    top, loglik = rough.end == End.MAXIMUM, coarse.counts.sum() * rough.value
    kept = ~top
    kept[np.flatnonzero(top)[np.unique(loglik[top].round(DECIMALS), return_index=True)[1]]] = True
    return starts[kept], np.where(top[:, None, None], rough.theta, starts)[kept]


@np.errstate(all="ignore")
def _without_poles(mixture: Mixture, theta: Array) -> Array:
    """The mean log density that collapsed fits reach when they are kept away from their poles."""
    widened = partial(mixture.family.widened, mixture.x[0], mixture.counts)
    for _ in range(SETTLING):
        theta = mixture.update(widened(theta))
    return np.nan_to_num(mixture.value(widened(theta)), nan=-np.inf, neginf=-np.inf)


def refined(mixture: Mixture, trials: Climbs, i: int, max_iter: int) -> Climbs:
    """Finish on the whole sample a climb that was made on the pilot."""
    ends = trials.path(i)[[-1, 0]]
    with np.errstate(all="ignore"):  # the start itself may fit the whole sample better
        best = climb(mixture, ends[[np.nanargmax(mixture.value(ends))]], max_iter, near=True)
    best.history[0] = (np.zeros(1, dtype=int), ends[1:])
    return best


@np.errstate(all="ignore")
def _starts(mixture: Mixture, k: int, fewer: Array) -> Array:
    """M-steps from guessed labels: runs of the sorted data, and splits of a component."""
    x = mixture.x[0]
    if k == 1:
        return mixture.fitted(np.ones((1, 1, len(x))))
    ranks = (np.cumsum(mixture.counts) - mixture.counts / 2) / mixture.counts.sum()
    even, uneven = np.arange(1, k) / k, np.sort(np.random.default_rng(0).random((3, k - 1)))
    cuts = [
        np.interp(even, ranks, x),
        np.interp(even, np.linspace(0, 1, len(x)), x),
        x[0] + even * (x[-1] - x[0]),
        np.sort(x[np.argsort(-np.diff(x))[: k - 1]]),  # at the widest gaps
        *np.interp(uneven, np.linspace(0, 1, len(x)), x),
    ]
    labels = [runs(x, cut, k) for cut in cuts]
    for theta, splits in [*zip(fewer, repeat(_coarse)), *zip(fewer[:1], repeat(_fine))]:
        p = mixture.e_step(x, *theta[..., None])[0]
        for j, z in enumerate(mixture.family.derivatives(x, *theta[1:, :, None])[0][0]):
            for part in splits(z):
                labels.append(np.vstack([p[:j], p[j] * part, p[j] * ~part, p[j + 1 :]]))
    return mixture.fitted(np.array(labels))


def runs(x: Array, cuts: Array, k: int) -> Array:
    """The indicators of the `k` runs into which `cuts` divide `x`."""
    return 1.0 * (np.searchsorted(cuts, x) == np.arange(k)[:, None])


def _coarse(z: Array) -> list[NDArray[np.bool_]]:
    """Parts to split off a component, by their distance z from its mean: sides, tails, peaks."""
    return [z < 0, z < -1.2, z > 1.2, abs(z) > 2, *(abs(z - c) < 0.4 for c in (-0.7, 0, 0.7))]


def _fine(z: Array) -> list[NDArray[np.bool_]]:
    """More parts, for the best fit alone."""
    return [z < -0.6, z > 0.6, *(abs(z - c) < 0.25 for c in (-1.5, -1, -0.35, 0.35, 1, 1.5))]
