"""Check an option: a choice, a level or a count."""

from collections.abc import Sequence
from numbers import Integral, Real


def option(value: object, name: str, choices: Sequence[str]) -> None:
    """Raise ValueError unless `value` is one of the `choices`."""
    if not (isinstance(value, str) and value in choices):
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}.")


def fraction(value: object, name: str) -> float:
    """Check a number strictly between 0 and 1, such as a confidence level."""
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise ValueError(f"{name} must lie strictly between 0 and 1, but is {value!r}.")
    return float(value)


def positive_integer(value: object, name: str) -> int:
    """Check a count of iterations, components or replicates."""
    if isinstance(value, bool) or not (isinstance(value, Integral) and int(value) > 0):
        raise ValueError(f"{name} must be a positive integer, but is {value!r}.")
    return int(value)
