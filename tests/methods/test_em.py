"""General EM: published fits, Theorem 1 as a check on the caller, and its diagnoses."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import lecturekit as lk

both = pytest.mark.parametrize("accelerate", [True, False])
DAYS = np.array([162, 267, 271, 185, 111, 61, 27, 8, 3, 1])
LINKAGE = (15 + np.sqrt(53809)) / 394  # the root of Rao's likelihood equation


@pytest.fixture(scope="module")
def classic(reference):
    cases = json.loads((reference / "classic" / "expected.json").read_text())
    return lambda data, fit: cases[data]["fits"][fit]["recomputed"]


def linkage_loglik(theta):
    return [125, 38, 34] @ np.log(np.r_[2 + theta, 1 - theta, theta] / 4)


def linkage(start=0.5, spoil=lambda theta: theta, **options):
    return lk.em(
        lambda theta: 125 * theta / (2 + theta),
        lambda hidden: spoil((hidden + 34) / (hidden + 72)),
        start,
        **{"loglik": linkage_loglik} | options,
    )


class Deaths:
    """A mixture of two Poisson laws in (weight1, rate1, rate2), which counts its E-steps."""

    e_steps = 0

    def joint(self, theta):
        x, rate = np.arange(10), np.where(theta[1:] >= 0, theta[1:], np.nan)[:, None]
        return [[theta[0]], [1 - theta[0]]] * np.exp(-rate) * rate**x / special.gamma(x + 1)

    def e_step(self, theta):
        self.e_steps += 1
        joint = self.joint(theta)
        return DAYS * joint / joint.sum(axis=0)

    def m_step(self, p):
        return [p[0].sum() / DAYS.sum(), *(p @ np.arange(10) / p.sum(axis=1))]

    def loglik(self, theta):
        return DAYS @ np.log(self.joint(theta).sum(axis=0))

    def fit(self, start, **options):
        return lk.em(self.e_step, self.m_step, start, loglik=self.loglik, **options)


def two_normals(x, start, **options):
    def joint(theta):
        log_f = stats.norm.logpdf(x, theta[1:3, None], theta[3:, None])
        return np.log([[theta[0]], [1 - theta[0]]]) + log_f

    def m_step(p):
        mean = np.average([x, x], axis=1, weights=p)
        variance = np.average((x - mean[:, None]) ** 2, axis=1, weights=p)
        return [p[0].mean(), *mean, *np.sqrt(variance)]

    return lk.em(
        lambda theta: np.exp(joint(theta) - np.logaddexp(*joint(theta))),
        m_step,
        start,
        loglik=lambda theta: np.logaddexp(*joint(theta)).sum(),
        **options,
    )


@pytest.mark.parametrize("start", [(0.3, 0.2, 0.5), (0.3, 0.3, 0.3)])
@pytest.mark.parametrize("bounds", [None, [(0, 1)] * 3])
def test_three_shares_that_sum_to_one_are_refused_as_not_free(bounds, start):
    def loglik(theta):
        a, b, o = theta / theta.sum()
        return [186, 38, 13, 284] @ np.log([a * (a + 2 * o), b * (b + 2 * o), 2 * a * b, o * o])

    def e_step(theta):
        return [186, 38] * theta[:2] / (theta[:2] + 2 * theta[2])

    def m_step(pure):
        return np.r_[pure + [199, 51], 792 - pure.sum()] / 1042

    with pytest.raises(ValueError, match=r"a \+ b \+ o equal to 1.*Leave out o"):
        lk.em(e_step, m_step, dict(zip("abo", start, strict=True)), loglik=loglik, bounds=bounds)


@pytest.mark.parametrize("high", [None, 0.8])
def test_free_parameters_that_sum_to_one_by_symmetry_are_fitted(high):
    heads = np.array([1, 2, 2, 8, 8, 9])  # in ten tosses of either of two coins

    def joint(theta):
        return stats.binom.pmf(heads, 10, theta[:, None]) / 2

    est = lk.em(
        lambda theta: joint(theta) / joint(theta).sum(axis=0),
        lambda w: w @ heads / (10 * w.sum(axis=1)),
        [0.3, 0.7],
        loglik=lambda theta: np.log(joint(theta).sum(axis=0)).sum(),
        bounds=[(0, 1), (0, high)],
    )
    assert_allclose(est.params, [1 / 6, high or 5 / 6], atol=0.001)


@both
@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_a_censored_exponential_loses_the_censored_share_of_information(classic, unit, accelerate):
    expected = classic("gehan", "exponential")
    events, exposure, n = expected["events"][0], expected["exposure"][0] * unit, 21
    est = lk.em(
        lambda mean: exposure + (n - events) * mean,
        lambda total: total / n,
        unit,
        loglik=lambda mean: -events * np.log(mean) - exposure / mean,
        accelerate=accelerate,
    )
    log_mean = est.delta(lambda mean: np.log(mean / unit))
    assert_allclose(log_mean.params, expected["coef"][0], rtol=1e-8)
    assert_allclose(log_mean.se, expected["se"][0], rtol=1e-6)
    assert est.rate == pytest.approx(1 - events / n, abs=1e-7)


@both
def test_slow_em_reaches_the_maximum_of_the_death_notices(classic, accelerate):
    model, expected = Deaths(), classic("death_notices", "mixture")
    est = model.fit([0.3, 1, 2.5], accelerate=accelerate)
    assert_allclose(est.params, [expected["weight"][0], *expected["rate"]], rtol=1e-8)
    assert_allclose(est.se, [expected["se_weight"], *expected["se_rate"]], rtol=1e-5)
    assert est.rate == pytest.approx(expected["em_rate"], abs=1e-7)
    assert model.e_steps <= 20 if accelerate else model.e_steps > 3000


@settings(max_examples=12)
@given(st.floats(0.05, 0.95), st.floats(0.1, 2), st.floats(2.2, 9))
def test_no_accelerated_step_lowers_the_likelihood(weight, low, high):
    model = Deaths()
    est = model.fit([weight, low, high])
    assert_allclose(est.path[[0, -1]], [[weight, low, high], est.params], rtol=0)
    assert np.diff([model.loglik(theta) for theta in est.path]).min() > -1e-10
    assert est.loglik == pytest.approx(-1989.94586, abs=1e-5)


@both
@pytest.mark.parametrize("start", [0.1, 0.9])
@pytest.mark.parametrize("factor", [1.1, 0.9, 1.001, 2, -1])
def test_an_m_step_off_by_a_factor_is_called_wrong(factor, start, accelerate):
    with pytest.raises(lk.EstimationError, match="A step is wrong"):
        linkage(start, lambda theta: factor * theta, accelerate=accelerate)


@both
def test_an_m_step_that_forgets_a_parameter_is_called_wrong(accelerate):
    with pytest.raises(lk.EstimationError, match="A step is wrong"):
        lk.em(
            lambda theta: theta,
            lambda theta: [1, theta[1]],
            [0, 0],
            loglik=lambda theta: -np.sum((theta - 1) ** 2),
            accelerate=accelerate,
        )


def test_acceleration_does_not_return_a_negative_weight():
    f, g, counts = np.array([0.8, 0.2]), np.array([0.5, 0.5]), np.array([44, 56])

    def fit(**options):  # as a formula, the likelihood of w f + (1 - w) g peaks at w = -0.2
        return lk.em(
            lambda w: w * f / (w * f + (1 - w) * g),
            lambda p: counts @ p / 100,
            0.5,
            loglik=lambda w: counts @ np.log(w * f + (1 - w) * g),
            **options,
        )

    with pytest.raises(lk.EstimationError, match="give bounds"):
        fit()
    est = fit(bounds=[(0, 1)])
    assert est["theta"] == 0 and est.rate == pytest.approx(counts @ (f / g) / 100, abs=1e-6)


def test_plain_em_does_not_leave_a_saddle_and_says_so():
    with pytest.raises(lk.NotConverged, match="not a strict maximum") as caught:
        Deaths().fit([0.5, 2, 2], accelerate=False)
    assert_allclose(caught.value.path[-1], [0.5, 2364 / 1096, 2364 / 1096])
    assert Deaths().fit([0.5, 2, 2]).loglik == pytest.approx(-1989.94586, abs=1e-5)


@both
@pytest.mark.parametrize("unit", [1e-9, 1])
def test_a_collapsing_component_is_no_estimate_and_no_wrong_step(unit, accelerate):
    x = unit * np.r_[stats.norm.ppf(np.linspace(0.02, 0.98, 30)), 9]
    with pytest.raises(lk.NoEstimate, match="without limit"):
        two_normals(x, [0.8, 0, 9 * unit, unit, 2 * unit], accelerate=accelerate)


@both
@pytest.mark.parametrize(("unit", "origin"), [(1e-9, 0), (1e9, 0), (1, 1e7)])
def test_a_hand_written_mixture_agrees_with_the_model_in_any_units(unit, origin, accelerate):
    x = lk.datasets.load("faithful")["waiting"]
    model = lk.models.normal_mixture(x)
    scale, shift = np.r_[1, [unit] * 4], np.r_[0, origin, origin, 0, 0]
    est = two_normals(unit * x + origin, [0.5, 50, 80, 5, 5] * scale + shift, accelerate=accelerate)
    assert_allclose((est.params - shift) / scale, np.delete(model.params, 1), rtol=1e-7)
    assert_allclose(est.se / scale, model.se[1:], rtol=1e-5)
    assert est.rate == pytest.approx(model.rate, abs=1e-5)


@both
def test_parameters_seen_only_through_their_sum_are_not_identified(accelerate):
    with pytest.raises(lk.NoEstimate, match="a and b are not identified"):
        lk.em(
            lambda theta: theta,
            lambda theta: theta + (1 - theta.sum()) / 4,
            {"a": 0, "b": 0},
            loglik=lambda theta: -((theta.sum() - 1) ** 2),
            accelerate=accelerate,
        )


@both
def test_bounds_matter_only_where_they_bind(accelerate):
    loose = linkage(0.3, bounds=[(0, 1)], accelerate=accelerate)
    assert_allclose([loose.params, loose.se], [[LINKAGE], linkage().se], rtol=1e-6)
    tight = linkage(0.3, bounds=[(0, 0.5)], accelerate=accelerate)
    assert tight["theta"] == 0.5 and np.isnan(tight.se).all() and "boundary" in tight.notes[0]


def test_a_rate_of_one_gives_no_standard_error():
    est = lk.em(lambda t: t, lambda t: 1 / (2 - t), 0.5, loglik=lambda t: 10 * np.log(t * (2 - t)))
    assert est["theta"] == pytest.approx(1)
    assert np.isnan(est.se).all() and "give bounds" in est.notes[0]


def test_the_profile_interval_and_the_criteria_follow_from_the_likelihood():
    est, top = linkage(n=197), linkage_loglik(LINKAGE)

    def excess(theta):
        return 2 * (top - linkage_loglik(theta)) - stats.chi2.ppf(0.9, 1)

    ends = [optimize.brentq(excess, LINKAGE, end) for end in (0.1, 0.99)]
    assert_allclose(est.profile_interval("theta", 0.9), ends, rtol=1e-8)
    assert_allclose([est.aic, est.bic], [2 - 2 * top, np.log(197) - 2 * top])
    assert np.isnan(linkage().bic)


@both
def test_too_few_iterations_raise_with_the_path(accelerate):
    with pytest.raises(lk.NotConverged, match="after 2 iterations") as caught:
        linkage(max_iter=2, accelerate=accelerate)
    assert_allclose(caught.value.path[:, 0], [0.5, 0.6082474227, 0.6243210504])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loglik": lambda theta: np.ones(4)}, "loglik returned shape"),
        ({"start": 2}, "loglik returned nan"),
        ({"spoil": lambda theta: [theta, theta]}, "m_step returned shape"),
        ({"spoil": lambda theta: theta * np.nan}, "m_step returned .nan"),
        ({"bounds": [(0.6, 1)]}, "outside its bounds"),
        ({"max_iter": 0}, "max_iter"),
        ({"n": 2.5}, "n must be"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        linkage(**options)


def test_a_step_that_works_in_place_spoils_neither_the_start_nor_the_path():
    def e_step(theta):
        theta *= 125 / (2 + theta)
        return theta

    start = np.array([0.5])
    est = lk.em(e_step, lambda h: (h + 34) / (h + 72), start, loglik=linkage_loglik)
    assert start[0] == est.path[0, 0] == 0.5
    assert_allclose(est.params, LINKAGE, rtol=1e-9)


@both
@pytest.mark.parametrize(
    ("means", "start", "edge"),
    [
        ([3, 0], [0.5], "theta = 0"),
        ([0, 3], [0.5], "theta = 1"),
        ([-1, 0, 4], [0.3, 0.3], r"\] = 1"),
    ],
)
def test_right_steps_towards_a_boundary_ask_for_bounds(means, start, edge, accelerate):
    densities = stats.norm.pdf(np.random.default_rng(0).normal(-0.5, 1, (50, 1)), means)

    def joint(weights):
        return densities * np.append(weights, 1 - weights.sum())

    def fit(**options):
        return lk.em(
            lambda weights: joint(weights) / joint(weights).sum(axis=1, keepdims=True),
            lambda chances: chances.mean(axis=0)[:-1],
            start,
            loglik=lambda weights: np.log(joint(weights).sum(axis=1)).sum(),
            accelerate=accelerate,
            **options,
        )

    with pytest.raises(lk.NotConverged, match=f"{edge}.*lies on that boundary"):
        fit()
    if len(start) == 1:
        assert fit(bounds=[(0, 1)]).params == [means[0] == 0]


@both
def test_a_variance_that_creeps_to_zero_asks_for_bounds(accelerate):
    x = np.random.default_rng(0).normal(0, 0.6, 50)  # of variance 1 + theta, in the model
    with pytest.raises(lk.NotConverged, match="theta = 0.*give bounds"):
        lk.em(
            lambda v: (v / (1 + v) * x) ** 2 + v / (1 + v),
            np.mean,
            1,
            loglik=lambda v: -np.sum(np.log(1 + v) + x**2 / (1 + v)) / 2,
            accelerate=accelerate,
        )


@both
def test_a_maximum_that_happens_to_lie_at_zero_is_no_boundary(accelerate):
    est = lk.models.linear_combinations([-1, 1], [0, 0], start=5, accelerate=accelerate)
    assert abs(est["mu"]) < 1e-8 and est.se[0] > 0


def test_the_jumps_cost_less_than_a_few_hessians():
    rng, calls = np.random.default_rng(0), []
    x = rng.normal(np.arange(12), 1, (400, 12))
    seen = rng.random(x.shape) < 0.4
    est = lk.em(
        lambda mean: np.where(seen, x, mean),
        lambda filled: filled.mean(axis=0),
        np.zeros(12),
        loglik=lambda mean: calls.append(0) or -np.sum(seen * (x - mean) ** 2) / 2,
    )
    assert_allclose(est.params, np.average(x, axis=0, weights=seen), atol=1e-8)
    assert_allclose(est.se, seen.sum(axis=0) ** -0.5, rtol=1e-5)
    assert est.rate == pytest.approx(1 - seen.mean(axis=0).min(), abs=1e-6)
    assert len(calls) < 4 * 12**2
