"""Run an estimator many times, on any number of workers, and keep what the summaries need."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from lecturekit.errors import EstimationError
from lecturekit.estimate import Estimate
from lecturekit.numerics.inputs import Array, checks

PATIENCE = 2.0  # the seconds after which a run shows its progress


class Fit(NamedTuple):
    """What is kept of one estimate."""

    names: tuple[str, ...]
    table: Array  # a row for each parameter: estimate, standard error, low, high
    n: int | None


def record(value: Any, level: float) -> Fit:
    """Reduce what an estimator returned: an `Estimate`, a number, a vector or a dict."""
    if isinstance(value, Estimate):
        table = np.column_stack([value.params, value.se, value.conf_int(level)])
        fit = Fit(value.names, table, value.n)
    else:
        named = isinstance(value, Mapping)
        params = np.atleast_1d(list(value.values()) if named else value)
        if params.dtype.kind not in "biuf" or params.ndim != 1 or not params.size:
            raise TypeError(
                "estimator must return an Estimate, a number, a vector or a dict of numbers, "
                f"but returned {value!r:.80}."
            )
        names = tuple(map(str, value)) if named else checks.labels("theta", len(params))
        fit = Fit(names, np.column_stack([params, np.full((len(params), 3), np.nan)]), None)
    if not np.isfinite(fit.table[:, 0]).all():
        raise EstimationError("The estimator returned NaN or an infinite value.")
    return fit


def run(
    estimator: Callable[[Any], Any],
    make: Callable[[Any], Any],
    draws: Iterable[Any],
    total: int,
    level: float,
    n_jobs: int,
) -> list[Fit | str]:
    """The fit to ``make(draw)`` for each draw, in order, or the reason why there is none."""
    from joblib import Parallel, delayed

    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be a number of workers, or -1 for all, but is {n_jobs!r}.")
    tasks = (delayed(_attempt)(estimator, make, draw, level, i) for i, draw in enumerate(draws))
    with _blas().limit(limits=1):  # workers that are threads share this setting
        return list(with_progress(Parallel(n_jobs, return_as="generator")(tasks), total))


def stack(fits: Sequence[Fit | str], names: tuple[str, ...] | None = None) -> dict[str, Any]:
    """The fields of `Replicates`."""
    names = names or next((fit.names for fit in fits if isinstance(fit, Fit)), ())
    table = np.full((len(fits), len(names), 4), np.nan)
    for i, fit in enumerate(fits):
        if isinstance(fit, str):
            continue
        if fit.names != names:
            raise ValueError(
                f"estimator must return the same parameters every time, but gave {names} "
                f"at first and {fit.names} in replicate {i}."
            )
        table[i] = fit.table
    return {
        "names": names,
        "params": table[..., 0],
        "se": table[..., 1],
        "intervals": table[..., 2:],
        "causes": {i: fit for i, fit in enumerate(fits) if isinstance(fit, str)},
    }


def cause(error: EstimationError) -> str:
    """How a failure is recorded."""
    return f"{type(error).__name__}: {error}"


def _attempt(
    estimator: Callable[[Any], Any], make: Callable[[Any], Any], draw: Any, level: float, i: int
) -> Fit | str:
    try:
        with _blas().limit(limits=1):
            data = make(draw)
            try:
                return record(estimator(data), level)
            except EstimationError as error:
                return cause(error)
    except Exception as error:
        error.add_note(f"This happened in replicate {i}.")
        raise


@cache
def _blas() -> Any:
    """The thread pools of NumPy and SciPy, whose size decides how a long sum is rounded."""
    import scipy.linalg  # noqa: F401  (it brings a pool of its own)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def with_progress(results: Iterable[Any], total: int) -> Iterable[Any]:
    """Show a bar as the `results` come, if they are slow and someone is watching."""
    if not _watched():
        return results
    from tqdm.auto import tqdm

    return tqdm(results, total=total, unit="fit", delay=PATIENCE, leave=False)


def _watched() -> bool:
    """Whether a person is there. A program that runs a notebook, as a build does, bars input."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel"):
        return bool(getattr(shell, "parent_header", {}).get("content", {}).get("allow_stdin"))
    return sys.stderr is not None and sys.stderr.isatty()
