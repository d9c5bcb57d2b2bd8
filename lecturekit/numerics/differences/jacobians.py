"""The Jacobian of an array-valued function, along directions that keep it well conditioned."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from lecturekit.numerics.differences.derivatives import (
    TRUSTED,
    along,
    axis_steps,
    first_steps,
    stretch,
    whitened,
)
from lecturekit.numerics.inputs import Array, Function

FLAT = 1e-9  # what is left of the parameters' effects along a flat direction


@dataclass(frozen=True, eq=False)
class Jacobian:
    """First derivatives of an array-valued function.

    Attributes
    ----------
    steps : ndarray, shape (d, d)
        The directions, one a column. A solution z in these coordinates is ``steps @ z``.
    slopes : ndarray, shape ``f(theta).shape + (d,)``
        The derivatives along them.
    errors : ndarray, shape (d,)
        Their relative errors. Above `TRUSTED` there is a kink, a jump, a wall or only noise.
    flat : ndarray of bool, shape (d,)
        The directions in which `f` does not change; `involved` names their parameters.
    axes : ndarray, shape (d,)
        The steps along the axes: pass them as `guess` at a nearby point.
    """

    steps: Array
    slopes: Array
    errors: Array
    flat: NDArray[np.bool_]
    axes: Array

    @property
    def smooth(self) -> bool:
        """Whether two step sizes agree on every derivative that is not flat."""
        return bool(((self.errors < TRUSTED) | self.flat).all())

    def plain(self) -> Array:
        """The derivatives with respect to theta itself. Whitened, prefer `slopes` and `steps`."""
        return self.slopes @ np.linalg.pinv(self.steps / self.axes[:, None], rcond=0) / self.axes


@np.errstate(all="ignore")
def jacobian(
    f: Function,
    theta: Array,
    counts: Array | None = None,
    *,
    guess: Array | None = None,
    whiten: bool = True,
) -> Jacobian:
    """Differentiate `f`, which returns shape (m,), or (m, r) with columns in any units.

    `counts` weights the m rows. If `whiten` is true, the directions are chosen to make the
    slopes nearly orthogonal, which keeps their accuracy when parameters are highly correlated.
    It costs six calls of `f` per parameter, given a good `guess`, and as many again to whiten.
    """
    base = f(theta)
    rows = np.ones(len(base)) if counts is None else counts
    units = np.ones(())
    if base.ndim == 2:
        units = rows @ np.abs(base)
        rows, units = rows[:, None], np.where(units > 0, units, 1.0)
    guess = first_steps(theta) if guess is None else guess
    lines = [along(f, theta, base, v, rows / units) for v in np.diag(guess)]
    axes = axis_steps(lines, guess)
    axis_slopes = np.array([line.slope_size * (line.error(1) <= 0.1) for line in lines])
    for _ in range(4 * whiten):
        live = [j for j, line in enumerate(lines) if not line.flat and line.slope_size > 0]
        root = np.array([(np.sqrt(rows) * lines[j].slope / units).ravel() for j in live]).T
        directions = whitened(root, [lines[j].step for j in live])
        if directions is None:
            break
        for j, v in zip(live[1:], directions.T[1:], strict=True):
            line = along(f, theta, base, v, rows / units, limit=stretch(v, axes))
            # What the slope would be if the parameters' effects did not cancel.
            uncancelled = np.abs(line.step) / axes @ axis_slopes
            lines[j] = replace(line, flat=line.flat or line.slope_size < FLAT * uncancelled)
    return Jacobian(
        steps=np.column_stack([line.step for line in lines]),
        slopes=np.stack([line.slope for line in lines], axis=-1),
        errors=np.array([line.error(1) for line in lines]),
        flat=np.array([line.flat for line in lines]),
        axes=axes,
    )
