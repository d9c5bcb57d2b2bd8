"""Finite differences whose steps come from the function, so that units do not matter."""

from lecturekit.numerics.differences.derivatives import (
    STRETCH,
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
    Frame,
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
    "Frame",
    "Irregular",
    "breaks",
    "central",
    "frame",
    "identity",
    "mixtures",
    "probe",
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
