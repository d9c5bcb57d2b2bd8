"""The two commonest reasons for no estimate, each proved term by term in a few calls."""

from collections.abc import Sequence

import numpy as np

from lecturekit.numerics import linalg, wording
from lecturekit.numerics.differences import (
    Irregular,
    central,
    exact,
    frame,
    involved,
    jacobian,
    mixtures,
)
from lecturekit.numerics.inputs import Array, Box, Function

UNCHANGED = 1e-10  # as a share of the change that the parameters would make one by one
DEAD = 1e-6  # what is left of a term or a slope that has vanished, as a share of its start


def require_no_ridge(f: Function, start: Array, end: Array, names: Sequence[str]) -> None:
    """Raise `NoEstimate` if a line or a curve through `end` leaves all of `f` as it is.

    It must be the model's doing, so `f` must have a flat direction beside `start` too.
    """
    local, base = jacobian(f, end), f(end)
    beside = start + 16 * local.axes * mixtures(len(end))[0]
    if not (local.flat.any() and local.smooth and jacobian(f, beside).flat.any()):
        return
    slopes, steps = local.slopes[:, ~local.flat], local.steps[:, ~local.flat]
    back = steps @ np.linalg.pinv(slopes)

    def level(move: Array) -> bool:
        if np.count_nonzero(move) == 1:  # a plateau or a step would end somewhere
            far = np.sign(move) * (1 + np.abs(end))
            return all((f(end + size * far) == base).all() for size in (0.5, 1e3, 1e9))
        point = end + move
        apart = sum(linalg.norm(f(end + part / 32) - base) * 32 for part in np.diag(move))
        for _ in range(12):  # Gauss-Newton steps back onto the ridge
            if linalg.norm(gap := f(point) - base) < UNCHANGED * apart:
                return bool(np.abs((point - end) / local.axes).max() > 8)
            point = point - back @ gap
        return False

    flat = local.steps[:, local.flat]
    moves = 16 * flat / np.abs(flat / local.axes[:, None]).max(axis=0)
    if all(level(move) and level(-move) for move in moves.T):
        raise wording.not_identified(involved(moves, local.axes, names))


def running_off(
    terms: Function, path: list[Array], names: Sequence[str], box: Box | None = None
) -> list[str]:
    """The parameters of a ray on which no term rises, from either end of `path`, and some fade.

    If there is one, `path` is extended along it. It is what is left of the sum of the terms'
    slopes when more of some are added to shorten it.
    """
    from scipy.optimize import nnls

    start, base = path[0], terms(path[0])
    size, typical = linalg.norm(base), np.abs(base).mean()
    try:
        local = frame(terms, start, base, 1e-7 * size)
        steps = exact(start, 1e-5 * size * local.basis[~local.flat])
        slopes = central(terms, start, base, steps, base)[0] / (2e-5 * size)
        if not slopes.size:
            return []
        # The last row is a small price on the weights, or huge ones would magnify rounding errors.
        priced = np.vstack([slopes, 1e-6 * np.linalg.norm(slopes, axis=0)])
        way = -slopes @ (1 + nnls(priced, np.append(-slopes.sum(axis=1), 0))[0])
    except (Irregular, ValueError, RuntimeError):
        return []
    if not linalg.norm(way) > 1e-3:
        return []
    ray = way @ steps * typical / (1e-5 * size * np.abs(way @ slopes).max())
    if box and not box.holds(path[-1] + 1e9 * ray):
        return []
    for origin in (path[-1], start):
        latest, falls = terms(origin), []
        for t in 3.0 ** np.arange(-1, 14):
            if not np.isfinite(now := terms(origin + t * ray)).any():
                return []
            # A term that has nearly vanished may go on to overflow, or to 0 * log(0).
            now = np.where(
                np.isfinite(now) | (np.abs(latest) > 1e-4 * min(typical, 1)), now, latest
            )
            if not (now - latest).max() <= 1e-8 * t * np.abs(latest).mean() + 1e-14 * min(
                typical, 1
            ):
                return []
            falls.append((latest - now).sum())
            latest = now
    if not abs(falls[-1]) < sum(falls) / 100:
        return []
    path.append(path[-1] + 1000 * ray)
    return involved(ray[:, None], 1 / local.sensitivity.clip(1e-300), names)


def separated(before: Array, after: Array) -> bool:
    """Whether some terms have vanished, as when a binary regression fits rows perfectly."""
    gone = np.abs(after) <= DEAD * np.minimum(np.abs(before), 1)
    return bool((gone | ~np.isfinite(after)).any() and not (after < -DEAD).any())
