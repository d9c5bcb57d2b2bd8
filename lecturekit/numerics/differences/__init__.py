"""Finite differences whose steps come from the function, so that units do not matter."""

from lecturekit.numerics.differences.derivatives import (
    TRUSTED,
    Line,
    along,
    axis_steps,
    first_steps,
    involved,
    stretch,
    whitened,
)
from lecturekit.numerics.differences.frames import (
    OPENING,
    Irregular,
    breaks,
    central,
    exact,
    frame,
    identity,
    mixtures,
    probe,
)
from lecturekit.numerics.differences.jacobians import jacobian

__all__ = [
    "Irregular",
    "Line",
    "OPENING",
    "TRUSTED",
    "along",
    "axis_steps",
    "breaks",
    "central",
    "exact",
    "first_steps",
    "frame",
    "identity",
    "involved",
    "jacobian",
    "mixtures",
    "probe",
    "stretch",
    "whitened",
]
