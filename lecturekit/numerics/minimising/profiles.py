"""Find where a profile log-likelihood has fallen by a given amount."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from math import sqrt

import numpy as np

from lecturekit.errors import NotConverged
from lecturekit.numerics import linalg
from lecturekit.numerics.differences import Irregular, identity
from lecturekit.numerics.inputs import Array, Box
from lecturekit.numerics.minimising.descent import profile
from lecturekit.numerics.minimising.objective import Objective

QUIET = 1e-7  # the rounding error that a search may meet in the log-likelihood
SOLVED = 2e-8  # the relative error left in the fall, over the root of the sample size
BRACKET = 1e-11  # the share of its bracket to which the careful search finds a limit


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
                tolerance = BRACKET * abs(outer - inner)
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
    with suppress(Irregular):
        return _regular_limits(objective, theta, cov, j, drop)
    base, solved = objective.terms(theta), [theta]
    regular = np.isfinite(cov[j]).all() and cov[j, j] > 0
    trend = cov[j] / cov[j, j] if regular else np.zeros(len(theta))

    quiet = max(QUIET, 100 * objective.noise(theta))

    def fall(value: float, halvings: int = 4) -> float:
        nonlocal objective
        # Follow the ridge outwards: a start from further out may lie on another one.
        inner = [p for p in solved if min(theta[j], value) <= p[j] <= max(theta[j], value)]
        near = min(inner, key=lambda point: abs(point[j] - value))
        secant = (near - theta) / (near[j] - theta[j]) if near[j] != theta[j] else trend
        starts = [near.copy(), near + secant * (value - near[j])]
        starts[0][j] = value
        starts = [start for start in starts if not objective.parted(near, start)]
        point, objective = _quiet_profile(objective, j, starts, quiet)
        if point is not None:
            solved.append(point)
            fallen = objective.change(point, base)
            return drop if abs(fallen - drop) < 10 * objective.noise(point) else fallen
        if halvings and len(theta) > 1 and fall((near[j] + value) / 2, halvings - 1) < drop:
            return fall(value, halvings - 1)
        return np.inf

    scale = np.sqrt(2 * drop * cov[j, j]) if regular else objective.reach(theta, j) / 4
    return crossings(fall, drop, theta[j], scale, objective.box.low[j], objective.box.high[j])


def _quiet_profile(
    objective: Objective, j: int, starts: list[Array], quiet: float
) -> tuple[Array | None, Objective]:
    """As `profile`, but a nuisance parameter that runs off gets a bound short of rounding error.

    A search would follow the dips in that, as when two log Gammas of a huge number cancel.
    """

    def noise(point: Array) -> float:  # at any one point it may happen to vanish
        return max(objective.noise(point * share) for share in (1, 0.999, 0.99))

    point = None
    for _ in starts[0] if starts else ():
        try:
            point = profile(objective, j, starts, 500)
        except NotConverged as error:
            point, midway = error.path[-1], objective.terms(error.path[len(error.path) // 2])
            if objective.change(point, midway) < -10 * max(quiet, objective.noise(point)):
                raise  # it was still gaining, and not just wandering among rounding errors
        if point is None or not noise(point) > quiet:
            break
        trial = starts[0].copy()
        i = np.argmax(np.nan_to_num(np.abs(np.log(np.abs(point / trial))), posinf=0))
        ends, grows = [trial[i], point[i]], point[i] > trial[i]
        for _ in range(8):
            trial[i] = np.sign(point[i]) * np.sqrt(np.abs(ends)).prod()
            ends[int(noise(trial) > quiet / 30)] = trial[i]
        box = Box(objective.box.low.copy(), objective.box.high.copy())
        (box.high if grows else box.low)[i] = ends[0]
        objective = replace(objective, box=box)
    return point, objective


def _regular_limits(
    objective: Objective, theta: Array, cov: Array, j: int, drop: float
) -> tuple[float, float]:
    """Solve for each limit together with its nuisance parameters, by BFGS from the fit's Hessian.

    The coordinates z are in standard errors. Only the first moves parameter `j`, along the ridge.
    """
    order = [j, *range(j), *range(j + 1, len(theta))]
    dual = linalg.inverse_root(cov[order][:, order])[:, np.argsort(order)]
    basis, top = linalg.solve(dual.T, identity(len(theta))), objective.terms(theta)
    basis[1:, j] = 0
    noise = linalg.EPS * (objective.level(top) + np.abs(dual).sum(axis=0) @ np.abs(theta))
    if not noise < QUIET / 100:
        raise Irregular
    parabola = sqrt(2 * drop) * identity(len(theta))[0]
    high = _regular_limit(objective, theta, top, basis, 4 * sqrt(noise), drop, parabola)
    # The two ends depart from the parabola alike.
    guess = np.clip(high - parabola, -parabola[0] / 4, parabola[0] / 4) - parabola
    low = _regular_limit(objective, theta, top, basis, 4 * sqrt(noise), drop, guess)
    return float(theta[j] + low[0] * basis[0, j]), float(theta[j] + high[0] * basis[0, j])


def _regular_limit(
    objective: Objective, theta: Array, top: Array, basis: Array, h: float, drop: float, z: Array
) -> Array:
    """The z at one end of the interval, from a guess. `h` is the step of the differences."""
    inverse, reached, slopes, ceiling = identity(len(z) - 1), 0 * z, None, 4 * drop
    for _ in range(40):
        point = theta + z @ basis
        base = objective.terms(point)
        fall = objective.counts.dot(base - top)
        if not 0 < fall < ceiling or objective.parted(theta, point):
            z = (reached + z) / 2
            continue
        points, before = point + h * basis, slopes
        rises = np.array([objective.change(p, base) for p in points]) - h * h / 2
        slopes = basis @ linalg.solve(points - point, rises)
        if before is not None:
            move, change = (z - reached)[1:], (slopes - before)[1:]
            if (curvature := move @ change) > 0 and abs(z[0] - reached[0]) < 2 * linalg.norm(move):
                turn = identity(len(move)) - move[:, None] * change / curvature
                inverse = turn @ inverse @ turn.T + move[:, None] * move / curvature
        inner = -inverse @ slopes[1:]
        gain, rising = -(slopes[1:] @ inner) / 2, np.sign(z[0]) * slopes[0] > 0.01
        # Where a nuisance parameter has gone flat, far more may be gained than BFGS foresees.
        if not (rising or gain > 0.01) or not inverse.diagonal().max(initial=0) < 100:
            break
        least = max(fall - gain, fall / 4)  # Newton's step on its root, which is nearly straight
        outer = 2 * (sqrt(drop * least) - least) / slopes[0] if rising else 0.0
        outer = min(max(outer, -abs(z[0]) / 2), abs(z[0]) / 2)
        miss = abs(outer * slopes[0])
        error = gain + miss * (miss / drop + linalg.norm(inner)) / 2  # in the fall
        reached, z, ceiling = z, z.copy(), 2 * max(drop, fall)
        z[1:] += inner + 2 * outer / z[0] * z[1:]
        z[0] += outer
        if rising and error < SOLVED * sqrt(objective.n) * drop:
            return z
    raise Irregular
