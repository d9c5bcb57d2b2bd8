"""Watch an unguarded Newton iteration: can it go on, has it settled, and is that a maximum?"""

from collections.abc import Sequence

import numpy as np

from lecturekit.errors import NotConverged, shown
from lecturekit.numerics import wording
from lecturekit.numerics.differences import central, exact, involved, probe
from lecturekit.numerics.inputs import Array, Function
from lecturekit.numerics.tolerances import DEPENDENT

STEP = 1e-3  # standard errors, over which the Hessian is checked against the score
ADVICE = "Try a start nearer the maximum, or mle, which guards its steps."
STILL = 1e-8  # standard errors: a step that is shorter has settled
STALLED = 1e-5  # and so has this, if rounding keeps it from shrinking


@np.errstate(all="ignore")
def require_step(score: Array, hessian: Array, path: list[Array], names: Sequence[str]) -> None:
    """Raise unless the Newton step from the end of `path` exists."""
    if not (np.isfinite(score).all() and np.isfinite(hessian).all()):
        raise NotConverged(
            f"The score or the Hessian is not finite at {shown(path[-1])}. {ADVICE}", path
        )
    scale = np.sqrt(np.abs(np.diag(hessian)))
    scale[scale == 0] = 1
    _, singular, directions = np.linalg.svd(hessian / scale / scale[:, None])
    null = directions[singular < DEPENDENT]
    if not len(null):
        return
    level = np.abs(null @ (score / scale)).max() <= 1e-9 * (1 + np.abs(score / scale).max())
    if level and len(path) == 1:
        raise wording.not_identified(involved(null.T, np.ones(len(scale)), names))
    raise NotConverged(
        f"The Hessian is singular at {shown(path[-1])}, so there is no next step; there may be "
        f"no maximum. {ADVICE}",
        path,
    )


@np.errstate(all="ignore")
def settled(path: list[Array], hessians: list[Array]) -> bool:
    """Whether the last step was negligible, given the Hessians before and after it.

    With no maximum the steps can be tiny in standard errors, but the Hessian keeps changing.
    """
    before, after = hessians
    change = np.linalg.solve(before, after - before)
    if not np.isfinite(change).all() or np.abs(np.linalg.eigvals(change)).max() > 0.01:
        return False
    steps = np.diff(path[-3:], axis=0)
    steps[np.abs(steps) <= 2 * np.spacing(np.abs(path[-1]))] = 0
    lengths = np.sqrt(np.abs(np.sum(steps @ after * steps, axis=1)))  # in standard errors
    at_rounding = len(lengths) == 2 and lengths[0] <= lengths[1] < STALLED
    return bool(lengths[-1] < STILL or at_rounding)


def covariance(score: Function, hessian: Array, path: list[Array]) -> Array:
    """Minus the inverse Hessian, if the limit is a maximum and the Hessian is the score's."""
    theta = path[-1]
    try:
        root = np.linalg.inv(np.linalg.cholesky(-hessian)).T
    except np.linalg.LinAlgError:
        raise NotConverged(
            f"The iterates settled at {shown(theta)}, a minimum or a saddle. {ADVICE}", path
        ) from None
    with np.errstate(all="ignore"):

        def whitened(point: Array) -> Array:
            return root.T @ score(point)

        base, steps = whitened(theta), exact(theta, root.T * STEP)
        spans = central(whitened, theta, base, steps, base)[0]
        gaps = np.abs(spans / 2 - steps @ hessian.T @ root).sum(axis=1)
        if gaps.max() > STEP / 100 and probe(whitened, theta, base, steps, spans)[0] < STEP / 1000:
            raise ValueError(
                f"hessian is not the derivative of score at {shown(theta)}, so the standard "
                f"errors would be wrong. Check its column {np.argmax(gaps > STEP / 100)}."
            )
    return root @ root.T
