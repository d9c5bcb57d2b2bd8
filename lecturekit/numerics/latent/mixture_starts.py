"""Choose a mixture's starts, and choose among the maxima that they reach."""

from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from lecturekit.errors import EstimationError, NoEstimate
from lecturekit.numerics.em import no_maximum, unfinished
from lecturekit.numerics.inputs import Array
from lecturekit.numerics.latent.climbing import Climbs, End, climb, retrace
from lecturekit.numerics.latent.mixture import Mixture, rows

PILOT = 2000  # the most values on which starts are tried
CYCLES = 400  # the most that a start is given on them
FEW = 10, 20  # the limits of n / 6, the observations that a narrow component may owe to chance


def pilot(mixture: Mixture) -> Mixture:
    """Order statistics that stand for a large, sorted sample. The extremes stand for themselves."""
    n = len(mixture.counts)
    if n <= PILOT:
        return mixture
    edges = np.unique((n * np.sin(np.linspace(0, np.pi / 2, PILOT)) ** 2).round().astype(int))
    middles = (edges[:-1] + edges[1:] - np.arange(len(edges) - 1) % 2) // 2
    return Mixture(
        mixture.family, mixture.x[:, middles], np.add.reduceat(mixture.counts, edges[:-1])
    )


def from_start(mixture: Mixture, start: Array, max_iter: int, accelerate: bool) -> Climbs:
    """The climb from one start. On a large sample, the pilot takes the early steps."""
    small = pilot(mixture)
    if accelerate and small is not mixture:
        trial = climb(small, start[None], min(max_iter, CYCLES))
        if trial.end[0] == End.MAXIMUM:
            return _refined(mixture, trial, 0, max_iter)
    return climb(mixture, start[None], max_iter, accelerate=accelerate)


def try_starts(
    mixture: Mixture, samples: list[Mixture], k: int
) -> tuple[Array, Climbs, Array, list[NDArray[np.intp]]]:
    """Climb from several starts on each row of `mixture`, which `samples` hold tabulated.

    Returns the starts, their climbs, keys that sort the best first, and each row's best three.
    """
    n, fewer = mixture.counts.sum(), [np.empty(0)] * len(samples)
    floor, sound = np.full(len(samples), -np.inf), np.empty((len(samples), 0, 0))
    for j in range(1, k + 1):  # the best fits with j - 1 components suggest starts for j
        each = [_starts(sample, j, fits) for sample, fits in zip(samples, fewer, strict=True)]
        owner, starts = np.repeat(np.arange(len(each)), list(map(len, each))), np.concatenate(each)
        trials = climb(mixture.take(owner), starts, CYCLES)
        handicaps = _handicaps(n, trials.theta, sound[owner])
        merit = n * trials.value - handicaps.sum(axis=1)
        # One more component must not fit worse, or no two values of k could be compared.
        ranking = np.c_[trials.end, trials.value < floor[owner], -merit.round(5)]
        orders = [
            own[np.unique(ranking[own], axis=0, return_index=True)[1][:3]]  # one for each maximum
            for own in (np.flatnonzero(owner == i) for i in range(len(samples)))
        ]
        fewer = [trials.theta[order[trials.end[order] != End.COLLAPSED]] for order in orders]
        best = [order[0] for order in orders]
        floor = np.where(trials.end[best] == End.MAXIMUM, trials.value[best], floor)
        proper = (handicaps[best] == 0) & (trials.end[best, None] == End.MAXIMUM)
        sound = np.where(proper[:, None], trials.theta[best], np.nan)
    return starts, trials, ranking, orders


def search(mixture: Mixture, k: int, max_iter: int, accelerate: bool) -> Climbs:
    """The climb to the best sound maximum; if there is none, one that shows why."""
    small = pilot(mixture)
    starts, trials, ranking, (order,) = try_starts(small, [small], k)
    finals = []
    for i in order:
        if small is mixture or trials.end[i] != End.MAXIMUM:
            finals.append(climb(mixture, starts[[i]], min(max_iter, 10 * CYCLES)))
        else:
            finals.append(_refined(mixture, trials, i, max_iter))
        if finals[-1].end[0] <= End.UNFINISHED:
            break
    best = min(finals, key=lambda final: final.end[0])
    if accelerate or best.end[0] != End.MAXIMUM:
        return best
    alike = starts[(ranking == ranking[i]).all(axis=1)]
    return retrace(mixture, best, [*alike[:3], best.theta[0]], max_iter)


def failure(end: int, path: Array, k: int, *, searched: bool) -> EstimationError:
    """The error for a climb that reached no maximum, alone or as the best of a search."""
    if end == End.UNFINISHED:
        return unfinished(path)
    if end == End.COLLAPSED:
        return NoEstimate(
            f"{'No start' if searched else 'This start never'} reaches a proper maximum: a "
            "component collapses onto one value, so its sd falls to 0 and the likelihood rises "
            "without limit. An outlier or a repeated value does this. Try a smaller k, or "
            "another start."
        )
    if not searched:
        return no_maximum(path)
    return NoEstimate(
        f"The {k} components are not identified: at the best fit found, one is empty or repeats "
        "another, so fewer fit the data as well. Try a smaller k."
    )


def _refined(mixture: Mixture, trials: Climbs, i: int, max_iter: int) -> Climbs:
    """Finish on the whole sample a climb that was made on the pilot."""
    ends = trials.path(i)[[-1, 0]]
    with np.errstate(all="ignore"):  # the start itself may fit the whole sample better
        best = climb(mixture, ends[[np.nanargmax(mixture.value(ends))]], max_iter, near=True)
    best.history[0] = (np.zeros(1, dtype=int), ends[1:])
    return best


@np.errstate(all="ignore")
def _starts(mixture: Mixture, k: int, fewer: Array) -> Array:
    """M-steps from guessed labels: runs of the sorted data, and splits of a component."""
    x, family = mixture.x[0], mixture.family
    ranks = (np.cumsum(mixture.counts) - mixture.counts / 2) / mixture.counts.sum()
    even, uneven = np.arange(1, k) / k, np.sort(np.random.default_rng(0).random((3, k - 1)))
    cuts = [
        np.interp(even, ranks, x),
        np.interp(even, np.linspace(0, 1, len(x)), x),
        x[0] + even * (x[-1] - x[0]),
        np.sort(x[np.argsort(-np.diff(x))[: k - 1]]),  # at the widest gaps
        *np.interp(uneven, np.linspace(0, 1, len(x)), x),
    ]
    labels = [1.0 * (np.searchsorted(cut, x) == np.arange(k)[:, None]) for cut in cuts]
    for theta, splits in [*zip(fewer, repeat(_coarse)), *zip(fewer[:1], repeat(_fine))]:
        p = family.e_step(x, *theta[..., None])[0]
        for j, z in enumerate(family.derivatives(x, *theta[1:, :, None])[0][0]):
            for part in splits(z):
                labels.append(np.vstack([p[:j], p[j] * part, p[j] * ~part, p[j + 1 :]]))
    return mixture.fitted(np.array(labels[: 1 if k == 1 else None]))


def _coarse(z: Array) -> list[NDArray[np.bool_]]:
    """Parts to split off a component, by their distance z from its mean: sides, tails, peaks."""
    return [z < 0, z < -1.2, z > 1.2, abs(z) > 2, *(abs(z - c) < 0.4 for c in (-0.7, 0, 0.7))]


def _fine(z: Array) -> list[NDArray[np.bool_]]:
    """More parts, for the best fit alone."""
    return [z < -0.6, z > 0.6, *(abs(z - c) < 0.25 for c in (-1.5, -1, -0.35, 0.35, 1, 1.5))]


@np.errstate(all="ignore")
def _handicaps(n: float, theta: Array, sound: Array) -> Array:
    """The log-likelihood that a narrow component on a few points may gain by chance (Day 1969).

    A group is not there by chance if it lies well clear of the other components, or is among the
    `sound` ones of the best fit with one component fewer.
    """
    if theta.shape[1] < 3 or not sound.size:  # no scale to shrink, or no other component
        return np.zeros_like(theta[:, 0])
    (weight, mean, sd), (_, old_mean, old_sd) = rows(theta), rows(sound).mT
    known = (np.hypot(mean - old_mean, sd - old_sd) < sd / 10).any(axis=2, keepdims=True)
    size, tiny = n * weight, n * weight < 4.5
    # Axis 1 is the component in doubt and axis 2 its host, whose reach is about a t quantile.
    freedom = np.maximum(size.mT - 1, 4)
    reach = sd.mT * np.sqrt(freedom * np.expm1(2 * np.log(np.where(tiny, 100, 1) * n) / freedom))
    narrow = np.where(tiny, 2, 4) * sd < sd.mT
    doubtful = (narrow & (size < size.mT) & (abs(mean - mean.mT) < reach)).any(
        axis=2, keepdims=True
    )
    few = size < np.clip(n / 6, *FEW)
    return (doubtful * np.select([known, tiny, few], [0, 1e6, np.log(1000 * n)], 0))[..., 0]
