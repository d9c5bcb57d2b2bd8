"""Go downhill as far as possible: Newton where it works, a simplex where not, on and off bounds."""

import numpy as np

from lecturekit.errors import NotConverged, shown
from lecturekit.numerics.inputs import Array
from lecturekit.numerics.minimising.damped_newton import newton
from lecturekit.numerics.minimising.nelder_mead import simplex
from lecturekit.numerics.minimising.objective import Objective
from lecturekit.numerics.minimising.quadratic import Quadratic
from lecturekit.numerics.tolerances import FELT, ROUNDING, TIE


@np.errstate(all="ignore")
def descend(objective: Objective, path: list[Array], max_iter: int) -> tuple[Quadratic, bool]:
    """Extend `path` until nothing nearby is lower. Returns as `newton` does; gives no verdict."""
    searched = None  # the terms where the simplex last stopped
    for _ in range(20 + 4 * len(path[-1])):
        local, regular = newton(objective, path, max_iter)
        if _onto_bound(objective, path):
            continue
        if not regular and (local.rough or not local.flat.size) and not objective.endless(path):
            slack = 0 if searched is None else TIE * objective.size(searched)
            if searched is None or objective.change(path[-1], searched) < -slack:
                simplex(objective, path)
                searched = objective.terms(path[-1])
                continue
        if not _off_bound(objective, path, max_iter):
            return local, regular
    raise NotConverged(
        f"The search kept finding lower points near {shown(path[-1])} without settling. "
        "Try another start.",
        path,
    )


def profile(objective: Objective, j: int, starts: list[Array], max_iter: int) -> Array | None:
    """The minimum with parameter `j` as in `starts`, from the best; None if none is possible."""
    fixed = objective.fixing(j, starts[0][j])
    points = [fixed.box.clip(start) for start in starts]
    values = [fixed.change(point, np.zeros(1)) for point in points]
    if min(values) == np.inf:
        return None
    path = [points[np.argmin(values)]]
    descend(fixed, path, max_iter)
    return path[-1]


def _rounding(objective: Objective, theta: Array) -> float:
    return ROUNDING * objective.size(objective.terms(theta)) + 2 * objective.noise(theta)


def _onto_bound(objective: Objective, path: list[Array]) -> bool:
    """Move to a bound that is as good. With a zero slope there, Newton stops just inside."""
    theta, base = path[-1], objective.terms(path[-1])
    for j in np.flatnonzero(~objective.box.touches(theta)):
        trial = theta.copy()
        trial[j] = min(objective.box.low[j], objective.box.high[j], key=lambda b: abs(b - theta[j]))
        rise = objective.change(trial, base)
        if rise <= FELT * objective.size(base) < np.inf and rise <= _rounding(objective, theta):
            path.append(trial)
            return True
    return False


def _off_bound(objective: Objective, path: list[Array], max_iter: int) -> bool:
    """Leave a bound if that gains, letting the other parameters follow."""
    theta, base, box = path[-1], objective.terms(path[-1]), objective.box
    for j in np.flatnonzero(box.touches(theta) & (box.low < box.high)).tolist():
        inside, held = theta.copy(), objective
        distance = min(objective.reach(theta, j), box.high[j] - box.low[j]) / 64
        inside[j] += distance if theta[j] == box.low[j] else -distance
        for i in np.flatnonzero(box.touches(theta)).tolist():
            held = held.fixing(i, inside[i])
        followed = profile(held, j, [inside], max_iter)
        moves = [inside - theta] + ([] if followed is None else [followed - theta])
        trials, rises = [], []
        for move in moves:
            for k in range(-14, 20):
                trials.append(box.clip(theta + 4.0**k * move))
                rises.append(objective.change(trials[-1], base))
                if k >= 0 and rises[-1] > FELT * objective.size(base):
                    break
        if min(rises) < 0 and min(rises) < -4 * _rounding(objective, theta):
            path.append(trials[np.argmin(rises)])
            return True
    return False
