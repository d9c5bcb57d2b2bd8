"""The delta method: the covariance of a function of an estimate."""

from itertools import product

import numpy as np

from lecturekit.numerics import linalg
from lecturekit.numerics.differences import along, exact, first_steps, mixtures
from lecturekit.numerics.inputs import Array, Function

NO_SLOPE = (
    "The delta method gives no standard error where f has no derivative, or where its variance "
    "to first order is zero or lost in rounding."
)
AGREED = 1e-6  # the relative error that a probe may find in a standard error


@np.errstate(all="ignore")
def delta_method(f: Function, theta: Array, base: Array, cov: Array) -> linalg.Errors:
    """The covariance of the vector ``base = f(theta)``, and a note if this makes any of it NaN.

    Central differences serve every part of `f` at once, and one longer step probes them.
    """
    se, sizes = np.sqrt(cov.diagonal()), np.abs(theta)
    known = se > 0
    spans = se if known.all() else np.where(known, se, first_steps(theta))
    h = min(linalg.EPS * max((sizes / spans).max(), 1e3), 1e-6) ** (1 / 3)
    lengths = exact(theta, h * spans)
    steps = np.concatenate([np.diag(lengths), exact(theta, 3 * mixtures(len(se))[:1] * lengths)])
    values = np.array([f(point) for point in np.concatenate([theta + steps, theta - steps])])
    up, down = values[: len(steps)] - base, values[len(steps) :] - base
    odd = (up - down) / 2
    slopes = odd[:-1].T / lengths
    result = slopes @ cov @ slopes.T
    change = h * np.sqrt(result.diagonal())  # of each part, over a step of h standard errors
    error = np.abs(odd[-1] - slopes @ steps[-1]) + linalg.EPS * np.abs(base)
    sound = (error < AGREED * change) & (np.abs(up + down).max(axis=0) < change / 50)
    if sound.all():
        return (result + result.T) / 2, ()

    spans, errors = np.maximum(spans, 1e-6 * sizes), np.zeros_like(slopes)
    for i, j in product(np.flatnonzero(~sound), range(len(theta))):  # each with its own steps
        if values[j, i] == base[i] == values[len(steps) + j, i] and change[i] > 1e-9 * abs(base[i]):
            continue
        line = along(
            lambda point, i=i: f(point)[[i]],  # type: ignore[misc]
            theta,
            base[[i]],
            np.eye(len(theta))[j] * spans[j] / 64,
            np.ones(1),
            limit=64,
        )
        slopes[i, j] = 0
        if line.slope_size + line.curve_size != 0:
            slopes[i, j] = line.slope[0] / line.step[j]
            errors[i, j] = (line.slope_error + line.curve_error) / line.step[j]
    inherited = ((slopes != 0) | (errors != 0))[:, np.isnan(se)].any(axis=1)
    result = np.nan_to_num(slopes) @ np.nan_to_num(cov, nan=0.0) @ np.nan_to_num(slopes).T
    spread = np.nan_to_num(se)
    doubt = 100 * errors @ spread + 1e-7 * np.abs(slopes) @ spread
    lost = ~(np.sqrt(np.diag(result)) > doubt) & ~inherited
    notes = (NO_SLOPE,) if lost.any() else ()
    return linalg.blanked((result + result.T) / 2, inherited | lost), notes
