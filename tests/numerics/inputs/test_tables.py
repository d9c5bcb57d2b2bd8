"""What `pandas.read_csv` gives is fitted rightly, or refused with advice that works."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import lecturekit as lk
from lecturekit import datasets

RUNS = pd.DataFrame(dict(datasets.load("puromycin")))
NUMBERS = RUNS[["conc", "rate"]]
DAYS = pd.Series(pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-06"]))


def curve(table, beta):
    return beta[0] * table["conc"] / (beta[1] + table["conc"])


def fit(table, g=curve):
    return lk.nonlinear_least_squares(g, table, table["rate"], [200, 0.1])


@pytest.mark.parametrize(
    ("text", "advice", "options"),
    [
        ('x\n"1,5"\n"2,5"\n5\n', "decimal=','", {"decimal": ","}),
        ('x\n"1,000.5"\n-997\n5.5\n', "thousands=','", {"thousands": ","}),
        ("x;y\n1,5;1\n2,5;1\n5,0;1\n", "sep=';'", {"sep": ";", "decimal": ","}),
        ("x\ty\n1.5\t1\n2.5\t1\n5\t1\n", r"sep='\\t'", {"sep": "\t"}),
        ("x\n1.5\n?\n2.5\n5\n", r"'\?' in row 1.*na_values", {"na_values": "?"}),
    ],
)
def test_a_misread_file_is_told_the_option_that_reads_it(text, advice, options):
    with pytest.raises(ValueError, match=advice):
        lk.models.normal(pd.read_csv(io.StringIO(text)))
    column = pd.read_csv(io.StringIO(text), **options)["x"].dropna()
    assert lk.models.normal(column)["mean"] == pytest.approx(3)


@pytest.mark.parametrize("dtype", [str, object, "category"])
def test_a_column_of_words_is_to_be_left_out_or_coded(dtype):
    with pytest.raises(ValueError, match="'state'.*leave the column out.*map..'treated': 1"):
        fit(RUNS.astype({"state": dtype}))


@pytest.mark.parametrize(
    "dates", [DAYS, DAYS.dt.tz_localize("UTC"), DAYS.dt.date, DAYS - DAYS[0], DAYS.to_numpy()]
)
def test_dates_are_to_be_counted_in_days(dates):
    with pytest.raises(TypeError, match="count the days"):
        lk.least_squares({"intercept": 1, "day": dates}, [0, 2, 10])


def test_the_advice_on_dates_works():
    days = (DAYS - DAYS.min()) / pd.Timedelta(days=1)
    assert lk.least_squares({"day": days}, [0, 2, 10])["day"] == pytest.approx(2)


@pytest.mark.parametrize("dtype", [float, "Int64"])
def test_an_empty_cell_of_a_filtered_table_is_given_by_its_index_too(dtype):
    table = NUMBERS.assign(rate=NUMBERS["rate"].astype(dtype).where(RUNS.index != 15))
    with pytest.raises(ValueError, match=r"'rate'.* missing value in row 3 \(index 15\);"):
        fit(table[12:])
    with pytest.raises(ValueError, match="in row 15;"):
        fit(table)


@pytest.mark.parametrize(
    "table",
    [
        NUMBERS.sample(frac=1, random_state=0),
        NUMBERS.convert_dtypes(),
        NUMBERS.set_index(RUNS["state"]),
        NUMBERS.astype("category"),
    ],
)
def test_the_order_index_and_types_of_a_table_do_not_change_a_fit(table):
    assert_allclose(fit(table).params, fit(NUMBERS).params, rtol=1e-8)


@pytest.mark.parametrize("rows", [slice(None, None, -1), slice(12, None)])
def test_a_function_that_mixes_in_another_table_is_refused(rows):
    def mixed(table, beta):
        return beta[0] * table["conc"] / (beta[1] + RUNS["conc"])

    with pytest.raises(ValueError, match="only the columns of its first argument"):
        fit(NUMBERS[rows], mixed)


def test_a_function_may_number_its_rows_afresh():
    renumbered = fit(NUMBERS[12:], lambda table, beta: pd.Series(np.array(curve(table, beta))))
    assert_allclose(renumbered.params, fit(NUMBERS[12:]).params)


def test_columns_in_a_list_or_a_dict_are_told_where_to_go():
    columns = [RUNS["conc"], RUNS["rate"]]
    with pytest.raises(TypeError, match="a DataFrame or a tuple"):
        lk.mle(curve, columns, [1, 1])
    with pytest.raises(TypeError, match="a DataFrame or a dict"):
        lk.least_squares(columns, RUNS["rate"])
    with pytest.raises(TypeError, match="pandas.DataFrame"):
        lk.mle(curve, datasets.load("engel"), [1, 1])


def test_a_parameter_picked_by_name_is_explained():
    with pytest.raises(IndexError, match="by position"):
        lk.mle(lambda x, theta: -((x - theta["mean"]) ** 2), [1, 2], {"mean": 0})
