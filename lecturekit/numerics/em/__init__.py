"""Iterate an EM map, and verify where it ends."""

from lecturekit.numerics.em.diagnosis import (
    ALL_MISSING,
    MAX_STEPS,
    no_maximum,
    require_moving,
    unfinished,
)
from lecturekit.numerics.em.fixed_point import Ascent

__all__ = ["ALL_MISSING", "Ascent", "MAX_STEPS", "no_maximum", "require_moving", "unfinished"]
