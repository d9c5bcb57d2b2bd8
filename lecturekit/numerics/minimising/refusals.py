"""The two commonest reasons for no estimate, each proved term by term in a few calls."""

from collections.abc import Sequence

import numpy as np

from lecturekit.numerics import linalg, wording
from lecturekit.numerics.differences import Irregular, frame, involved, jacobian, mixtures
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
    """The parameters of a ray beyond `path` on which the `terms` only fall, and level off."""
    start, end, base = path[0], path[-1], terms(path[0])
    size, typical = linalg.norm(base), min(np.abs(base).mean(), 1)
    slight = DEAD * max(np.abs(terms(end)).mean(), 1e-8 * typical)
    try:
        first = frame(terms, start, base, 1e-7 * size)
    except Irregular:
        return []
    steps = 1e-5 * size * first.basis
    slopes = np.array([terms(end + step) - terms(end - step) for step in steps]) / size / 2e-5
    slopes[~(np.abs(slopes) < 1e100)] = 0
    values, vectors = np.linalg.eigh(slopes @ slopes.T)
    dead = vectors[:, values < DEAD**2]
    for ray in ((end - start) @ first.inverse @ dead @ dead.T @ first.basis, end - start, end):
        if (box and not box.holds(end + 1e9 * ray)) or not np.isfinite(terms(end + ray)).any():
            continue
        latest, falls = terms(end - 0.75 * ray), [0.0]
        for t in (-0.5, 0, *2.0 ** np.arange(10)):
            now = terms(end + t * ray)
            # A term that has vanished may go on to overflow, or to 0 * log(0).
            now = np.where(np.isfinite(now) | (np.abs(latest) > DEAD * typical), now, latest)
            if not (now - latest).max() < slight * max(t, 1) / 8:
                break
            latest, falls = now, [*falls, (latest - now).max()]
        else:
            if max(falls) > 8 * slight > falls[-1]:
                return involved(ray[:, None], 1 / first.sensitivity.clip(1e-300), names)
    return []


def separated(before: Array, after: Array) -> bool:
    """Whether some terms have vanished, as when a binary regression fits rows perfectly."""
    gone = np.abs(after) <= DEAD * np.minimum(np.abs(before), 1)
    return bool((gone | ~np.isfinite(after)).any() and not (after < -DEAD).any())
