"""Normal groups that lie well apart: where to cut them, and whether another fit could win."""

import numpy as np

from lecturekit.numerics.inputs import Array
from lecturekit.numerics.latent import Climbs, End, Mixture, climb, mixture_starts

CYCLES = 12  # the most that groups which lie well apart should need
BINS = 64  # the runs of neighbouring values between which a cut may fall
LEAST = 10  # the fewest observations in a group that is taken on trust
APART = 2.5  # the least distance between neighbouring means, in their mean sd
MARGIN = 5.0  # the log-likelihood that a spare component may gain unseen by the test of fit
UNSEEN = 10  # a real lack of fit may be this many times what coarse cells show of it


@np.errstate(all="ignore")
def fit_groups(mixture: Mixture, k: int) -> Climbs | None:
    """The one climb that is needed if the sorted sample falls plainly into `k` groups."""
    small = mixture_starts.pilot(mixture)
    x, counts = small.x[0], small.counts
    if (cuts := _best_cuts(x, counts, k)) is None:
        return None
    start = small.update(small.fitted(mixture_starts.runs(x, cuts, k)[None]))
    best = climb(small, start, CYCLES, near=True)
    if best.end[0] != End.MAXIMUM or not _unrivalled(x, counts, best.theta[0]):
        return None
    best = best if small is mixture else mixture_starts.refined(mixture, best, 0, CYCLES)
    return best if best.end[0] == End.MAXIMUM else None


def _best_cuts(x: Array, counts: Array, k: int) -> Array | None:
    """The cuts into `k` runs that maximise the likelihood of the data and their labels.

    They come by dynamic programming. None says that fewer runs do better.
    """
    if k == 1 or len(x) < LEAST * k:
        return None
    z = (x - x[len(x) // 2]) / (x[-1] - x[0])
    even = np.searchsorted(z, np.linspace(z[0], z[-1], BINS // 2, endpoint=False))
    edges = np.union1d(even, np.linspace(0, len(x), BINS // 2 + 1).astype(int))
    totals = np.zeros((3, len(x) + 1))
    np.cumsum([counts, counts * z, counts * z * z], axis=1, out=totals[:, 1:])
    size, first, second = totals[:, None, edges] - totals[:, edges, None]  # from row to column
    score = size * (np.log(size) - np.log(second / size - (first / size) ** 2) / 2)
    score[~np.isfinite(score) | (edges - edges[:, None] < LEAST // 2)] = -np.inf
    best, choices = score[0], []
    for _ in range(k - 1):
        options, fewer = best[:, None] + score, best[-1]
        best = options.max(axis=0)
        choices.append(options.argmax(axis=0))
    if not best[-1] > fewer:
        return None
    cuts = [len(edges) - 1]
    for choice in reversed(choices):
        cuts.append(choice[cuts[-1]])
    return x[edges[cuts[:0:-1]] - 1]


def _unrivalled(x: Array, counts: Array, theta: Array) -> bool:
    """Whether no other arrangement of the components of `theta` can fit the data better.

    Any other must give two of these groups one component, so as to have one to spare. That loses
    about as much as merging two neighbours does, and gains no more than this fit's lack of fit.
    """
    from scipy.special import ndtr, rel_entr

    (weight, mean, sd), n = theta[:, np.argsort(theta[1]), None], counts.sum()
    apart = np.diff(mean, axis=0)
    if n * weight.min() < LEAST or (apart < APART * (sd[:-1] + sd[1:]) / 2).any():
        return False
    joint = weight / sd * np.exp(-(((x - mean) / sd) ** 2) / 2)
    both = weight[:-1] + weight[1:]
    second = weight[1:] / both
    centre = mean[:-1] + second * apart
    variance = (1 - second) * (sd[:-1] ** 2 + second * apart**2) + second * sd[1:] ** 2
    merged = both / np.sqrt(variance) * np.exp(-((x - centre) ** 2) / (2 * variance))
    rest = np.maximum(joint.sum(axis=0) - joint[:-1] - joint[1:], 0)
    loss = np.log(joint.sum(axis=0) / (rest + merged)) @ counts

    # The test of fit has cells of equal size, and smaller ones towards each end.
    even = np.linspace(0, len(x), min(int(2 * n**0.4), len(x) // 2) + theta.size).astype(int)
    ends = 4 ** np.arange(int(np.log2(max(even[1], 1)) / 2) + 1)
    firsts = np.union1d(even[:-1], np.r_[ends, len(x) - ends])
    below = weight[:, 0] @ ndtr(((x[firsts[1:] - 1] + x[firsts[1:]]) / 2 - mean) / sd)
    expected = n * np.diff(below, prepend=0, append=1)
    lack_of_fit = rel_entr(np.add.reduceat(counts, firsts), expected).sum()
    by_chance = max(len(firsts) - theta.size, 0) / 2  # its mean and variance, if the model is right
    beyond_chance = max(lack_of_fit - by_chance - by_chance**0.5, 0)
    return bool(loss.min() > lack_of_fit + MARGIN + UNSEEN * beyond_chance)
