"""The bootstrap: simulation from the empirical distribution."""

import inspect
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lecturekit.estimate import result
from lecturekit.numerics.inputs import Array, arrays, checks
from lecturekit.simulation.replicates import Replicates
from lecturekit.simulation.running import record, run, stack
from lecturekit.simulation.summary import Summary

GROUPS = 1000  # the most fits that the jackknife takes


@result
class BootstrapReplicates(Replicates):
    """`Replicates` from resamples, whose intervals are bias-corrected and accelerated (BCa).

    The bootstrap's standard errors are ``summary().sd``; ``se`` holds each fit's own.

    Attributes
    ----------
    estimate : ndarray
        The estimate from the data themselves.
    """

    estimate: Array
    _jackknife: Array  # the estimates with each observation, or group of them, left out

    def summary(self, truth: checks.Start | None = None) -> Summary:
        """As for `Replicates`. The default `truth` is `estimate`, as it is for a resample."""
        return super().summary(self.estimate if truth is None else truth)

    def conf_int(self, level: float = 0.95, *, method: str = "BCa") -> Array:
        """Confidence intervals from `scipy.stats.bootstrap`, one ``(low, high)`` row per parameter.

        `method` is "BCa", "percentile" or "basic". It warns if it has to leave out failed fits.
        """
        checks.option(method, "method", ["BCa", "percentile", "basic"])
        self._warn_of_failures()
        return self._limits(checks.fraction(level, "level"), method)

    def _limits(self, level: float, method: str = "BCa") -> Array:
        columns = zip(self.estimate, self._succeeded().T, self._jackknife.T, strict=True)
        return np.array([_interval(*column, level, method) for column in columns])

    def _headings(self) -> tuple[str, list[str]]:
        return "resamples", [
            "parameter",
            "estimate",
            "std. error",
            "lower 95% BCa",
            "upper 95% BCa",
        ]

    def _centre(self) -> Array:
        return self.estimate

    def _notes(self) -> list[str]:
        lost = np.isnan(self._jackknife[:, 0]).sum()
        return super()._notes() + [f"BCa leaves out {lost} failed jackknife fits."] * bool(lost)


def bootstrap(
    estimator: Callable[..., Any],
    data: Any,
    *,
    counts: ArrayLike | None = None,
    reps: int = 2000,
    rng: Any = None,
    n_jobs: int = 1,
    level: float = 0.95,
) -> BootstrapReplicates:
    """Resample the observations with replacement `reps` times, and fit each resample.

    The intervals are SciPy's, and so are the resamples of rows that a seed gives. BCa needs a
    jackknife too, which leaves out each observation in turn, or beyond 1,000 observations each of
    1,000 random groups. The bootstrap is not valid for every estimator: it fails for the uniform
    maximum, and on a boundary.

    Parameters
    ----------
    estimator : callable
        ``estimator(data)``, as in `simulate`.
    data : array_like, DataFrame, or a tuple of these
        Independent observations, one a row; the members of a tuple are resampled together. If the
        estimate's ``n`` shows that they are the counts of cells, as for `models.hardy_weinberg`,
        the counted individuals are resampled.
    counts : array_like, optional
        How many times each row was observed. An estimator with a ``counts`` argument gets the
        resampled counts there; any other gets repeated rows.
    reps, rng, n_jobs, level
        As in `simulate`.

    Returns
    -------
    BootstrapReplicates

    Raises
    ------
    EstimationError
        If the fit to the data themselves fails.

    Examples
    --------
    >>> import lecturekit as lk
    >>> lk.bootstrap(lk.models.hardy_weinberg, [342, 500, 187], rng=1)
    2000 resamples, 0 failed
    parameter  estimate  std. error  lower 95% BCa  upper 95% BCa
    theta        0.5753      0.0109         0.5544         0.5981
    """
    reps, level = checks.positive_integer(reps, "reps"), checks.fraction(level, "level")
    rng, sample = np.random.default_rng(rng), checks.sample(data, counts)
    observed, arguments = sample.counts.astype(int), _arguments(estimator)
    by_counts = counts is not None and "counts" in arguments[1:]
    if by_counts:
        estimator = partial(_with_counts, estimator, sample.data)
    fit = record(estimator(observed if by_counts else _take(sample.data, _rows(observed))), level)

    if counts is None and _are_cells(sample.data, fit.n, arguments):
        observed, by_counts = sample.data.astype(int), True
    elif counts is None:
        members = sample.data if isinstance(sample.data, tuple) else [sample.data]
        if (fit.n or 0) > sum(member.size for member in members):
            raise ValueError(
                f"The estimate rests on {fit.n} observations, but data has {sample.n} rows. "
                "Give frequencies to bootstrap itself, as counts=, so that it can resample them."
            )
    n = int(observed.sum())
    if n < 2:
        raise ValueError("The bootstrap needs at least 2 observations, but the data have 1.")

    # Only this process draws, and in order, so the workers cannot change the result.
    make: Callable[[Any], Any]
    if by_counts:
        make, jackknife = np.copy, _left_out(observed, rng)
        draws = (rng.multinomial(n, observed / n) for _ in range(reps))
    else:
        make, jackknife = partial(_take, sample.data), map(_rows, _left_out(observed, rng))
        rows = _rows(observed)
        draws = (rows[rng.integers(n, size=n)] for _ in range(reps))
    fits = run(estimator, make, chain(draws, jackknife), reps + min(n, GROUPS), level, n_jobs)
    return BootstrapReplicates(
        **stack(fits[:reps], fit.names),
        level=level,
        estimate=fit.table[:, 0],
        _jackknife=stack(fits[reps:], fit.names)["params"],
    )


def _arguments(estimator: Callable[..., Any]) -> list[str]:
    try:
        return list(inspect.signature(estimator).parameters)
    except ValueError:  # some built-in functions have no signature
        return []


def _are_cells(data: Any, n: int | None, arguments: list[str]) -> bool:
    """Whether the estimator took the data for counts. Resampling those as rows would be wrong."""
    if not (isinstance(data, np.ndarray) and data.ndim == 1):
        return False
    if n is None or n == len(data):
        return arguments[:1] == ["counts"] and bool(((data >= 0) & (data % 1 == 0)).all())
    return bool(n == data.sum() and ((data >= 0) & (data % 1 == 0)).all())


def _rows(counts: Any) -> Any:
    return np.repeat(np.arange(len(counts)), counts)


def _take(data: Any, rows: Any) -> Any:
    if isinstance(data, tuple):
        return tuple(_take(member, rows) for member in data)
    if arrays.is_pandas(data, "DataFrame"):
        return data.iloc[rows].reset_index(drop=True)
    return data[rows]


def _with_counts(estimator: Callable[..., Any], data: Any, counts: Any) -> Any:
    return estimator(_take(data, np.flatnonzero(counts)), counts=counts[counts > 0])


def _left_out(counts: Any, rng: np.random.Generator) -> Iterator[Any]:
    """The counts of each of the jackknife's samples."""
    if counts.sum() <= GROUPS:
        rows = np.arange(len(counts))
        yield from (counts - (rows == i) for i in np.repeat(rows, counts))
        return
    ungrouped = counts
    for groups_left in range(GROUPS, 0, -1):
        group = rng.binomial(ungrouped, 1 / groups_left)
        ungrouped = ungrouped - group
        yield counts - group


def _interval(
    estimate: float, resampled: Array, jackknife: Array, level: float, method: str
) -> tuple[float, float]:
    """SciPy's interval, from fits that are already made."""
    from scipy import stats

    jackknife = jackknife[~np.isnan(jackknife)]
    if len(jackknife) < 2 or np.ptp(jackknife) <= 1e-14 * abs(estimate):
        jackknife = np.array([0.0, 1.0])  # no sign of skewness, as for a tied median
    jackknife = (jackknife - jackknife.mean()) / np.ptp(jackknife)
    rows = np.arange(len(jackknife))

    def look_up(kept: Any, axis: int) -> Any:
        if kept.shape[axis] == len(rows):
            return np.float64(estimate)
        return jackknife[(rows.sum() - kept.sum(axis)).astype(int)]  # the row that is missing

    made = SimpleNamespace(bootstrap_distribution=resampled)
    return stats.bootstrap(
        (rows,),
        look_up,
        n_resamples=0,
        confidence_level=level,
        method=method,
        bootstrap_result=made,
    ).confidence_interval
