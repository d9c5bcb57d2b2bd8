"""Check what a user passes in: data, options, starts and callbacks."""

from lecturekit.numerics.inputs import arrays, callbacks, checks
from lecturekit.numerics.inputs.arrays import Array, floats
from lecturekit.numerics.inputs.callbacks import Function
from lecturekit.numerics.inputs.checks import Box
from lecturekit.numerics.inputs.offsets import blaming_offsets

__all__ = ["blaming_offsets", "Array", "Box", "Function", "arrays", "callbacks", "checks", "floats"]
