"""The delta method: the covariance of a function of an estimate."""

import numpy as np

from lecturekit.numerics import linalg
from lecturekit.numerics.differences import along, first_steps
from lecturekit.numerics.inputs import Array, Function

NO_SLOPE = (
    "The delta method gives no standard error where f has no derivative, or where its variance "
    "to first order is zero or lost in rounding."
)


@np.errstate(all="ignore")
def delta_method(f: Function, theta: Array, cov: Array) -> linalg.Errors:
    """The covariance of the vector ``f(theta)``, and a note if this makes any of it NaN."""
    base, se = f(theta), np.sqrt(np.diag(cov))
    known = np.nan_to_num(cov, nan=0.0)
    spans = np.where(se > 0, np.maximum(se, 1e-6 * abs(theta)), first_steps(theta))
    slopes, errors = np.zeros((2, len(base), len(theta)))
    for i, j in np.ndindex(slopes.shape):  # each part of f has its own units, so its own steps
        line = along(
            lambda point, i=i: f(point)[[i]],  # type: ignore[misc]
            theta,
            base[[i]],
            np.eye(len(theta))[j] * spans[j] / 64,
            np.ones(1),
            limit=64,
        )
        if line.slope_size + line.curve_size != 0:
            slopes[i, j] = line.slope[0] / line.step[j]
            errors[i, j] = (line.slope_error + line.curve_error) / line.step[j]
    inherited = ((slopes != 0) | (errors != 0))[:, np.isnan(se)].any(axis=1)
    result = np.nan_to_num(slopes) @ known @ np.nan_to_num(slopes).T
    spread = np.nan_to_num(se)
    doubt = 100 * errors @ spread + 1e-7 * np.abs(slopes) @ spread
    lost = ~(np.sqrt(np.diag(result)) > doubt) & ~inherited
    return linalg.blanked((result + result.T) / 2, inherited | lost), (NO_SLOPE,) * bool(lost.any())
