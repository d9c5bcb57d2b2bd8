"""Check what a user passes in: data, options, starts and callbacks."""

from lecturekit.numerics.inputs import arrays, callbacks, checks
from lecturekit.numerics.inputs.arrays import Array, floats
from lecturekit.numerics.inputs.callbacks import Function
from lecturekit.numerics.inputs.checks import Box

__all__ = ["Array", "Box", "Function", "arrays", "callbacks", "checks", "floats"]
