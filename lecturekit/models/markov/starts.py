"""Choose a hidden Markov model's starts, and choose among the maxima that they reach."""

from itertools import count

import numpy as np

from lecturekit.models.markov.chain import Chain
from lecturekit.numerics.inputs import Array
from lecturekit.numerics.latent import Climbs, End, climb, retrace

CYCLES = 150  # the most that a start is given, unless it is the best
WORK = 20_000  # starts times observations, beyond which only the likeliest starts are climbed
EARLY = 12  # the EM steps in which starts may meet
MET = 1.0  # the distance, in standard errors for complete data, at which they have
TIE = 1e-6  # a difference in log-likelihood that counts as none
RECOVERABLE = 400  # over sqrt(n): the loss from another first state that a refit may make up
UNLIKELY = 1e-12  # a probability from which EM can still recover


def search(chain: Chain, k: int, max_iter: int, accelerate: bool) -> Climbs:
    """The climb to the highest point that any start reaches, be it a proper maximum or not."""
    n = chain.n
    trials = climb(chain, _screened(chain, _starts(chain, k)), min(max_iter, CYCLES))
    best = _highest(trials, n)
    if best.end[0] == End.UNFINISHED:
        best = climb(chain, best.path(0)[:1], min(max_iter, 10 * CYCLES))
    if best.end[0] == End.MAXIMUM:
        best = _best_first_state(chain, best, max_iter)
    if accelerate or best.end[0] != End.MAXIMUM:
        return best
    return retrace(chain, best, best.path(0)[[0, -1]], max_iter)


def _screened(chain: Chain, starts: Array) -> Array:
    """The starts, without those that a few EM steps show to be unlikely, or to meet another.

    Several survivors go back to where they began, since EM draws them towards the same few hills.
    """
    most, ahead, kept = max(WORK // chain.n, 2), starts, np.arange(len(starts))
    for steps in count(2, 2):
        value, ahead = chain.advance(chain.update(ahead))
        likely = np.argsort(-value, kind="stable")[: max(len(kept) // 2, most)]
        alike = chain.series.layout.relabelled(ahead[likely], ahead[likely, 0])
        units = chain.units(alike)
        gaps = ((alike[:, None] - alike) / np.fmax(units[:, None], units))[:, :, :-1]
        met = np.sqrt(chain.n * (gaps**2).sum(axis=(2, 3))) < MET
        likely = likely[~np.tril(met, -1).any(axis=1)]
        ahead, kept = ahead[likely], kept[likely]
        if len(kept) <= (most if steps >= EARLY else 2):
            break
    return ahead if len(kept) <= 2 else starts[np.sort(kept)]


def _best_first_state(chain: Chain, best: Climbs, max_iter: int) -> Climbs:
    """EM becomes sure of the first state, and each choice of it may have a maximum of its own."""
    n, k = chain.n, best.theta.shape[2]
    starts = best.theta.repeat(k, axis=0)
    starts[:, -1] = (np.eye(k) + UNLIKELY) / n
    fall = n * (best.value - chain.advance(starts)[0])
    rivals = (fall < RECOVERABLE / n**0.5) & (best.theta[0, -1] < 0.5 / n)
    if not rivals.any():
        return best
    rival = _highest(climb(chain, starts[rivals], min(max_iter, CYCLES), near=True), n)
    return rival if rival.end[0] == End.MAXIMUM and n * (rival.value - best.value) > TIE else best


def _highest(trials: Climbs, n: int) -> Climbs:
    """The highest climb. Among those that tie, a maximum comes first, then the earlier start."""
    loglik = n * trials.value
    tied = np.flatnonzero(loglik >= loglik.max() - TIE)
    return trials.only(tied[np.argmin(trials.end[tied])])


def _starts(chain: Chain, k: int) -> Array:
    """Means spread over moving averages, with states that last about as long as the window."""
    series, rng, starts = chain.series, np.random.default_rng(0), []
    n, totals, even = chain.n, np.r_[0, np.cumsum(series.x)], (np.arange(k) + 0.5) / k

    def add(means: Array, transition: Array) -> None:
        apart = series.family.move(means[None], even[None] / 5)  # equal means would stay so
        starts.append(np.vstack([apart, transition, np.full(k, 1 / k)]))

    for window in 6 ** np.arange(1 + int(np.log(n / 2 + 1) / np.log(6))):
        means = (totals[window:] - totals[:-window]) / window
        sticky = np.eye(k) * (1 - 1 / window) + 1 / (k * window)
        add(_quantiles(np.sort(means), even), sticky)
        add(_quantiles(np.unique(means), np.linspace(0, 1, k) ** 0.9), sticky)
    pools = np.sort(series.x), series.values
    for i in range((k - 1) * int(np.clip(WORK // n, 4, 16))):
        means = _quantiles(pools[i % 2], np.sort(rng.random(k)))
        add(means, rng.dirichlet(np.full(k, 0.7), k) + 0.02 + (i % 4 == 0) * 3 * np.eye(k))
    return chain.as_counts(series.layout.normalised(np.array(starts)))


def _quantiles(ordered: Array, levels: Array) -> Array:
    return np.interp(levels * (len(ordered) - 1), np.arange(len(ordered)), ordered)
