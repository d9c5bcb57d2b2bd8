"""At the ends of the floating-point range, a standard error is right or is NaN with a note."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import lecturekit as lk

RNG = np.random.default_rng(0)
X, Y = np.column_stack([np.ones(60), RNG.normal(size=60)]), RNG.normal(3, 1, 60)
FITS = {
    "response": lambda c: lk.least_squares(X, c * Y),
    "design": lambda c: lk.least_squares(X / c, Y, cov="sandwich"),
    "l1": lambda c: lk.l1_regression(X, c * Y),
    "plug-in": lambda c: lk.plug_in(lambda F: F.moment(1), c * Y),
    "mle": lambda c: lk.mle(lambda x, theta: stats.norm.logpdf(x, *theta), c * Y, [3 * c, c]),
    "delta": lambda c: lk.models.normal(Y).delta(lambda theta: c * theta),
}


@pytest.mark.filterwarnings("ignore:(overflow|invalid value) encountered")
@pytest.mark.parametrize("c", [1e-200, 1e-160, 1e-140, 1e140, 1e160, 1e200])
@pytest.mark.parametrize("fit", FITS.values(), ids=FITS)
def test_a_standard_error_is_lost_only_if_its_square_is_out_of_range(fit, c):
    est, plain = fit(c), fit(1)
    lost = abs(np.log10(c)) > 150
    assert_allclose(est.params / c, plain.params, rtol=1e-8)
    assert_allclose(est.se / c, np.nan if lost else plain.se, rtol=1e-6)
    assert bool(est.notes) == lost


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("c", [1e-100, 1e-79, 1e79, 1e100])
def test_a_normal_variance_loses_its_standard_error_and_the_mean_keeps_its_own(c):
    est = lk.models.normal(c * Y)
    assert_allclose(est.params, [c * Y.mean(), c * c * Y.var()])
    assert_allclose(est.se, [c * Y.std() / np.sqrt(60), np.nan])
    assert "Change the units" in est.notes[0]
    assert_allclose(est.profile_interval(1) / c**2, lk.models.normal(Y).profile_interval(1))


@pytest.mark.parametrize("c", [1e-200, 1e-160, 1e160, 1e200])
def test_a_normal_variance_that_is_itself_out_of_range_is_refused(c):
    with pytest.raises(ValueError, match="Change the units"):
        lk.models.normal(c * Y)


@pytest.mark.parametrize("c", [1e-200, 1e200])
def test_a_profile_interval_needs_no_standard_error(c):
    assert_allclose(FITS["mle"](c).profile_interval(0) / c, FITS["mle"](1).profile_interval(0))


def test_an_exact_fit_keeps_its_standard_errors_of_zero():
    est = lk.least_squares([[1, 0], [1, 1], [1, 2]], [0, 2, 4])
    assert est.se.tolist() == [0, 0]
    assert len(est.notes) == 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("c", [1e-100, 1e-79, 1e79, 1e100])
def test_normal_regression_keeps_the_standard_errors_of_its_coefficients(c):
    est, plain = lk.models.normal_regression(X, c * Y), lk.models.normal_regression(X, Y)
    assert_allclose(est.params / [c, c, c * c], plain.params)
    assert_allclose(est.se / c, [*plain.se[:2], np.nan])
    assert "Change the units" in est.notes[0]


@pytest.mark.parametrize("c", [1e-200, 1e-160, 1e160, 1e200])
def test_normal_regression_refuses_a_variance_that_is_out_of_range(c):
    with pytest.raises(ValueError, match="Change the units"):
        lk.models.normal_regression(X, c * Y)


@pytest.mark.parametrize("c", [1e-200, 1e200])
@pytest.mark.parametrize("cov", ["classical", "sandwich"])
def test_a_fit_is_not_exact_because_its_sum_of_squares_is_out_of_range(c, cov):
    plain = lk.least_squares(X, Y, cov=cov)
    line = lk.least_squares(c * X, c * Y, cov=cov)
    curve = lk.nonlinear_least_squares(np.dot, c * X, c * Y, [1, 1], cov=cov)
    for est in (line, curve):
        assert_allclose([*est.se, est.sigma / c], [*plain.se, plain.sigma])
        assert not est.notes


@pytest.mark.parametrize("c", [1e-10, 1e-20, 1e-25, 1e-34, 1e-60])
@pytest.mark.parametrize("start", [0, 1, "near"])
def test_equations_hold_to_the_last_digits_of_tiny_data(c, start):
    first, squares = c if start == "near" else start, (Y - Y.mean()) ** 2
    se = np.array([Y.std(), squares.std()]) / np.sqrt(60)
    mean = lk.estimating_equations(np.subtract, c * Y, first)
    both = lk.method_of_moments(lambda t: (t[0], t[0] ** 2 + t[1]), c * Y, [first, first**2])
    assert_allclose([mean.params[0] / c, mean.se[0] / c], [Y.mean(), se[0]])
    assert_allclose(both.params / [c, c * c], [Y.mean(), Y.var()])
    assert_allclose(both.se / [c, c * c], se)
    assert not mean.notes + both.notes


@pytest.mark.parametrize("c", [1e-20, 1e-34])
def test_a_start_far_above_tiny_data_gives_no_false_root(c):
    def gamma(theta):
        shape, scale = theta
        return shape * scale, shape * (shape + 1) * scale**2

    expected = [Y.mean() ** 2 / Y.var(), c * Y.var() / Y.mean()]
    assert_allclose(lk.method_of_moments(gamma, c * Y, [1, c]).params, expected)
    try:
        assert_allclose(lk.method_of_moments(gamma, c * Y, [1, 1]).params, expected)
    except lk.EstimationError as error:
        assert "another start" in str(error)
