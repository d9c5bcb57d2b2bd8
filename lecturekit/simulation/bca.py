"""The bias-corrected and accelerated interval, and the estimates that it fails for."""

import numpy as np

from lecturekit.numerics.inputs import Array

ROUNDING = 1e-14  # the relative difference between two fits that says nothing
SAME = 1e-8  # the same, as a fraction of the resamples' range, for fits that come from a search
ENOUGH = 10  # the observations, or resamples, below which any estimate may look like an extreme
ATOM = 0.1  # the proportion of resamples equal to the estimate that counts as a pile


@np.errstate(all="ignore")
def interval(estimate: float, resampled: Array, jackknife: Array, level: float) -> Array:
    """Quantiles of the resampled estimates, at levels corrected for bias and for skewness."""
    from scipy.special import ndtr, ndtri

    z0 = ndtri(np.mean(resampled < estimate) + np.mean(resampled == estimate) / 2)
    a = 0.0  # if the jackknife shows no skewness, as for a tied median
    if len(jackknife) > 1 and np.ptp(jackknife) > ROUNDING * abs(estimate):
        u = (jackknife.mean() - jackknife) / np.ptp(jackknife)
        a = np.sum(u**3) / (6 * np.sum(u**2) ** 1.5)
    z = z0 + ndtri((1 + level) / 2) * np.array([-1, 1])
    levels = ndtr(z0 + z / (1 - a * z))
    return levels if np.isnan(levels).any() else np.quantile(resampled, levels)


def is_extreme(estimate: float, resampled: Array, jackknife: Array) -> bool:
    """Whether the resamples pile up on the estimate, and never pass it or hang on two values."""
    if len(resampled) < ENOUGH or not np.ptp(resampled) > ROUNDING * abs(estimate):
        return False
    errors = (resampled - estimate) / np.ptp(resampled)
    below, above = np.mean(errors < -SAME), np.mean(errors > SAME)
    felt = abs(jackknife - estimate) > SAME * np.ptp(resampled)
    rests_on_two = len(felt) >= ENOUGH and 0 < felt.sum() <= 2
    return bool(below + above < 1 - ATOM and (rests_on_two or not (below and above)))
