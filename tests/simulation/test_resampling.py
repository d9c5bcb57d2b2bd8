"""The bootstrap agrees with SciPy's and with theory, for every kind of data."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import lecturekit as lk
from lecturekit import models
from lecturekit.simulation import bootstrap

X = np.random.default_rng(0).exponential(size=25)
Y = X + np.random.default_rng(1).normal(size=25)
VALUES, COUNTS = np.array([0, 1, 2, 3, 9]), np.array([12, 9, 0, 3, 1])


def scipys(data, statistic, **options):
    found = stats.bootstrap(data, statistic, n_resamples=200, rng=1, paired=True, **options)
    return np.column_stack(found.confidence_interval)


@pytest.mark.parametrize("method", ["BCa", "percentile", "basic"])
def test_intervals_are_scipys_from_the_same_seed(method):
    ours = bootstrap(models.normal, X, reps=200, rng=1).conf_int(0.9, method=method)
    theirs = [scipys((X,), f, method=method, confidence_level=0.9) for f in (np.mean, np.var)]
    assert ours == pytest.approx(np.vstack(theirs), rel=1e-9)


def test_tuples_and_data_frames_keep_their_rows_together():
    frame = pd.DataFrame({"x": X, "y": Y}, index=np.arange(25)[::-1])
    expected = scipys((X, Y), lambda x, y: x @ y / (x @ x))
    for estimator, data in [
        (lambda data: lk.least_squares(*data), (X[:, None], Y)),
        (lambda data: lk.least_squares(*data), (frame[["x"]], frame["y"])),
        (lambda data: lk.least_squares(data[["x"]], data["y"]), frame),
        (lambda data: lk.least_squares(data[:, 0], data[:, 1]), frame.to_numpy()),
    ]:
        assert bootstrap(estimator, data, reps=200, rng=1).conf_int() == pytest.approx(expected)


def test_counts_are_the_same_as_repeated_rows():
    ours = bootstrap(np.mean, VALUES, counts=COUNTS, reps=200, rng=1)
    assert ours.conf_int() == pytest.approx(scipys((np.repeat(VALUES, COUNTS),), np.mean))


def test_an_estimator_that_takes_counts_is_spared_a_billion_rows():
    fits = bootstrap(models.poisson, VALUES, counts=COUNTS * 10**8, reps=500, rng=1)
    summary, x = fits.summary(), np.repeat(VALUES, COUNTS)
    assert summary.truth == pytest.approx(x.mean())
    assert abs(summary.sd - x.std() / 50_000) < 3.5 * summary.sd_error
    assert (fits.conf_int()[0] - x.mean()) / summary.sd == pytest.approx([-1.96, 1.96], abs=0.4)


@pytest.mark.parametrize(
    ("estimator", "cells"),
    [
        (models.hardy_weinberg, [40, 10, 50]),
        (lambda cells: models.hardy_weinberg(cells), [40, 10, 50]),
        (models.hardy_weinberg, [1, 1, 1]),
    ],
)
def test_the_counts_of_cells_are_resampled_as_individuals(estimator, cells):
    summary = bootstrap(estimator, cells, reps=500, rng=1).summary()
    shares = np.repeat([1, 0.5, 0], cells)
    assert abs(summary.sd - shares.std() / np.sqrt(sum(cells))) < 3.5 * summary.sd_error


def test_counts_that_the_bootstrap_cannot_see_are_refused():
    with pytest.raises(ValueError, match="as counts="):
        bootstrap(lambda x: models.poisson(x, counts=COUNTS), VALUES)


def test_the_grouped_jackknife_of_a_large_sample_gives_scipys_acceleration():
    x = np.random.default_rng(0).lognormal(0, 2, 1500)
    fits, expected = bootstrap(np.mean, x, reps=200, rng=1), scipys((x,), np.mean)
    unaccelerated = abs(fits.conf_int(method="percentile") - expected).max()
    assert abs(fits.conf_int() - expected).max() < unaccelerated / 20


def test_the_bootstrap_of_a_maximum_has_the_atom_that_theory_predicts():
    fits = bootstrap(models.uniform_maximum, X, reps=1000, rng=1)
    assert np.mean(fits["theta"] == X.max()) == pytest.approx(1 - (24 / 25) ** 25, abs=0.05)


def test_a_tied_median_and_a_constant_have_intervals():
    tied = bootstrap(np.median, [1, 2, 3, 3, 3, 4, 5], reps=500, rng=1).conf_int()[0]
    assert 1 <= tied[0] < 3 < tied[1] <= 5
    assert bootstrap(np.mean, [2, 2, 2], reps=20, rng=1).conf_int().tolist() == [[2, 2]]


def test_failed_resamples_are_counted_and_a_failure_on_the_data_is_raised():
    fits = bootstrap(models.uniform_maximum, [0, 0, 0, 1], reps=500, rng=1)
    assert fits.failed.mean() == pytest.approx(0.75**4, abs=0.07)
    assert f"{fits.failed.sum()} × NoEstimate" in repr(fits)
    assert "1 failed jackknife" in repr(fits)
    with pytest.warns(RuntimeWarning, match="fits failed"):
        assert fits.conf_int().tolist() == [[1, 1]]
    with pytest.raises(lk.NoEstimate):
        bootstrap(models.uniform_maximum, [0, 0])


def test_an_estimator_that_overwrites_its_data_harms_nothing():
    def careless(x):
        mean, x[:] = x.mean(), 0
        return mean

    assert bootstrap(careless, X, reps=200, rng=1).conf_int() == pytest.approx(
        scipys((X,), np.mean)
    )


@pytest.mark.parametrize(
    ("data", "message"),
    [([1.0], "at least 2"), ([1, np.nan], "row 1"), ((X, Y[1:]), "rows differ")],
)
def test_bad_data_are_refused(data, message):
    with pytest.raises(ValueError, match=message):
        bootstrap(np.mean, data)


@pytest.mark.parametrize(
    "extreme",
    [
        np.min,
        np.ptp,
        lambda x: (x.min() + x.max()) / 2,
        lambda x: np.sort(x)[-2],
        lambda x: max(x.mean() - 1.3, 0),
        models.uniform_maximum,
    ],
)
def test_the_bootstrap_of_an_extreme_says_that_it_does_not_hold(extreme):
    fits = bootstrap(extreme, X, reps=300, rng=1)
    assert "like an extreme" in repr(fits) and "like an extreme" in repr(fits.summary())
    with pytest.warns(RuntimeWarning, match="like an extreme"):
        fits.conf_int()


@pytest.mark.parametrize("statistic", [np.mean, np.median, np.std, stats.iqr, models.normal])
@pytest.mark.parametrize("x", [X, X[:7], np.r_[X, 1e4], np.arange(30) % 5])
def test_a_regular_estimate_is_not_called_an_extreme(statistic, x):
    assert "extreme" not in repr(bootstrap(statistic, x, reps=300, rng=1))


def test_the_proportion_of_a_rare_event_is_not_called_an_extreme():
    assert "extreme" not in repr(bootstrap(np.mean, np.arange(20) == 0, rng=1))


def test_an_infinite_value_is_allowed_where_the_estimate_is_finite():
    open_ended, closed = (
        bootstrap(lambda x: np.mean(1 / (1 + x)), np.r_[X, end], reps=50, rng=1)
        for end in (np.inf, 1e300)
    )
    assert open_ended.conf_int() == pytest.approx(closed.conf_int())
    with pytest.raises(ValueError, match="infinite value in row 25"):
        bootstrap(np.mean, np.r_[X, np.inf])


@pytest.mark.parametrize(
    ("slope", "error"),
    [
        (lambda x, y: np.linalg.solve([[x @ x]], [x @ y]), "LinAlgError"),
        (lambda x, y: float(x @ y) / float(x @ x), "ZeroDivisionError"),
        (lambda x, y: (x @ y) * math.exp(-math.log(x.sum())), "ValueError"),
    ],
)
def test_a_singular_resample_is_one_failed_replicate(slope, error):
    rare = np.arange(25) < 2
    fits = bootstrap(lambda data: slope(*data), (rare, Y), reps=400, rng=1)
    missed = bootstrap(np.sum, rare, reps=400, rng=1)[0] == 0
    assert missed.any() and (fits.failed == missed).all()
    assert f"{missed.sum()} × {error}" in repr(fits)


def test_a_statistic_with_an_axis_gets_many_resamples_at_once_and_gives_the_same_result():
    calls = []

    def mean(x, axis=None):
        calls.append(axis)
        return x.mean(axis)

    at_once, singly = (bootstrap(f, X, rng=1) for f in (mean, lambda x: x.mean()))
    assert len(calls) < 10 and at_once.params == pytest.approx(singly.params)
    assert at_once.conf_int() == pytest.approx(singly.conf_int())


@pytest.mark.parametrize(
    "statistic",
    [
        lambda x, axis=None: (x - x.mean()).max(axis),
        lambda x, axis=None: np.quantile(x, [0.4, 0.6], axis),
        lambda x, axis=None: np.where(x.max(axis) < X.max(), np.nan, x.mean(axis)),
    ],
    ids=["ignores it in part", "gives a vector", "fails at times"],
)
def test_an_axis_that_cannot_be_relied_on_is_not_used(statistic):
    fits, singly = (bootstrap(f, X, reps=50, rng=1) for f in (statistic, lambda x: statistic(x)))
    assert repr(fits) == repr(singly)
