"""The covariance of a functional, from its response to tilting the masses of the observations.

Tilting by ``1 + t u`` moves it at the rate E(IF u), where IF is the influence function. Over an
orthonormal set of directions u, the squares of these rates add up to E(IF²).
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from lecturekit.numerics import linalg
from lecturekit.numerics.differences import along
from lecturekit.numerics.inputs import Array, Function

NO_INFLUENCE = (
    "There is no standard error where the estimate moves in jumps, as a quantile does, or not at "
    "all to first order, as on a boundary. If it should be smooth, centre the data."
)


@np.errstate(all="ignore")
def covariance(f: Function, counts: Array, span: Sequence[Array] | None = None) -> linalg.Errors:
    """The covariance of the vector ``f(counts)``, and a note if any of it is NaN.

    `f` must not depend on the total of the masses. If the influence function is a combination
    of the vectors in `span`, a few tilts do the work of one per observation. That is tested.
    """
    base, seen, rng = f(counts), counts > 0, np.random.default_rng(0)
    root = np.sqrt(counts)

    def tilted(u: Array) -> Array:  # a `u` of length 1 is a move of one standard error
        mass = counts + root * u - counts * (root @ u) / counts.sum()
        return f(mass) if (mass >= 0).all() else np.full(len(base), np.nan)

    rates = None
    if span is not None and len(span) + 3 < len(counts):
        columns = np.column_stack([root, *(root * (v - counts @ v / counts.sum()) for v in span)])
        basis = np.linalg.qr(columns / linalg.lengths(columns))[0]
        rates, errors = _rates(tilted, base, basis.T[1:])
        rest = rng.normal(size=(len(counts), 2))
        rest -= basis @ (basis.T @ rest)
        missed, doubt = _rates(tilted, base, (rest / np.linalg.norm(rest, axis=0)).T)
        slight = 1e-5 * np.linalg.norm(rates, axis=0) / np.sqrt(len(counts))
        if (np.abs(missed) > slight + 100 * doubt).any():
            rates = None
    if rates is None:
        rows = np.arange(len(counts))
        rates, errors = _rates(tilted, base, (1.0 * (rows == i) for i in rows[seen]))

    se = np.linalg.norm(rates, axis=0)
    chance = rng.normal(size=(4, len(counts))) / np.where(seen, root, np.inf)
    jumps = np.mean([_jumps(f, counts, u) for u in chance], axis=0)
    lost = ~(se > 100 * np.linalg.norm(errors, axis=0)) | (jumps > 0.1 * se)
    lost |= np.abs(f(counts + 1e-6 * ~seen) - base) > 1e-4 * se  # no slope at an empty cell
    return linalg.blanked(rates.T @ rates, lost), (NO_INFLUENCE,) * bool(lost.any())


def _rates(tilted: Function, base: Array, directions: Iterable[Array]) -> tuple[Array, Array]:
    """The derivative of each part of the functional, one row per direction, and its error."""
    found = []
    for u in directions:
        values: dict[float, Array] = {}
        for i in range(len(base)):  # each part has its own units, so its own steps

            def part(t: Array, i: int = i, u: Array = u, values: Any = values) -> Array:
                if t[0] not in values:
                    values[t[0]] = tilted(t[0] * u)
                return np.asarray(values[t[0]][[i]])

            zero, one = np.zeros(1), np.ones(1)
            line = along(part, zero, base[[i]], one / 256, one, limit=64)
            found.append([line.slope[0], line.slope_error + line.curve_error] / line.step)
    table = np.reshape(found, (-1, len(base), 2))
    return table[..., 0], table[..., 1]


def _jumps(f: Function, counts: Array, u: Array) -> Array:
    """How much of the change over a tilt as large as chance makes is not explained by slopes.

    The share of a sample below its mean has such jumps: its slopes miss the density there.
    """
    grid, h = np.linspace(-1, 1, 10), 2.0**-10
    values, ahead = (np.array([f(counts * np.exp(t * u)) for t in ts]) for ts in (grid, grid + h))
    changes = (ahead - values) * (grid[1] - grid[0]) / h
    low, high = np.sort([changes[:-1], changes[1:]], axis=0)
    actual = np.diff(values, axis=0)
    return np.asarray(np.nansum(np.abs(actual - np.clip(actual, low, high)), axis=0))
