"""Find a verified root of as many equations as parameters, or say why there is none."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

import numpy as np

from lecturekit.errors import NoEstimate, NotConverged, shown
from lecturekit.numerics.equations.broyden import broyden
from lecturekit.numerics.equations.covariance import sandwich
from lecturekit.numerics.equations.diagnosis import (
    drifts,
    require_finite,
    require_identified,
    still_moving,
)
from lecturekit.numerics.equations.system import Equations, Linear, linearise, newton, squares
from lecturekit.numerics.inputs import Array, checks
from lecturekit.numerics.minimising import descend

LARGE = 5000  # rows
PATIENCE = 100  # Newton steps, before another way is tried


@np.errstate(all="ignore")
def solve(
    equations: Equations, start: Array, names: Sequence[str], max_iter: int
) -> tuple[list[Array], Array, tuple[str, ...]]:
    """The path to a root, its sandwich covariance, and notes on that."""
    checks.positive_integer(max_iter, "max_iter")
    if len(equations.counts) >= LARGE:
        with suppress(np.linalg.LinAlgError):
            if found := broyden(equations, start, max_iter):
                return *found, ()

    path, local = _search(equations, start, names, max_iter)
    return path, *sandwich(equations, on_side_of_start(equations, local, path), path)


def _search(
    equations: Equations, start: Array, names: Sequence[str], max_iter: int
) -> tuple[list[Array], Linear]:
    """Try damped Newton steps, then slower ways in turn."""
    path, steps = [start], min(max_iter, PATIENCE)
    if local := newton(equations, path, steps):
        return path, local
    if len(path) > max_iter:
        raise still_moving(path)
    if len(start) == 1:
        root = _change_of_sign(lambda t: equations.mean(np.array([t]))[0], start[0])
        if root is not None:
            return [*path, np.array([root])], linearise(equations, np.array([root]))
    first = path.copy()
    # A search that ran out of steps at a steady pace may be on its way to a distant root.
    moves = np.diff(path[-3:], axis=0)
    if len(path) <= steps or not np.allclose(moves[0], moves[-1], 0.1, 0):
        require_finite(equations, first, names)

    # Steps in log |theta| span many orders of size, and never cross a pole at 0.
    def grown(u: Array) -> Array:
        return np.where(start == 0, u, start * np.exp(u))

    logs = [np.zeros(len(start))]
    if newton(replace(equations, psi=lambda u: equations.psi(grown(u))), logs, steps):
        trial = [grown(u) for u in logs]
        if local := newton(equations, trial, steps):
            return trial, local
    # Full steps cross the curved valleys along which damped ones crawl.
    if local := newton(equations, trial := [start], steps, damped=False):
        return trial, local
    closest = False
    for point in (path[-1], start):
        objective, trial = squares(equations, equations.by_size(point), len(start)), [point]
        with suppress(NotConverged):
            closest = descend(objective, trial, steps)[1]
        path += trial
        if local := newton(equations, path, steps):
            return path, local

    require_finite(equations, first, names)
    require_identified(equations, path, names)
    if closest:
        raise NoEstimate(
            "There is no root to be found from this start: the equations come no nearer to 0 than "
            f"{shown(equations.mean(path[-1]))}. The model may be unable to fit these data."
        )
    for j, name in enumerate(names):
        if drifts(objective, start, trial[-1], j, PATIENCE):
            raise NoEstimate(
                "There is no root to be found from this start: the equations come nearest to 0 as "
                f"{name} runs off, and never reach it. The model may be unable to fit these data."
            )
    raise NotConverged(
        f"No root was found; the search ended at {shown(path[-1])}. The equations may have "
        "none, or may jump. Try another start, or centre any data that lie far from 0.",
        path,
    )


def on_side_of_start(equations: Equations, local: Linear, path: list[Array]) -> Linear:
    """Give its starting sign to a parameter whose sign makes no difference, such as an sd."""
    for j in np.flatnonzero(path[0] * path[-1] < 0):
        flip = np.where(np.arange(len(path[0])) == j, -1.0, 1.0)
        if np.allclose(equations.psi(flip * path[-1]), equations.psi(path[-1]), 1e-13, 0):
            path.append(flip * path[-1])
            local = replace(local, theta=flip * local.theta, steps=flip[:, None] * local.steps)
    return local


def _change_of_sign(f: Callable[[float], float], start: float) -> float | None:
    """A point near `start` where `f` changes sign, not through a pole; mid-way if it rests at 0."""

    def edge(inside: float, outside: float) -> float:
        sign = np.sign(f(inside))
        while inside != (middle := (inside + outside) / 2) != outside:
            inside, outside = (middle, outside) if np.sign(f(middle)) == sign else (inside, middle)
        return inside

    values, poles = {start: f(start)}, set()
    for k in range(-20, 120):
        for point in start + np.array([1, -1]) * (abs(start) or 1) * 2.0**k:
            values[point] = f(point)
        signed = sorted(t for t, value in values.items() if value != 0 and np.isfinite(value))
        for a, b in pairwise(signed):
            if (values[a] > 0) != (values[b] > 0) and (a, b) not in poles:
                low, high = edge(a, b), edge(b, a)
                bounded = abs(f(low) - f(high)) <= 1e3 * abs(values[a] - values[b])
                if bounded and np.isfinite(f((low + high) / 2)):
                    return (low + high) / 2
                poles.add((a, b))
    return None
