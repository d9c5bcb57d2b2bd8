"""Every kind of container gives the same answer, and every bad input a clear error."""

import io
import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import lecturekit as lk


def normal(x, theta):
    return -0.5 * ((x - theta[0]) / theta[1]) ** 2 - np.log(theta[1])


MEANS = {
    "normal": lambda x, **k: lk.models.normal(x, **k),
    "mle": lambda x, **k: lk.mle(normal, x, [1, 1], **k),
    "contrast": lambda x, **k: lk.minimum_contrast(lambda x, t: (x - t) ** 2, x, 1, **k),
    "one_step": lambda x, **k: lk.one_step(lambda x, t: -((x - t) ** 2) / 2, x, 1, **k),
    "regression": lambda x, **k: lk.models.normal_regression(np.ones(len(x)), x, **k),
}
ALL = MEANS | {"uniform": lk.models.uniform_maximum}
each = pytest.mark.parametrize("fit", ALL.values(), ids=ALL)


@pytest.mark.parametrize("fit", MEANS.values(), ids=MEANS)
@pytest.mark.parametrize(
    ("x", "mean"),
    [
        ((1, 2, 6), 3),
        (range(5), 2),
        ([[1], [2], [6]], 3),
        ([True, False, True, True], 0.75),
        (np.array([200, 250, 240], dtype=np.uint8), 230),
        (np.array([0.1, 0.2], dtype=np.float32), 0.15000000223517418),
        (np.ma.array([1, 2, 6]), 3),
        (pd.Series([1, 2, 6], index=[7, 5, 3]), 3),
        (pd.Series([1, 2, 6], dtype="Int64"), 3),
        (pd.Series([1, 2, 6], dtype="Float64"), 3),
        (pd.Series([True, False], dtype="boolean"), 0.5),
    ],
)
def test_any_container_is_read_as_float64(fit, x, mean):
    assert_allclose(fit(x).params[0], mean, rtol=1e-9)


@each
@pytest.mark.parametrize(
    "x",
    [
        [1, 2, np.nan, np.nan],
        [1, 2, np.inf, 4],
        [1, 2, None, 4],
        [1, 2, pd.NA, 4],
        pd.Series([1, 2, None, 4], dtype="Int64"),
        np.ma.array([1, 2, 3, 4], mask=[0, 0, 1, 0]),
    ],
)
def test_a_missing_value_is_reported_with_its_argument_and_row(fit, x):
    with pytest.raises(ValueError, match=r"^(x|y|data) has .* in row 2"):
        fit(x)


@each
def test_text_is_shown_with_its_column(fit):
    table = pd.read_csv(io.StringIO('mass\n1.2\n"1,5"\n3\n'))
    for x in (table, table["mass"]):
        with pytest.raises(ValueError, match=r"'mass'.*'1,5' in row 1"):
            fit(x)


@each
@pytest.mark.parametrize("x", [[1j, 2, 3], {1, 2, 3}, pd.date_range("2020", periods=3)])
def test_what_is_not_real_numbers_is_refused(fit, x):
    with pytest.raises(TypeError, match="real numbers"):
        fit(x)


@each
def test_counts_are_repeats_and_a_row_of_count_zero_has_no_effect(fit):
    counted, repeated = fit([0, 1, 2, -50], counts=[3, 2, 1, 0]), fit([0, 0, 0, 1, 1, 2])
    assert counted.n == 6
    assert_allclose(counted.params, repeated.params, rtol=1e-8)
    assert_allclose(counted.se, repeated.se, rtol=1e-6)


@each
@pytest.mark.parametrize(
    ("x", "counts", "message"),
    [
        ([], None, "0 rows"),
        ([1, 2, 3], [0, 0, 0], "counts are 0"),
        ([1, 2, 3], [1, 2], "has 3, counts has 2"),
        ([1, 2, 3], [1, -1, 2], "row 1 is -1"),
        ([1, 2, 3], [1, 2, 0.5], "row 2 is 0.5"),
        (pd.Series([1, 2, 3]), pd.Series([1, 2, 3], index=[2, 1, 0]), "indexes"),
    ],
)
def test_a_sample_and_its_counts_must_fit(fit, x, counts, message):
    with pytest.raises(ValueError, match=message):
        fit(x, counts=counts)


def test_the_members_of_a_tuple_must_match():
    x = pd.Series([1.0, 2, 4])
    with pytest.raises(ValueError, match="indexes"):
        lk.mle(normal, (x, x[::-1]), [1, 1])
    with pytest.raises(ValueError, match=r"data\[0\] has 3, data\[1\] has 2"):
        lk.mle(normal, (x, [1, 2]), [1, 1])


def test_fewer_rows_than_parameters_is_refused():
    with pytest.raises(ValueError, match="2 parameters .* have 1"):
        lk.mle(normal, [1], [1, 1])


def test_a_dataframe_reaches_the_callback_as_a_float_dataframe():
    def rho(table, theta):
        assert list(table.dtypes) == [np.float64] * 2
        return (table["y"] - theta[0] * table["x"]) ** 2

    table = pd.DataFrame({"x": [1, 2, 3], "y": pd.array([2, 3, 7], dtype="Int64")})
    assert_allclose(lk.minimum_contrast(rho, table, {"slope": 0})["slope"], 29 / 14)


@pytest.mark.parametrize(
    ("logpdf", "message"),
    [
        (lambda x, t: normal(x, t).sum(), r"a single number; expected .* \(3,\)"),
        (lambda x, t: normal(x - x[:, None], t), r"shape \(3, 3\); expected"),
        (lambda x, t: np.log(3 - x), "nan for row 2 at start"),
    ],
)
def test_a_wrong_callback_is_told_what_was_expected(logpdf, message):
    with pytest.raises(ValueError, match=message):
        lk.mle(logpdf, [1, 2, 4], [1, 1])


def test_a_callback_may_raise_outside_its_domain():
    est = lk.mle(lambda x, t: math.log(t[0]) - t[0] * x, [1, 2, 9], 100)
    assert_allclose(est.params, 0.25)


def test_a_callback_that_writes_to_its_arguments_harms_nothing():
    def rho(x, theta):
        x -= theta
        theta[:] = 0
        return x**2

    x, start = np.array([1.0, 2, 6]), np.array([1.0])
    assert_allclose(lk.minimum_contrast(rho, x, start).params, 3)
    assert (x.tolist(), start.tolist()) == ([1, 2, 6], [1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": []}, "start is empty"),
        ({"start": [1, np.nan]}, "start has a missing"),
        ({"bounds": (0, None)}, "2 .low, high. pairs"),
        ({"bounds": [(None, None), (2, 0)]}, "low < high"),
        ({"bounds": [(None, None), (2, None)]}, r"theta\[1\] at 1, outside"),
        ({"cov": "robust"}, "'information' or 'sandwich'"),
        ({"max_iter": 0}, "max_iter"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        lk.mle(normal, [1, 2, 4], **{"start": [1, 1]} | options)
