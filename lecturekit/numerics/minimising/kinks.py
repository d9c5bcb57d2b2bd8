"""Find kinks beside a smooth minimum. They add curvature that its Hessian misses."""

import numpy as np

from lecturekit.numerics import linalg
from lecturekit.numerics.inputs import Array
from lecturekit.numerics.minimising.objective import Objective
from lecturekit.numerics.minimising.quadratic import Quadratic

NOTE = (
    "The function has kinks near the estimate that its Hessian misses, so there is no standard "
    "error."
)
FEW = 2000  # observations, up to which kinks are sought one by one


def nearby(objective: Objective, local: Quadratic) -> bool:
    """Whether there are kinks within the range over which the estimate varies."""
    n, k = objective.counts.sum(), len(local.gradient)
    se = np.sqrt(np.diag(linalg.sandwich(local.hessian, local.scores, objective.counts)))
    if n >= 50 * k and _in_bulk(objective, local, np.maximum(se, local.steps)):
        return True
    # Unlike shares of the axes, so that no kink runs along the line by symmetry.
    z = se / np.sqrt(np.arange(1, k + 1) + 0.5)
    return bool(2 < n <= max(FEW, 50 * k) and _on_line(objective, local, 3 * z))


def _in_bulk(objective: Objective, local: Quadratic, distances: Array) -> bool:
    """Whether many kinks add up to curvature.

    A smooth function departs from its parabola four times as much at twice the distance; kinks
    add the same share at both.
    """
    theta, base = local.theta, objective.terms(local.theta)
    for j, h in enumerate(distances):
        near, far = (
            sum(objective.change(theta + s * t * local.basis[:, j], base) for s in (1, -1))
            / (t**2 * local.hessian[j, j])
            - 1
            for t in (h, 2 * h)
        )
        if abs(near) > 0.15 and 0.5 < far / near < 1.6:
            return True
    return False


def _on_line(objective: Objective, local: Quadratic, z: Array) -> bool:
    """Whether the slope of some term jumps within `z` either side of the minimum.

    Close in on the largest fourth difference, taken over the spacing. That of a smooth term
    shrinks, that of a pole grows, and only that of a kink stays.
    """
    counts, move = objective.counts, local.basis @ z
    slope = np.sqrt(counts @ (local.scores @ z) ** 2 / counts.sum())
    ends, sizes = (-1.0, 1.0), []
    for _ in range(7):
        t = np.linspace(*ends, 17)
        terms = np.array([objective.terms(local.theta + share * move) for share in t])
        jumps = np.nan_to_num(np.abs(np.diff(terms, 4, axis=0)), posinf=0).max(axis=1)
        i = np.argmax(jumps)
        ends = t[i], t[i + 4]
        sizes.append(jumps[i] / (t[1] - t[0]))
        if not sizes[-1] > 0.02 * slope:
            return False
    return bool(0.2 < sizes[-1] / sizes[-5] < 5 and np.isfinite(terms).all())
