"""Plug-in and frequency substitution, against influence functions worked by hand."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lecturekit as lk

X = np.random.default_rng(1).gamma(2, size=60)


def mean_and_variance(F):
    return {"mean": F.moment(1), "variance": F.moment(2, central=True)}


def read_directly(F):
    mean = F.weights @ F.x
    return mean, F.weights @ (F.x - mean) ** 2


@pytest.mark.parametrize("functional", [mean_and_variance, read_directly])
def test_the_covariance_is_that_of_the_influence_function(functional):
    est = lk.plug_in(functional, X)
    assert est.params == pytest.approx([X.mean(), X.var()])
    assert est.cov == pytest.approx(np.cov(X, (X - X.mean()) ** 2, ddof=0) / 60, rel=1e-7)


def test_a_ratio_of_two_columns_has_the_textbook_error():
    y = X + np.random.default_rng(2).normal(size=60)
    est = lk.plug_in(lambda F: F.expect(lambda d: d[1]) / F.expect(lambda d: d[0]), (X, y))
    assert est.se[0] == pytest.approx(np.std(y - est[0] * X) / X.mean() / np.sqrt(60))


def test_kinks_among_the_observations_leave_the_error_valid():
    est = lk.plug_in(lambda F: F.expect(lambda x: abs(x - F.moment(1))), X)
    influence = abs(X - X.mean()) - np.sign(X - X.mean()).mean() * X
    assert est.se[0] == pytest.approx(influence.std() / np.sqrt(60))


@pytest.mark.parametrize("x", [[1, 2, 4, 9, 30], [1, 2, 4, 9], X], ids=len)
@pytest.mark.parametrize(
    "jumpy",
    [
        lambda F: F.quantile(0.5),
        lambda F: F.moment(1) - F.quantile(0.5),
        lambda F: F.cdf(F.moment(1)),
        lambda F: F.quantile(1),
    ],
)
def test_only_the_part_that_jumps_loses_its_standard_error(x, jumpy):
    est = lk.plug_in(lambda F: [F.moment(1), jumpy(F)], x)
    assert est.se[0] == pytest.approx(np.std(x) / np.sqrt(len(x)))
    assert np.isnan(est.se[1]) and "quantile" in est.notes[0]


def test_the_number_of_calls_does_not_grow_with_the_sample():
    calls = []
    x = np.random.default_rng(3).normal(size=20000)
    est = lk.plug_in(lambda F: calls.append(1) or F.cdf(1) - F.moment(1), x)
    assert est.se[0] == pytest.approx(np.std((x <= 1) - x) / np.sqrt(20000))
    assert len(calls) < 500


@settings(max_examples=15)
@given(st.integers(-9, 9), st.sampled_from([0, 1e3, 1e9]), st.permutations(range(4)))
def test_units_origin_order_and_counts_act_as_they_should(power, shift, order):
    x, counts, c = np.array([1.0, 2, 4, 9]), np.array([3, 1, 2, 1]), 10.0**power
    plain = lk.plug_in(mean_and_variance, np.repeat(x, counts))
    moved = lk.plug_in(mean_and_variance, c * (x[order] + shift), counts=counts[order])
    assert moved.params / [c, c**2] - [shift, 0] == pytest.approx(plain.params, rel=1e-6)
    assert moved.se / [c, c**2] == pytest.approx(plain.se, rel=1e-5)


@pytest.mark.parametrize("counts", [[5, 3, 2], np.int32([2e9, 2e9, 1e9]), [1, 0, 400]], ids=str)
def test_frequency_substitution_agrees_with_the_hardy_weinberg_formulas(counts):
    est = lk.frequency_substitution(lambda p: [p[0] ** 0.5, 1 - p[2] ** 0.5], counts)
    for j, method in enumerate(["sqrt_p1", "sqrt_p3"]):
        exact = lk.models.hardy_weinberg(counts, method=method)
        assert [est[j], est.se[j]] == pytest.approx([exact[0], exact.se[0]], rel=1e-6)


@pytest.mark.parametrize(
    ("q", "counts"),
    [
        (lambda p: p[0] ** 0.5, [10, 0, 0]),
        (lambda p: p[0] ** 0.5, [0, 5, 5]),
        (lambda p: p[0] ** 0.5 + p[1], [0, 5, 5]),
        (np.max, [5, 5, 1]),
        (lambda p: (p[0] - p[1]) ** 2, [5, 5, 1]),
    ],
)
def test_a_boundary_a_kink_or_a_zero_slope_has_no_standard_error(q, counts):
    est = lk.frequency_substitution(q, counts)
    assert np.isnan(est.se[0]) and est.notes


@pytest.mark.parametrize(
    ("q", "counts", "message"),
    [
        (np.max, [0.5, 0.3, 0.2], "whole numbers"),
        (np.max, [0, 0], "0 observations"),
        (np.log, [1, 0], "finite"),
        (lambda p: np.outer(p, p), [1, 2], "shape"),
    ],
)
def test_bad_counts_or_a_bad_function_are_refused(q, counts, message):
    with pytest.raises(ValueError, match=message):
        lk.frequency_substitution(q, counts)


@pytest.mark.parametrize("p", [0, 0.001, 0.5, 1])
def test_an_extreme_beside_a_smooth_part_leaves_no_standard_error(p):
    est = lk.plug_in(lambda F: F.quantile(p) - F.moment(1), X)
    assert est.params == pytest.approx(np.quantile(X, p, method="inverted_cdf") - X.mean())
    assert np.isnan(est.se).all()


def test_observations_read_without_their_weights_give_no_wrong_figure():
    est = lk.plug_in(lambda F: F.moment(2) - F.x.mean() ** 2, X)
    assert est.params == pytest.approx(X.var())
    assert np.isnan(est.se).all() and "F.weights" in est.notes[0]
    with pytest.raises(ValueError, match="counts would be ignored"):
        lk.plug_in(lambda F: F.x.mean(), [1, 2, 3], counts=[5, 1, 1])


def gini(F):
    """Half the mean absolute difference, from the weights in order."""
    order = np.argsort(F.x)
    x, w = F.x[order], F.weights[order]
    return w @ (x * (2 * np.cumsum(w) - w - 1))


def correlation(F):
    cov = np.cov(F.x.T, aweights=F.weights)
    return cov[0, 1] / np.sqrt(cov[0, 0] * cov[1, 1])


def correlation_influence(data):
    x, y = ((data - data.mean(axis=0)) / data.std(axis=0)).T
    return x * y - np.mean(x * y) * (x**2 + y**2) / 2


@pytest.mark.parametrize(
    ("functional", "influence", "columns", "most"),
    [
        (lambda F: read_directly(F)[1], lambda x: (x - x.mean()) ** 2, (), 150),
        (lambda F: F.weights @ np.log(F.x), np.log, (), 1000),
        (lambda F: F.weights[F.x > 3].sum(), lambda x: x > 3, (), 1000),
        (gini, lambda x: np.array([abs(x - each).mean() for each in x]), (), 1000),
        (correlation, correlation_influence, (2,), 150),
        (lambda F: F.weights @ np.sqrt(F.x.prod(1)), lambda x: np.sqrt(x.prod(1)), (2,), 4000),
    ],
)
def test_a_functional_of_the_weights_needs_no_tilt_for_each_observation(
    functional, influence, columns, most
):
    x, calls = np.random.default_rng(4).gamma(2, size=(5000, *columns)), []
    est = lk.plug_in(lambda F: calls.append(1) or functional(F), x)
    assert est.se[0] == pytest.approx(np.std(influence(x)) / np.sqrt(5000), rel=1e-5)
    assert len(calls) < most


def test_an_influence_that_the_observations_do_not_show_is_still_found():
    outside = np.random.default_rng(5).normal(size=60)
    est = lk.plug_in(lambda F: F.weights @ (F.x + outside), X)
    assert est.se[0] == pytest.approx(np.std(X + outside) / np.sqrt(60))


def test_an_infinite_value_is_allowed_where_the_functional_is_finite():
    x = np.r_[X, np.inf]
    est = lk.plug_in(lambda F: [F.prob(lambda x: x > 2), F.weights @ np.exp(-F.x)], x)
    assert est.se == pytest.approx(np.std([x > 2, np.exp(-x)], axis=1) / np.sqrt(61), rel=1e-5)
    with pytest.raises(ValueError, match="infinite value in row 60"):
        lk.plug_in(lambda F: F.moment(1), x)
