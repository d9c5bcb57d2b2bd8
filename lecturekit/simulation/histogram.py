"""The histogram of one parameter's replicates."""

from typing import Any

import numpy as np

from lecturekit.numerics.inputs import Array

CONSTANT = 1e-12  # a spread, relative to the values, that is only rounding error
TIED = 1e-9  # the same for a gap between two values, relative to their spread


def histogram(ax: Any, values: Array, truth: float | None, style: dict[str, Any]) -> None:
    """Draw `values` as a density, and `truth` as a dashed line."""
    count = min(int(2 * len(values) ** 0.4), 60)
    bins = count if "range" in style else _edges(values, count)
    ax.hist(values, **{"bins": bins, "density": True, "alpha": 0.7, **style})
    if truth is not None:
        ax.axvline(truth, color="black", linestyle="--", linewidth=1.2, label="truth")


def _edges(values: Array, bins: int) -> Array:
    """Even bins, unless the estimates come from counts: even bins would then look like a comb."""
    spread = np.ptp(values)
    if spread <= CONSTANT * abs(values[0]):
        return values[0] + np.array([-0.01, 0.01]) * (abs(values[0]) or 1)
    even, ordered = np.linspace(values.min(), values.max(), bins + 1), np.sort(values)
    distinct = ordered[np.r_[True, np.diff(ordered) > TIED * spread]]
    gaps = np.diff(distinct)
    if len(distinct) > len(values) / 2 or gaps.min() < np.median(gaps) / 4:
        return even
    # Points that no replicate happened to hit are filled in, so that their bins stay empty.
    steps = np.r_[0, np.cumsum(np.maximum((gaps / np.median(gaps)).round(), 1))]
    stride = max(round(steps[-1] / bins), 1)
    first, last = gaps[0] / steps[1], gaps[-1] / (steps[-1] - steps[-2])
    return np.interp(
        np.arange(-0.5, steps[-1] + stride, stride),
        np.r_[-1, steps, steps[-1] + stride],
        np.r_[distinct[0] - first, distinct, distinct[-1] + stride * last],
    )
