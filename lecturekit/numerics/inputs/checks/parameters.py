"""Check a start and its bounds, and name the parameters."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lecturekit.numerics.inputs.arrays import Array, is_pandas, vector

Start: TypeAlias = ArrayLike | Mapping[str, float]
Bounds: TypeAlias = Sequence[tuple[float | None, float | None]] | None


class Box(NamedTuple):
    """Bounds on the parameters, infinite where there is no limit."""

    low: Array
    high: Array

    def clip(self, theta: Array) -> Array:
        """The nearest point of the box."""
        return np.clip(theta, self.low, self.high)

    def holds(self, theta: Array) -> bool:
        """Whether `theta` lies in the box or on its edge."""
        return bool(((self.low <= theta) & (theta <= self.high)).all())

    def touches(self, theta: Array) -> NDArray[np.bool_]:
        """Which parameters lie on a bound."""
        return (theta <= self.low) | (theta >= self.high)


def start(value: Start, *, symbol: str = "theta") -> tuple[Array, tuple[str, ...]]:
    """The start as a 1-d array, and the names of the parameters."""
    theta = vector(list(value.values()) if isinstance(value, Mapping) else value, "start")
    if len(theta) == 0:
        raise ValueError("start is empty; give one number for each parameter.")
    return theta, keys(value) or labels(symbol, len(theta))


def laid_out(value: Start, names: Sequence[str]) -> Array:
    """A model's start, in the order of its parameters."""
    theta, given = start(value)
    named = keys(value)
    if len(theta) != len(names) or (named and set(given) != set(names)):
        got = ", ".join(given) if named else f"{len(theta)} values"
        raise ValueError(f"start must give {', '.join(names)}, but gives {got}.")
    return theta[[given.index(name) for name in names]] if named else theta


def bounds(pairs: Bounds, theta: Array, names: Sequence[str]) -> Box:
    """Check one ``(low, high)`` pair per parameter, and that the start `theta` obeys them."""
    box = Box(np.full(len(theta), -np.inf), np.full(len(theta), np.inf))
    if pairs is None:
        return box
    table = np.array(pairs, dtype=object)
    if table.shape != (len(theta), 2) or not all(
        limit is None or isinstance(limit, Real) for limit in table.flat
    ):
        raise ValueError(
            f"bounds must be a list of {len(theta)} (low, high) pairs, one per parameter, "
            f"with None for no limit; got {pairs!r}."
        )
    for j, (low, high) in enumerate(table):
        box.low[j] = -np.inf if low is None else low
        box.high[j] = np.inf if high is None else high
        if not box.low[j] < box.high[j]:
            raise ValueError(f"The bounds of {names[j]} must have low < high: ({low}, {high}).")
        if not box.low[j] <= theta[j] <= box.high[j]:
            raise ValueError(
                f"start puts {names[j]} at {theta[j]:.15g}, outside its bounds ({low}, {high})."
            )
    return box


def labels(symbol: str, d: int) -> tuple[str, ...]:
    """Default names, indexed as a callback would index them."""
    return (symbol,) if d == 1 else tuple(f"{symbol}[{j}]" for j in range(d))


def keys(value: Any) -> tuple[str, ...]:
    """The names that a dict, or a Series indexed by text, gives its numbers; otherwise none."""
    labelled = is_pandas(value, "Series") and all(isinstance(key, str) for key in value.index)
    return tuple(map(str, value.keys())) if labelled or isinstance(value, Mapping) else ()


def position(name: str | int, names: tuple[str, ...]) -> int:
    """Where a parameter stands, given its name or its index."""
    if isinstance(name, int | np.integer):
        return range(len(names))[name]
    if names.count(name) != 1:
        raise KeyError(f"{name!r} must name exactly one of the parameters {names}.")
    return names.index(name)
