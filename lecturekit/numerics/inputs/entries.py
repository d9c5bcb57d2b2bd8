"""Read numbers from entries of mixed types, and say how to mend one that is text or a date."""

from datetime import date, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

TIMES = (
    "must hold real numbers, not dates or durations; count the days, as in "
    "(date - date.min()) / pandas.Timedelta(days=1)."
)


def from_objects(value: Any, name: str) -> NDArray[np.float64]:
    """The entries of `value` as floats, with NaN for those that are missing."""
    raw = np.asarray(value, dtype=object)
    array = np.full(raw.shape, np.nan)
    text = []
    for where, item in np.ndenumerate(raw):
        if isinstance(item, str | bytes):
            text.append((where, item))
        elif isinstance(item, Real | Decimal | np.bool_):
            array[where] = item
        elif isinstance(item, date | timedelta):
            raise TypeError(f"{name} {TIMES}")
        elif not (item is None or item is np.ma.masked or type(item).__name__ == "NAType"):
            raise TypeError(
                f"{name} must be a list, an array or a pandas column of real numbers, "
                f"but found {type(item).__name__}{place(where, value)}."
            )
    if text:
        # One stray entry makes read_csv leave a whole column as text: show that entry.
        words = [entry for entry in text if not _parses(entry[1])]
        where, item = (words or text)[0]
        stray = len(words) < len(text) or bool(np.isfinite(array).any())
        advice = _advice(str(item), stray) if where else "give the numbers themselves"
        raise ValueError(f"{name} holds the text {item!r}{place(where, value)}; {advice}.")
    return array


def place(where: tuple[int, ...], value: Any) -> str:
    """Where an entry of `value` stands, as the end of a sentence."""
    if not where:
        return ""
    column = f", column {where[1]}" if len(where) > 1 else ""
    return f" in row {where[0]}{index_label(value, where[0], where[0]) or column}"


def index_label(value: Any, at: int, row: int) -> str:
    """The label that a pandas object has at position `at`, if that is not just the number `row`."""
    differs = hasattr(value, "iloc") and str(value.index[at]) != str(row)
    return f" (index {value.index[at]!s})" if differs else ""


def _advice(text: str, among_numbers: bool) -> str:
    """How to mend a column that holds this text."""
    for separator in ";\t":
        if separator in text:
            return f"if the file's columns are parted like this, give read_csv sep={separator!r}"
    if "," in text and _parses(text.replace(",", "").replace(".", "")):
        return "give read_csv decimal=',' or thousands=',', whichever the comma means"
    if among_numbers and not _parses(text):
        return "correct it, or if it marks a missing value, list it in read_csv's na_values"
    if any(map(str.isdigit, text)):
        return "leave the column out, or convert it to numbers"
    return f"leave the column out, or code its groups with column.map({{{text!r}: 1, ...}})"


def _parses(text: str | bytes) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
