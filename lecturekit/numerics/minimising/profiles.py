"""Find where a profile log-likelihood has fallen by a given amount."""

from collections.abc import Callable
from functools import cache

import numpy as np

from lecturekit.numerics.inputs import Array
from lecturekit.numerics.minimising.descent import profile
from lecturekit.numerics.minimising.objective import Objective


def crossings(
    fall: Callable[[float], float],
    drop: float,
    centre: float,
    scale: float,
    low: float = -np.inf,
    high: float = np.inf,
) -> tuple[float, float]:
    """The points either side of `centre` where `fall`, which is 0 there, reaches `drop`.

    `scale` is a first guess at their distance. Where `fall` never gets so far, the limit is the
    bound, or the edge of the set on which it is finite.
    """
    from scipy.optimize import brentq

    def excess(value: float) -> float:
        with np.errstate(all="ignore"):
            fallen = fall(value) if value != centre else 0.0
        # The root of the fall is nearly straight, which suits the secant steps.
        return np.sqrt(np.clip(fallen, 0, 100 * drop) / drop) - 1 if np.isfinite(fallen) else 9.0

    def limit(sign: int, bound: float) -> float:
        inner, before = centre, -1.0
        for k in range(60):
            outer = float(np.clip(centre + sign * scale * 2.0 ** (k + k * k // 16), low, high))
            now = excess(outer)
            if now > 0:
                tolerance = 1e-11 * abs(outer - inner)
                return float(brentq(excess, inner, outer, xtol=tolerance, maxiter=500))
            levelled_off = k > 8 and now - before < 1e-3 * min(-now, 1 + now)
            if outer == bound or levelled_off:
                break
            inner, before = outer, now
        return float(bound)

    fall = cache(fall)
    return limit(-1, low), limit(1, high)


@np.errstate(all="ignore")
def profile_limits(
    objective: Objective, theta: Array, cov: Array, j: int, drop: float
) -> tuple[float, float]:
    """Where minus a log-likelihood, least at `theta`, has a profile in parameter `j` `drop` higher.

    Bind the first three arguments to get the `_profile` of a `LikelihoodEstimate`.
    """
    base, solved = objective.terms(theta), [theta]
    regular = np.isfinite(cov[j]).all() and cov[j, j] > 0
    trend = cov[j] / cov[j, j] if regular else np.zeros(len(theta))

    def fall(value: float, halvings: int = 4) -> float:
        # Follow the ridge outwards: a start from further out may lie on another one.
        inner = [p for p in solved if min(theta[j], value) <= p[j] <= max(theta[j], value)]
        near = min(inner, key=lambda point: abs(point[j] - value))
        secant = (near - theta) / (near[j] - theta[j]) if near[j] != theta[j] else trend
        starts = [near.copy(), near + secant * (value - near[j])]
        starts[0][j] = value
        starts = [start for start in starts if not objective.parted(near, start)]
        point = profile(objective, j, starts, 500) if starts else None
        if point is not None:
            solved.append(point)
            return objective.change(point, base)
        if halvings and len(theta) > 1 and fall((near[j] + value) / 2, halvings - 1) < drop:
            return fall(value, halvings - 1)
        return np.inf

    scale = np.sqrt(2 * drop * cov[j, j]) if regular else objective.reach(theta, j) / 4
    return crossings(fall, drop, theta[j], scale, objective.box.low[j], objective.box.high[j])
