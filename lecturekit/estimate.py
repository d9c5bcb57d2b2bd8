"""The result of every estimator.

To add members, subclass with ``@result``. Array fields become read-only copies; override
`_summary` to print more, and `conf_int` for another kind of interval.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar, dataclass_transform

import numpy as np

from lecturekit import tables
from lecturekit.errors import EstimationError
from lecturekit.numerics import float_range
from lecturekit.numerics.functionals import delta_method
from lecturekit.numerics.inputs import Array, callbacks, checks

T = TypeVar("T")


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field,))
def result(cls: type[T]) -> type[T]:
    """Make a frozen, keyword-only dataclass that keeps `Estimate`'s way of printing."""
    return dataclass(frozen=True, kw_only=True, eq=False, repr=False)(cls)


class ReadOnly:
    """A result that holds read-only copies of its arrays, even after pickling."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            if isinstance(value, np.ndarray):
                value = value.copy()
                value.setflags(write=False)
            self.__dict__[name] = value


@result
class Estimate(ReadOnly, tables.Tabular):
    """An estimate with its standard errors. It is frozen, and prints as a table.

    Attributes
    ----------
    params : ndarray
        The estimate, a 1-d array. ``est["mu"]`` gives one parameter by name.
    names : tuple of str
        The names of the parameters.
    cov : ndarray
        The covariance of the estimate; NaN where regular theory does not hold.
    n : int or None
        The sample size, if it is known.
    method : str
        How the estimate was made, in a few words.
    notes : tuple of str
        What to know before using it, such as why a standard error is NaN.
    path : ndarray
        The iterates, one a row, the start first; a single row for a closed form.

    Examples
    --------
    >>> import lecturekit as lk
    >>> est = lk.models.hardy_weinberg([5, 3, 2])
    >>> est["theta"]
    0.65
    >>> est.conf_int().round(3)
    array([[0.441, 0.859]])
    """

    params: Array
    names: tuple[str, ...]
    cov: Array
    n: int | None
    method: str
    notes: tuple[str, ...] = ()
    path: Array = field(default_factory=lambda: np.empty(0))
    _degrees: int | None = None  # of the t law for intervals; None for the normal

    def __post_init__(self) -> None:
        params = np.array(self.params, dtype=float).reshape(-1)
        d = len(params)
        cov = np.asarray(self.cov, dtype=float).reshape(d, d)
        cov, notes = float_range.screened(params, cov, tuple(self.notes))
        state = dict(vars(self))
        state.update(
            params=params,
            names=tuple(self.names),
            notes=notes,
            cov=cov,
            path=np.asarray(self.path if len(self.path) else params, dtype=float).reshape(-1, d),
        )
        self.__setstate__(state)

    def __getitem__(self, name: str | int) -> float:
        return float(self.params[checks.position(name, self.names)])

    def __contains__(self, name: object) -> bool:
        return name in self.names

    @property
    def se(self) -> Array:
        """The standard errors; NaN where regular theory does not hold."""
        se = np.sqrt(np.diag(self.cov))
        se.flags.writeable = False
        return se

    def conf_int(self, level: float = 0.95) -> Array:
        """Confidence intervals, one ``(low, high)`` row per parameter.

        They are Wald intervals, the estimate plus or minus a multiple of its standard error,
        unless the estimator says otherwise.
        """
        from scipy.special import ndtri, stdtrit

        p = (1 + checks.fraction(level, "level")) / 2
        reach = (stdtrit(self._degrees, p) if self._degrees else ndtri(p)) * self.se
        return np.column_stack([self.params - reach, self.params + reach])

    def delta(self, f: Callable[[Array], Any]) -> "Estimate":
        """The estimate of ``f(params)``, with its covariance by the delta method.

        Parameters
        ----------
        f : callable
            Returns a number, a vector, or a dict from names to numbers.

        Examples
        --------
        >>> import lecturekit as lk
        >>> est = lk.models.hardy_weinberg([5, 3, 2])
        >>> est.delta(lambda theta: {"P(AA)": theta[0] ** 2}).se.round(4)
        array([0.1386])
        """
        function, params, keys = callbacks.named(f, self.params, "f")
        cov, notes = delta_method(function, self.params, params, self.cov)
        return Estimate(
            params=params,
            names=keys or checks.labels("f", len(params)),
            cov=cov,
            n=self.n,
            method=f"{self.method}, delta method",
            notes=self.notes + notes,
            _degrees=self._degrees,
        )

    def _summary(self) -> dict[str, str]:
        """Figures to print under the table, by label."""
        return {}

    def _table(self) -> tuple[str, list[list[str]], list[str]]:
        title = self.method[:1].upper() + self.method[1:]
        rows = [["parameter", "estimate", "std. error", "lower 95%", "upper 95%"]]
        for name, value, se, limits in zip(
            self.names, self.params, self.se, self.conf_int(), strict=True
        ):
            ends = [tables.figure(limit, se) for limit in limits]
            rows.append([name, tables.figure(value, se), tables.error(value, se), *ends])
        summary = ", ".join(f"{label} {value}" for label, value in self._summary().items())
        footer = ([summary] if summary else []) + [f"Note: {note}" for note in self.notes]
        return title if self.n is None else f"{title}, n = {self.n}", rows, footer


@result
class LikelihoodEstimate(Estimate):
    """An `Estimate` that maximises a likelihood.

    Attributes
    ----------
    loglik : float
        The maximum of the log-likelihood, with all the constants of the density.

    Examples
    --------
    >>> import lecturekit as lk
    >>> est = lk.models.hardy_weinberg([5, 3, 2])
    >>> round(est.aic, 3)
    23.739
    >>> est.profile_interval("theta").round(3)
    array([0.432, 0.832])
    """

    loglik: float
    # (j, drop) -> the values of parameter j at which the profile is `drop` below its maximum
    _profile: Callable[[int, float], tuple[float, float]] | None = None
    # how many equations tie the parameters together, such as weights that sum to 1
    _constraints: int = 0

    @property
    def aic(self) -> float:
        """Akaike's criterion, ``2 d - 2 loglik`` for d free parameters; smaller is better."""
        return 2 * (len(self.params) - self._constraints) - 2 * self.loglik

    @property
    def bic(self) -> float:
        """Schwarz's criterion, ``d log(n) - 2 loglik``; NaN if n is unknown."""
        log_n = np.nan if self.n is None else np.log(float(self.n))
        return float((len(self.params) - self._constraints) * log_n - 2 * self.loglik)

    def profile_interval(self, name: str | int, level: float = 0.95) -> Array:
        """The likelihood-ratio interval ``(low, high)`` for one parameter.

        It holds the values around the estimate that a likelihood-ratio test does not reject, the
        other parameters being fitted afresh at each. An end that the data do not fix is the
        parameter's bound, or infinite.
        """
        from scipy.special import chdtri

        j, level = checks.position(name, self.names), checks.fraction(level, "level")
        if self._profile is None:
            raise EstimationError("The likelihood-ratio interval is not valid for this fit.")
        return np.array(self._profile(j, float(chdtri(1, 1 - level)) / 2))

    def _summary(self) -> dict[str, str]:
        figures = {"log-likelihood": self.loglik, "AIC": self.aic, "BIC": self.bic}
        shown = {k: tables.figure(v, 0.1) for k, v in figures.items() if not np.isnan(v)}
        return shown | super()._summary()


@result
class ContrastEstimate(Estimate):
    """An `Estimate` that minimises a contrast.

    Attributes
    ----------
    objective : float
        The minimum of the mean contrast.
    """

    objective: float

    def _summary(self) -> dict[str, str]:
        return {"mean contrast": tables.figure(self.objective)} | super()._summary()
