"""Minimise without derivatives: adaptive Nelder-Mead (Gao and Han 2012), restarted."""

from contextlib import suppress

import numpy as np

from lecturekit.errors import NotConverged, shown
from lecturekit.numerics.differences import Irregular, frame
from lecturekit.numerics.inputs import Array
from lecturekit.numerics.minimising.damped_newton import line_search
from lecturekit.numerics.minimising.objective import Objective
from lecturekit.numerics.tolerances import NEGLIGIBLE


@np.errstate(all="ignore")
def simplex(objective: Objective, path: list[Array]) -> None:
    """Descend from the end of `path`, appending the end of each run that gains."""
    from scipy.optimize import minimize

    rng = np.random.default_rng(0)
    free = np.flatnonzero(objective.box.low < objective.box.high)
    k, idle, nothing = len(free), 0, objective.negligible(path[0]) / 1000
    reaches, upheavals, walled = np.full(k, np.nan), 0, False

    def rise(z: Array, theta: Array, basis: Array, base: Array) -> float:
        nonlocal walled
        value = objective.change(theta + basis @ z, base)
        walled |= value == np.inf and objective.box.holds(theta + basis @ z)
        return value

    for run in range(40 + 10 * k):
        theta, base = path[-1], objective.terms(path[-1])
        before, reaches = reaches, np.array([objective.reach(theta, j) for j in free.tolist()])
        axes = np.eye(len(theta))[:, free] * reaches
        # A simplex can collapse in a ravine. So restart with a new size and bearing, and from one
        # side: that run ends elsewhere in the ravine, which shows the way along it.
        turn = np.linalg.qr(rng.normal(size=(k, k)))[0] * 10.0**-idle
        basis = spanning(objective, theta, axes)[0] @ turn
        corners = np.vstack([np.zeros(k), np.eye(k)])
        aside = (
            z
            for z in rng.normal(size=(20 * bool(idle), k))
            if _finite(objective, theta + basis @ z)
        )
        walled = False
        found = minimize(
            rise,
            np.zeros(k),
            args=(theta, basis, base),
            method="Nelder-Mead",
            options={
                "initial_simplex": corners + next(aside, 0),
                "adaptive": k > 1,
                "xatol": NEGLIGIBLE * 10.0**idle,
                "fatol": np.inf,
                "maxfev": 500 * k,
            },
        )
        move = basis @ found.x * (1 if found.fun < 0 else -1)
        new = line_search(objective, theta, base, move)[0] if move.any() else theta
        if walled or k == 1 or np.isfinite(objective.box).any():
            new = _along_axes(objective, new, axes)
        gain = -objective.change(new, base)
        if gain > 0:
            path.append(new)
        slight = gain <= NEGLIGIBLE * objective.size(base) + 4 * objective.noise(new) + nothing
        idle = idle + 1 if slight else 0
        if idle >= min(2 * k, 5):
            return
        upheavals += not slight and np.abs(np.log10(reaches / before)).max() > 3
        if upheavals > 3:  # the scale of a parameter keeps changing: it is running away
            break
        if walled and run - idle > 1:  # it is creeping along a wall
            break
    raise NotConverged(
        f"Neither Newton's method nor a search without derivatives settled; they reached "
        f"{shown(path[-1])}. Try another start, or bounds.",
        path,
    )


def spanning(objective: Objective, theta: Array, axes: Array) -> tuple[Array, Array]:
    """Combinations of the columns of `axes` that move the terms alike and independently.

    Also returns those that seem not to move them at all, and then `axes` itself comes first.
    The differences are short, so that few kinks fall within them.
    """
    base = objective.terms(theta)
    wanted, k = 0.1 * objective.level(base), axes.shape[1]

    def terms(z: Array) -> Array:  # beside a wall, go by the terms that remain
        values = objective.terms(theta + axes @ z)
        return np.where(np.isfinite(values), values, base)

    with suppress(Irregular, ZeroDivisionError):
        first, weights = np.eye(k) * (1 / wanted), objective.root_counts
        local = frame(terms, np.zeros(k), base, wanted / 2**16, first, weights)
        basis = axes @ local.basis.T * wanted
        return axes if local.flat.any() else basis, basis[:, local.flat]
    return axes, axes[:, :0]


def _finite(objective: Objective, theta: Array) -> bool:
    return bool(np.isfinite(objective.terms(theta)).all())


def _along_axes(objective: Objective, theta: Array, axes: Array) -> Array:
    """Slide along each axis in turn, which reaches a wall that a simplex stalls against."""
    base = objective.terms(theta)
    for axis in axes.T:
        for k in range(60):
            for move in (axis / 2**k, -axis / 2**k):
                trial = objective.box.clip(theta + move)
                if (trial != theta).any() and objective.rise(theta, trial, base) < 0:
                    theta, base = trial, objective.terms(trial)
                    break
    return theta
