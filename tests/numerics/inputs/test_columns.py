"""A design may be a dict of named columns, in every regression."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import lecturekit as lk

x, y = [0, 1, 2, 3, 5, 8], [1, 3, 2, 6, 7, 15]
REGRESSIONS = {
    "least squares": lk.least_squares,
    "l1": lk.l1_regression,
    "quantile": partial(lk.quantile_regression, tau=0.3),
    "predictor": partial(lk.best_linear_predictor, loss=lambda t: t**4),
    "normal": lk.models.normal_regression,
}
each = pytest.mark.parametrize("fit", REGRESSIONS.values(), ids=REGRESSIONS)


@each
@pytest.mark.parametrize("counts", [None, [2, 0, 1, 3, 1, 1]])
def test_a_dict_is_the_matrix_of_its_columns_in_order(fit, counts):
    named = fit({"slope": x, "level": 2}, y, counts=counts)
    plain = fit(np.column_stack([x, np.full(6, 2)]), y, counts=counts)
    assert named.names[:2] == ("slope", "level")
    assert_array_equal(named.params, plain.params)
    assert_array_equal(named.cov, plain.cov)


def test_a_constant_alone_gives_the_mean():
    assert lk.least_squares({"mean": 1}, y)["mean"] == pytest.approx(np.mean(y))


def test_the_key_names_a_series():
    frame = pd.DataFrame({"a": x, "b": y}, index=[9, 4, 7, 1, 0, 3])
    est = lk.least_squares({"intercept": 1, "slope": frame["a"]}, frame["b"])
    assert est["slope"] == pytest.approx(np.polyfit(x, y, 1)[0])


@each
@pytest.mark.parametrize(
    ("X", "message"),
    [
        ({}, "X has no columns"),
        ({"one": 1, "x": x[:5]}, r"X\['x'\] has 5, y has 6"),
        ({"one": [1], "x": x}, r"X\['one'\] has 1, X\['x'\] has 6"),
        ({"one": 1, "x": "x"}, r"X\['x'\] holds the text 'x'"),
        ({"one": None, "x": x}, r"X\['one'\] has a missing value"),
        ({"x": [0, 1, np.nan, 3, 4, 5]}, r"X\['x'\] has a missing value in row 2"),
        ({"x": np.ones((6, 2))}, r"X\['x'\] must be one column"),
        ({"u": pd.Series(x), "v": pd.Series(y)[::-1]}, "different indexes"),
    ],
)
def test_a_bad_column_is_named(fit, X, message):
    with pytest.raises(ValueError, match=message):
        fit(X, y)


def test_columns_are_matched_with_the_counts_by_their_index():
    with pytest.raises(ValueError, match=r"X\['x'\] and counts have different indexes"):
        lk.least_squares({"x": pd.Series(x)}, y, counts=pd.Series(y)[::-1])


def test_two_constants_are_not_identified():
    with pytest.raises(lk.NoEstimate, match="two"):
        lk.least_squares({"one": 1, "x": x, "two": 2}, y)
