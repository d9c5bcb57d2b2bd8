"""Diagnose a search that did not end at a strict, smooth, interior minimum.

Derivatives cannot be trusted there, so each verdict rests on values of the objective alone.
"""

from collections.abc import Sequence

import numpy as np

from lecturekit.errors import NoEstimate, NotConverged, shown
from lecturekit.numerics.differences import involved
from lecturekit.numerics.inputs import Array
from lecturekit.numerics.minimising.descent import profile
from lecturekit.numerics.minimising.nelder_mead import frame
from lecturekit.numerics.minimising.objective import Objective, grown
from lecturekit.numerics.minimising.quadratic import Quadratic
from lecturekit.numerics.wording import agreeing, irregular, listed, not_identified, on_boundary

RUNNING = (
    "off. Separation in a binary regression does this, and so does a model that fits best in a "
    "limit. Simplify the model, give bounds, or centre any data that lie far from 0."
)


def at_wall(objective: Objective, path: list[Array], names: Sequence[str]) -> bool:
    """Whether the search ended against an infinite objective. Against NaN, raise `NoEstimate`."""
    theta, infinite, undefined = path[-1], False, []
    for j, axis in enumerate(np.eye(len(theta))):
        reach, digits = objective.reach(theta, j), 4 * np.spacing(abs(theta[j]))
        for share in (1e-9, -1e-9, 1e-3, -1e-3):  # rounding blurs the edge of a NaN
            point = theta + np.copysign(abs(share) * reach + digits, share) * axis
            value = objective.counts @ objective.terms(point) if objective.box.holds(point) else 0
            infinite |= value == np.inf and abs(share) < 1e-3
            if not value > -np.inf and names[j] not in undefined:
                undefined.append(names[j])
    if undefined:
        require_bounded(objective, path, names)
        raise _runs_off(
            objective,
            undefined,
            f"{agreeing('approach', undefined)} values at which the function is not finite. "
            "Separation in a binary regression does this. If that edge belongs to the model, give "
            "bounds.",
        )
    return bool(infinite)


def require_bounded(objective: Objective, path: list[Array], names: Sequence[str]) -> None:
    """Raise `NoEstimate` at a pole, where equal ratios of distance cost equal amounts."""
    theta, base = path[-1], objective.terms(path[-1])
    back = path[0] - theta
    back = np.sign(back) * np.maximum(2.0**-50 * np.abs(back), 2 * np.spacing(np.abs(theta)))
    for move in [*np.diag(back), back]:
        costs = np.diff([objective.change(theta + 64**k * move, base) for k in range(4)])
        if 1e-12 * objective.size(base) < costs.min() and costs.max() < 2 * costs.min():
            poles = [name for name, moves in zip(names, move, strict=True) if moves]
            limit = ", ".join(f"{round(value, 12) + 0.0:.6g}" for value in theta[move != 0])
            raise _runs_off(
                objective,
                poles,
                f"{agreeing('approach', poles)} {limit}, without limit. This happens when a "
                "density collapses onto observations that it fits exactly.",
            )


def explore(
    objective: Objective,
    path: list[Array],
    local: Quadratic,
    regular: bool,
    names: Sequence[str],
    *,
    wall: bool,
    last: bool,
) -> Array | None:
    """Move each doubtful parameter far off, refit the rest, and see that the fit gets worse.

    Returns a lower point if it meets one, unless this is the `last` try. Raises `NoEstimate` if
    some move costs nothing.
    """
    theta, base, box = path[-1], objective.terms(path[-1]), objective.box
    travel = theta - path[0]
    if objective.size(base) > 1e300:  # only overflow has stopped the search
        raise _runs_off(objective, involved(travel[:, None], np.ones(len(theta)), names))
    slack = 1e-11 * objective.size(base) + 10 * objective.noise(theta)
    slack += objective.negligible(path[0]) if local.rough else 0
    # At an exact fit any move is felt, so the start must say how far is far.
    exact = local.rough and objective.size(base) <= objective.negligible(path[0])
    places = [theta, path[0]] if exact else [theta]
    reaches = np.max([[objective.reach(at, j) for j in range(len(theta))] for at in places], axis=0)
    # A kinked objective may be level over a short stretch, as at the median of an even sample.
    distances = (np.abs(theta) + reaches) * (8 if local.kinked else 0.25)
    flat = local.flat
    if objective.endless(path) and not local.flat.size:
        raise _runs_off(objective, involved(travel[:, None], reaches, names))
    halvings = 16 if wall else 12 + int(np.log2(np.clip(distances / reaches, 1, 1e18).max()))

    def worse(ray: Array) -> bool:
        # Overflow is no evidence: come back until the objective is finite, or it is a wall.
        rises = (objective.change(theta + ray / 2**k, base) for k in range(halvings))
        return next(filter(np.isfinite, rises), np.inf) > slack

    if local.kinked:
        basis, flat = frame(objective, theta, np.diag(reaches))
        rays = [travel / max(np.abs(travel / distances).max(), 1e-300), *np.diag(distances)]
        rays += list(64 * basis.T)
        if not flat.size and all(worse(ray) and worse(-ray) for ray in rays if ray.any()):
            return None  # a plain kink, where refitting would be slow and tell nothing
        if flat.size:  # Far out along a ridge, large parameters cancel, and leave their last digit.
            digits = np.diag(np.spacing(np.abs(theta) + distances))
            costs = [objective.size(objective.terms(theta + digit) - base) for digit in digits]
            slack += max(filter(np.isfinite, costs), default=0.0)

    def refit(j: int, move: float) -> tuple[float, Array]:
        for k in range(halvings):
            point = theta.copy()
            point[j] = np.clip(theta[j] + move / 2**k, box.low[j], box.high[j])
            shift = point[j] - theta[j]
            if abs(shift) < min(abs(move) / 2**k, box.high[j] - box.low[j]) / 2:
                break  # the bound is too near for a rise to show
            starts = [point, *(theta + ray * shift / ray[j] for ray in (travel, *flat.T) if ray[j])]
            if not (starts := [p for p in starts if not objective.parted(theta, p)]):
                continue
            rise, point = min(((objective.change(p, base), p) for p in starts), key=lambda x: x[0])
            if rise <= slack:
                return rise, point
            try:
                found = profile(objective, j, starts, 100)
            except NotConverged as error:
                found = error.path[-1]
            if found is None:
                continue
            # Where the refit meets a bound, a ridge may have been cut short: try nearer.
            rise, cut = objective.change(found, base), box.touches(found) & ~box.touches(theta)
            if rise <= slack or not cut.any() or (k >= 3 and abs(shift) < distances[j]):
                return rise, found
        return np.inf, theta

    level = []
    for j in np.flatnonzero(box.touches(theta) | (not regular)).tolist():
        ahead = np.copysign(distances[j], travel[j])
        far = abs(travel[j]) > distances[j] / 32 and (not local.kinked or worse(-travel))
        onward, back = refit(j, ahead), refit(j, -travel[j] if far else -ahead)
        rise, point = min(onward, back, key=lambda pair: pair[0])
        moved = involved((point - theta)[:, None], reaches, names)
        if rise < -slack and not last:
            return point
        if rise < -slack and abs(point[j] - theta[j]) < distances[j] / 2:
            raise NotConverged(
                f"The search keeps stalling near {shown(theta)}, where the function is not "
                "smooth. Try another start, or parameters whose limits bounds can express.",
                path,
            )
        if onward[0] <= slack < back[0] and travel[j]:
            raise _runs_off(objective, moved)
        cramped = not box.low[j] <= theta[j] + ahead / 2 <= box.high[j]  # no room to look onward
        cramped &= not box.touches(theta)[j]
        if rise <= slack and (onward[0] <= slack or cramped or not (local.kinked and far)):
            level += moved
    level = level or involved(local.flat, local.axes, names)
    if level:
        require_quiet(objective, path, names)
        if set(level) <= set(gone := _gone(path, names)) and len(gone) == 1:
            raise _runs_off(objective, gone)
        raise not_identified([name for name in names if name in level])
    return None


def require_quiet(objective: Objective, path: list[Array], names: Sequence[str]) -> None:
    """Raise if the search has only found a dip in the rounding error."""
    theta = path[-1]
    tolerance = 1e-8 * objective.size(objective.terms(theta)) + objective.negligible(path[0])
    if objective.noise(theta) <= tolerance:
        return
    if gone := _gone(path, names):
        raise _runs_off(objective, gone)
    raise NotConverged(
        f"Rounding error swamps the function near {shown(theta)}. Centre any data that lie far "
        "from 0, or write the function so that it does not subtract large numbers.",
        path,
    )


def irregularity(
    objective: Objective, theta: Array, local: Quadratic, wall: bool, names: Sequence[str]
) -> str:
    """Why a minimum has no standard errors."""
    held = [name for name, on in zip(names, objective.box.touches(theta), strict=True) if on]
    if held:
        return on_boundary(held)
    if wall:
        return irregular("The estimate lies where the support, which moves with it, meets the data")
    if local.kinked:
        return (
            "The function has no second derivative at the estimate, so there is no standard "
            "error, and nearby values may fit as well. If it should be smooth, centre the data."
        )
    return irregular("The Hessian is singular at the estimate")


def _gone(path: list[Array], names: Sequence[str]) -> list[str]:
    """The parameters that have grown a millionfold."""
    return [name for name, gone in zip(names, grown(path), strict=True) if gone]


def _runs_off(objective: Objective, names: Sequence[str], how: str = "") -> NoEstimate:
    """The error for a fit that improves without end; by default, towards infinity."""
    how = how or f"{agreeing('run', names)} {RUNNING}"
    return NoEstimate(
        f"There is no {'maximum' if objective.sign < 0 else 'minimum'} to be found from this "
        f"start: the fit keeps improving as {listed(names)} {how}"
    )
