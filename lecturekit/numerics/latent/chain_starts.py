"""Choose a hidden Markov model's starts, and choose among the maxima that they reach."""

import numpy as np

from lecturekit.numerics.inputs import Array
from lecturekit.numerics.latent.chain import Chain, normalised
from lecturekit.numerics.latent.climbing import Climbs, End, climb, retrace

CYCLES = 150  # the most that a start is given, unless it is the best
WORK = 20_000  # starts times observations, beyond which only the likeliest starts are climbed


def search(chain: Chain, k: int, max_iter: int, accelerate: bool) -> Climbs:
    """The climb to the highest point that any start reaches, be it a proper maximum or not."""
    n, starts = len(chain.x), _starts(chain, k)
    ahead, order = starts, np.arange(len(starts))
    while len(order) > max(WORK // n, 2):
        ahead = chain.update(chain.update(ahead))
        kept = np.argsort(-chain.value(ahead), kind="stable")[: max(len(order) // 2, WORK // n, 2)]
        ahead, order = ahead[kept], order[kept]
    trials = climb(chain, starts[order], min(max_iter, CYCLES))
    best = _highest(trials, n)
    if best.end[0] == End.UNFINISHED:
        best = climb(chain, best.path(0)[:1], min(max_iter, 10 * CYCLES))
    if best.end[0] == End.MAXIMUM:
        best = _best_first_state(chain, best, max_iter)
    if accelerate or best.end[0] != End.MAXIMUM:
        return best
    return retrace(chain, best, best.path(0)[[0, -1]], max_iter)


def _best_first_state(chain: Chain, best: Climbs, max_iter: int) -> Climbs:
    """EM becomes sure of the first state, and each choice of it may have a maximum of its own."""
    n, k = len(chain.x), best.theta.shape[2]
    starts = best.theta.repeat(k, axis=0)
    starts[:, -1] = (np.eye(k) + 1e-12) / n
    fall = n * (best.value - chain.value(starts))
    rivals = (fall < 400 / n**0.5) & (best.theta[0, -1] < 0.5 / n)
    if not rivals.any():
        return best
    rival = _highest(climb(chain, starts[rivals], min(max_iter, CYCLES), near=True), n)
    return rival if rival.end[0] == End.MAXIMUM and n * (rival.value - best.value) > 1e-6 else best


def _highest(trials: Climbs, n: int) -> Climbs:
    """The highest climb. Among those that tie, a maximum comes first, then the earlier start."""
    loglik = n * trials.value
    tied = np.flatnonzero(loglik >= loglik.max() - 1e-6)
    return trials.only(tied[np.argmin(trials.end[tied])])


def _starts(chain: Chain, k: int) -> Array:
    """Rates spread over moving averages, with states that last about as long as the window."""
    x, rng, starts = chain.x, np.random.default_rng(0), []
    n, totals, even = len(x), np.r_[0, np.cumsum(x)], (np.arange(k) + 0.5) / k

    def add(rates: Array, transition: Array) -> None:
        apart = (np.sqrt(rates) + 0.1 * even) ** 2  # equal rates, or one of 0, would stay so
        starts.append(np.vstack([apart, transition, np.full(k, 1 / k)]))

    for window in 6 ** np.arange(1 + int(np.log(n / 2 + 1) / np.log(6))):
        means = (totals[window:] - totals[:-window]) / window
        sticky = np.eye(k) * (1 - 1 / window) + 1 / (k * window)
        add(np.quantile(means, even), sticky)
        add(np.quantile(np.unique(means), np.linspace(0, 1, k) ** 0.9), sticky)
    for i in range((k - 1) * int(np.clip(WORK // n, 4, 16))):
        rates = np.quantile(np.unique(x) if i % 2 else x, np.sort(rng.random(k)))
        add(rates, rng.dirichlet(np.full(k, 0.7), k) + 0.02 + (i % 4 == 0) * 3 * np.eye(k))
    return chain.as_counts(normalised(np.array(starts)))
