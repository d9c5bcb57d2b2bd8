"""A short cut to a root for a large, smooth sample, where calls of psi are the whole cost.

Broyden (1965) updates need one call a step. The result is checked by a fresh central Jacobian;
at any doubt it is dropped, and the careful search takes over.
"""

from functools import partial

import numpy as np

from lecturekit.numerics.differences import exact, first_steps
from lecturekit.numerics.equations.covariance import influence_root
from lecturekit.numerics.equations.system import Equations
from lecturekit.numerics.inputs import Array
from lecturekit.numerics.minimising import over_pole


def broyden(equations: Equations, start: Array, max_iter: int) -> tuple[list[Array], Array] | None:
    """The path to a verified root and its sandwich covariance, or None. May raise LinAlgError."""
    path, mean = [start], equations.mean(start)
    steps = np.diag(exact(start, first_steps(start) / 4096))
    inverse = steps @ np.linalg.inv(np.transpose([equations.mean(start + h) - mean for h in steps]))
    for _ in range(min(max_iter - 1, 40)):
        move = -inverse @ mean
        path.append(path[-1] + move)
        rows = equations.psi(path[-1])
        before, mean = mean, equations.weights @ rows
        size = np.abs(rows[::64]).mean(axis=0)
        if not np.isfinite(mean).all() or over_pole(
            partial(equations.length, np.diag(1 / size)), *path[-2:]
        ):
            return None
        if (np.abs(mean) <= 1e-7 * size).all():
            return _verified(equations, path, rows, inverse)
        # Broyden's update, with distances measured by their effect on the equations.
        change, toward = mean - before, before / size**2
        inverse += np.outer(move - inverse @ change, toward) / (toward @ change)
    return None


def _verified(
    equations: Equations, path: list[Array], rows: Array, inverse: Array
) -> tuple[list[Array], Array] | None:
    theta = path[-1]

    def difference(h: Array) -> Array:
        return (equations.mean(theta + h) - equations.mean(theta - h)) / 2

    # A sixteenth of a standard error, along directions in which the estimate is uncorrelated.
    spread = influence_root(equations, rows, np.eye(len(theta)))
    steps = exact(theta[:, None], inverse @ spread.T / 16)
    inverse = np.linalg.inv(np.transpose([difference(h) for h in steps.T]))
    z, far = -inverse @ (equations.weights @ rows), inverse @ difference(32 * steps.sum(axis=1))
    if not (np.abs(z).max() < 0.02 and np.abs(far / 32 - 1).max() < 2e-3):
        return None
    root = spread @ inverse.T @ steps.T
    return [*path, theta + steps @ z], root.T @ root
