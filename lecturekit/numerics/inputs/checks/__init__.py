"""Check an estimator's arguments, one file for each kind."""

from lecturekit.numerics.inputs.checks.designs import Columns, design, response
from lecturekit.numerics.inputs.checks.options import fraction, option, positive_integer
from lecturekit.numerics.inputs.checks.parameters import (
    Bounds,
    Box,
    Start,
    bounds,
    keys,
    labels,
    laid_out,
    position,
    start,
)
from lecturekit.numerics.inputs.checks.samples import (
    Sample,
    cell_counts,
    enough,
    sample,
    support,
    univariate,
    whole_numbers,
)

__all__ = [
    "Bounds",
    "Box",
    "Columns",
    "Sample",
    "Start",
    "bounds",
    "cell_counts",
    "design",
    "enough",
    "fraction",
    "keys",
    "labels",
    "laid_out",
    "option",
    "position",
    "positive_integer",
    "response",
    "sample",
    "start",
    "support",
    "univariate",
    "whole_numbers",
]
