"""Minimise a sum of squares: a trust region to get near, then Gauss-Newton for the last digits."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from lecturekit.errors import EstimationError, NotConverged
from lecturekit.numerics import linalg
from lecturekit.numerics.differences import jacobian
from lecturekit.numerics.inputs import Array, Function, checks
from lecturekit.numerics.minimising import Objective, expand, minimise, newton


@dataclass(frozen=True, eq=False)
class Tangent:
    """The linear model that touches a curve at a point. Its design times `root` is `q`."""

    q: Array
    root: Array
    move: Array  # the Gauss-Newton step
    length: float  # of the change that it makes in the fitted values
    size: float  # the length of the residuals
    settled: bool  # the step is too short to matter
    exact: bool  # the residuals are no more than rounding error


@np.errstate(all="ignore")
def fit_curve(
    g: Function, y: Array, counts: Array, start: Array, names: Sequence[str], max_iter: int
) -> tuple[Array, Tangent | None]:
    """The path to a verified minimum of ``counts @ (y - g(beta)) ** 2``, and the tangent there.

    There is no tangent at a kink or an edge of `g`. Raises as `minimise` does.
    """
    checks.positive_integer(max_iter, "max_iter")
    unit = linalg.lengths((y - g(start))[:, None])  # keeps the squares from overflowing
    box = checks.bounds(None, start, names)
    squares = Objective(lambda beta: ((y - g(beta)) / unit) ** 2, counts, box)

    path = _trust_region(g, y, counts, start, max_iter)
    if (np.sign(path[-1]) * start <= 0).any():
        # A change of sign may be a leap over a pole, as of k in x / (k + x), to a poor minimum.
        with suppress(EstimationError):
            other, base = [start], squares.terms(path[-1])
            regular = newton(squares, other, min(max_iter, 100))[1]
            if regular and squares.change(other[-1], base) < -1e-3 * squares.size(base):
                path = other
    tangent = _polish(g, y, counts, path)
    if tangent and tangent.settled:
        local = expand(squares, path[-1])
        if tangent.exact or (np.linalg.eigvalsh(local.hessian) > -local.resolution).all():
            return np.array(path), tangent

    # A saddle, a plateau, a kink or large residuals: the general search mends it, or says why not.
    try:
        best = minimise(squares, path[-1], names, min(max_iter, 200))
    except EstimationError:
        path, best = [start], minimise(squares, start, names, min(max_iter, 500))
    path += list(best.path[1:])
    if len(path) > max_iter + 1:
        raise NotConverged(f"The search needs more than {max_iter} steps; raise max_iter.", path)
    tangent = _polish(g, y, counts, path)
    # If the residuals are not at right angles to the tangent, it is the slope of g that is 0.
    sound = tangent and (tangent.settled or (best.local and tangent.length < 1e-3 * tangent.size))
    return np.array(path), tangent if sound else None


def _trust_region(g: Function, y: Array, counts: Array, start: Array, limit: int) -> list[Array]:
    """The iterates of SciPy's trust-region method, in units of the start."""
    from scipy.optimize import least_squares

    w = np.sqrt(counts)
    path: list[Array] = []
    first = jacobian(g, start, counts, whiten=False)
    unit, axes = linalg.lengths((w * (y - g(start)))[:, None]), first.axes
    # A start of 0 has no size: use the move that would change g by as much as the residuals.
    reach = unit * axes / linalg.lengths(w[:, None] * np.nan_to_num(first.slopes))
    scale = np.where(start != 0, np.abs(start), np.where(first.flat, 1.0, reach))
    origin = start - scale  # SciPy's first radius is the length of its start

    def residuals(z: Array) -> Array:
        values = w * (g(origin + scale * z) - y) / unit
        return np.clip(np.nan_to_num(values, nan=1e50), -1e50, 1e50)

    def slopes(z: Array) -> Array:
        nonlocal axes
        path.append(origin + scale * z if path else start)
        local = jacobian(g, path[-1], counts, guess=axes, whiten=False)
        axes = local.axes
        lengths = np.diag(local.steps)
        return np.nan_to_num(w[:, None] / unit * local.slopes * scale / lengths, posinf=0, neginf=0)

    options = {"ftol": 1e-9, "xtol": 1e-14, "gtol": 1e-15, "max_nfev": limit}
    least_squares(residuals, np.ones(len(start)), slopes, method="trf", **options)
    return path


def _polish(g: Function, y: Array, counts: Array, path: list[Array]) -> Tangent | None:
    """Add Gauss-Newton steps while they shrink: the sum of squares goes flat long before."""
    here = _tangent(g, y, counts, path[-1])
    for _ in range(100):
        if here is None:
            break
        beta = path[-1] + here.move
        there = _tangent(g, y, counts, beta)
        if there is None or not there.length < here.length:
            break
        if there.size > 1.001 * here.size and not here.settled:  # it has left the valley
            break
        path.append(beta)
        here = there
    return here


def _tangent(g: Function, y: Array, counts: Array, beta: Array) -> Tangent | None:
    w, fitted = np.sqrt(counts), g(beta)
    local = jacobian(g, beta, counts)
    if not local.smooth or local.flat.any():
        return None
    try:
        q, root = linalg.factor(w[:, None] * local.slopes, [""] * len(beta))
    except EstimationError:
        return None
    residuals = w * (y - fitted)
    explained = q.T @ residuals
    noise = w * (linalg.rounding(local.plain(), beta) + linalg.EPS * np.abs(fitted))
    length, size, floor = map(linalg.length, (explained, residuals, noise))
    z = root @ explained
    return Tangent(
        q=q / w[:, None],
        root=local.steps @ root,
        move=local.steps @ z,
        length=length,
        size=size,
        settled=length <= 1e-8 * size + 4 * floor and bool(np.abs(z).max() < 1e-2),
        exact=size <= floor,
    )
