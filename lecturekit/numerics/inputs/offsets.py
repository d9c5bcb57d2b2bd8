"""Advise centring the data when a search fails, but only if they do lie far from 0."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from lecturekit.errors import EstimationError

FAR = 1e3  # the ratio of a column's size to its range, from which rounding may be to blame


@contextmanager
def blaming_offsets(*data: Any) -> Iterator[None]:
    """Add the advice to any refusal raised within. Each of `data` is an array or a tuple."""
    try:
        yield
    except EstimationError as error:
        members = [m for part in data for m in (part if isinstance(part, tuple) else (part,))]
        with np.errstate(all="ignore"):
            ratios = [np.abs(m).min(axis=0) / np.ptp(m, axis=0) for m in map(np.asarray, members)]
        if any(((ratio > FAR) & (ratio < np.inf)).any() for ratio in ratios):
            error.args = (f"{error} Some of the data lie far from 0: centre them.",)
        raise
