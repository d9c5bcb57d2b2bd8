"""Diagnose a search for a root that did not find one."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from lecturekit.errors import NoEstimate, NotConverged, shown
from lecturekit.numerics import wording
from lecturekit.numerics.differences import involved, mixtures
from lecturekit.numerics.equations.system import Equations, linearise
from lecturekit.numerics.inputs import Array
from lecturekit.numerics.minimising import (
    Objective,
    profile,
    require_no_ridge,
    running_off,
    separated,
)


def still_moving(path: list[Array]) -> NotConverged:
    """The error for a search that ran out of iterations."""
    return NotConverged(
        f"max_iter was reached at {shown(path[-1])}. Raise it, or start nearer the answer.", path
    )


def require_finite(equations: Equations, path: list[Array], names: Sequence[str]) -> None:
    """Raise `NoEstimate` if the equations came to hold while Newton's steps did not shrink."""
    weights = equations.by_size(path[0])
    gaps = np.nan_to_num([np.abs(weights @ equations.mean(p)).max() for p in path], nan=np.inf)
    for k in np.flatnonzero(gaps <= np.clip(1e3 * gaps.min(), 1e-12, 1e-4)):
        if k < 6 or gaps[k] > gaps[k - 6] / 10:
            continue
        earlier, last = path[k - 3] - path[k - 6], path[k] - path[k - 3]
        running = (last / earlier > 0.5) & (np.abs(last) > 0.01 * np.abs(path[k] - path[0]))
        if moved := [name for name, runs in zip(names, running, strict=True) if runs]:
            raise _only_in_a_limit(equations, path[: k + 1], moved)


def require_solvable(equations: Equations, path: list[Array], names: Sequence[str]) -> None:
    """Raise `NoEstimate` if the quick search's `path` shows a ridge, or a ray to infinity."""
    start, units = path[0], equations.by_size(path[0])
    if len(path) == 1:
        blend = units @ mixtures(len(units)).T
        require_no_ridge(lambda t: (equations.psi(t) @ blend).ravel(), start, start, names)
    if moved := fading(equations, path, names):
        raise _only_in_a_limit(equations, path, moved)


def fading(equations: Equations, path: list[Array], names: Sequence[str]) -> list[str]:
    """The parameters of a ray on which some rows vanish and none grows; `path` is extended."""
    sizes = partial(_sizes, equations, equations.by_size(path[0]))
    moved = running_off(sizes, path, names)
    return moved if separated(sizes(path[0]), sizes(path[-1])) else []


def _sizes(equations: Equations, units: Array, theta: Array) -> Array:
    return np.abs(equations.psi(theta)) @ units.diagonal()


def _only_in_a_limit(equations: Equations, path: list[Array], moved: list[str]) -> NoEstimate:
    before, after = (_sizes(equations, equations.by_size(path[0]), path[k]) for k in (0, -1))
    return NoEstimate(
        "There is no solution to be found from this start: the equations only tend to 0 as "
        + wording.runs_off(moved, separated(before, after))
    )


def require_identified(equations: Equations, path: list[Array], names: Sequence[str]) -> None:
    """Raise `NoEstimate` if the Jacobian is singular at both ends of `path`, and beside them."""
    for theta in (path[0], path[-1]):
        local = linearise(equations, theta)
        beside = linearise(equations, theta + local.axes * np.sqrt(np.arange(len(theta)) + 500))
        if not (local.null.size and beside.null.size and local.smooth):
            return
    raise wording.not_identified(involved(local.null, local.axes, names))


def drifts(objective: Objective, start: Array, end: Array, j: int, max_iter: int) -> bool:
    """Whether the squares only level off as parameter `j` goes on from `end`, the rest refitted."""
    point, gaps = end, [objective.terms(end)[0]]
    if not (abs(end[j]) > 2 * abs(start[j]) and gaps[0] < objective.terms(start)[0]):
        return False
    for _ in range(6):
        further = np.where(np.arange(len(end)) == j, 4 * point, point)
        try:
            found = profile(objective, j, [further], max_iter)
        except NotConverged:
            return False
        if found is None or not objective.terms(found)[0] < 1.001 * gaps[-1]:
            return False
        point = found
        gaps.append(objective.terms(point)[0])
    return bool(gaps[-1] > max(0.99 * gaps[-2], 1e-10))
