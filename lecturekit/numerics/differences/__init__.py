"""Finite differences whose steps come from the function, so that units do not matter."""

from lecturekit.numerics.differences.derivatives import (
    STRETCH,
    TRUSTED,
    Line,
    along,
    axis_steps,
    exact,
    first_steps,
    involved,
    stretch,
    whitened,
)
from lecturekit.numerics.differences.jacobians import jacobian

__all__ = [
    "Line",
    "STRETCH",
    "TRUSTED",
    "along",
    "axis_steps",
    "exact",
    "first_steps",
    "involved",
    "jacobian",
    "stretch",
    "whitened",
]
