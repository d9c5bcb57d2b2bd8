"""Covariances of regression coefficients, with notes where the data give none."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from lecturekit.numerics import linalg
from lecturekit.numerics.inputs import Array
from lecturekit.numerics.linalg import Errors, unknown
from lecturekit.numerics.tolerances import INVOLVED, TIE
from lecturekit.numerics.wording import NO_SPREAD

UNSEEN = 1e-10  # the share of the largest density below which a direction has none


@np.errstate(over="ignore", invalid="ignore")  # an Estimate says when that has happened
def least_squares_errors(
    kind: str, q: Callable[[], Array], root: Array, residuals: Array, counts: Array, exact: bool
) -> Errors:
    """The ``"classical"`` or ``"sandwich"`` covariance of a least-squares fit.

    The rows of the design X and the `residuals` have been multiplied by the roots of their
    counts over their variances. ``root @ root.T`` is the inverse of X'X; `q` gives ``X @ root``.
    """
    n, d = counts.sum(), len(root)
    if n == d or (exact and kind == "sandwich"):
        return unknown(d, NO_SPREAD)
    if exact:
        return np.zeros((d, d)), ("The fit is exact, to rounding error, so sigma is 0.",)
    if kind == "classical":
        half = root * (linalg.length(residuals) / np.sqrt(n - d))
        return half @ half.T, ()
    shares = (counts > 0) / np.sqrt(np.maximum(counts, 1))  # of one observation in its row
    rows, residuals = q() * shares[:, None], residuals * shares
    cov = linalg.sandwich(np.eye(d), rows * residuals[:, None], counts, root)
    # A row of leverage 1 has residual 0 whatever its variance.
    alone = _moved(root, rows[(counts > 0) & ((rows**2).sum(axis=1) > 1 - TIE)].T)
    note = "A coefficient that rests on a single observation has no sandwich standard error."
    return linalg.blanked(cov, alone), (note,) if alone.any() else ()


@np.errstate(over="ignore", invalid="ignore")
def powell_errors(
    q: Array, root: Array, residuals: Array, counts: Array, tau: float, noise: Array
) -> Errors:
    """The sandwich of Powell (1991) for a regression quantile.

    ``q = X @ root`` is as `whiten` gives it, and `noise` is the rounding of each residual.
    """
    n, d = counts.sum(), len(root)
    zero = np.abs(residuals) <= noise
    ties = counts @ zero
    if ties == n:
        return unknown(d, NO_SPREAD)
    if n * min(tau, 1 - tau) < max(5, 2 * d):
        return unknown(d, "Too few observations lie beyond this quantile for standard errors.")
    # Past this, neighbouring values of y are more than 1.5 standard errors apart.
    if ties - d > 1.5 * np.sqrt(n * tau * (1 - tau)):
        return unknown(
            d,
            f"{ties:.0f} observations lie exactly on the fit. Standard errors need y to have a "
            "density there, and a response with so many ties has none.",
        )

    # The fit makes d residuals zero, which says nothing of their density.
    free = counts * np.where(zero, 1 - d / ties, 1)
    spread = _spread(q, np.abs(residuals), counts, zero)
    near, kernel, close = _kernel(q, residuals / spread, free, tau)
    rows, density = q[near], kernel * (free / spread)[near]
    # A direction that only the kernel's tails reach has not been measured.
    values, vectors = np.linalg.eigh(rows.T * (density * close) @ rows)
    seen = values > UNSEEN * values[-1]
    inverse = np.linalg.pinv(rows.T * density @ rows, UNSEEN, hermitian=True)

    # The squared scores have mean tau (1 - tau) at each x only if the quantile is linear in x.
    above, below = tau**2, (1 - tau) ** 2
    squares = counts * np.where(zero, tau * (1 - tau), np.where(residuals > 0, above, below))
    meat = n / 4 * np.eye(d) if tau == 0.5 else q.T * squares @ q
    half = root @ inverse @ np.linalg.cholesky(meat)
    cov = half @ half.T
    blind = _moved(root, vectors[:, ~seen]) | ~np.isfinite(np.diag(cov))
    note = "Some coefficients have too few observations near the fit for a standard error."
    return linalg.blanked(cov, blind), (note,) if blind.any() else ()


def _kernel(
    q: Array, residuals: Array, counts: Array, tau: float
) -> tuple[NDArray[np.intp], Array, NDArray[np.bool_]]:
    """A uniform kernel from the quantile tau - h to tau + h, blurred by the error of the fit.

    Without the blur, a slope's standard error turns on whether one or two rows of high leverage
    happen to fall inside. Returns the rows that count, their kernels, and which of them lie within
    one error of the window.
    """
    from scipy.special import ndtr, ndtri

    n, z = counts.sum(), ndtri(tau)  # h is that of Hall and Sheather (1988), for 95% intervals
    cube = 1.5 * ndtri(0.975) ** 2 * np.exp(-z * z) / (2 * np.pi * (2 * z * z + 1) * n)
    h = min(np.cbrt(cube), 0.8 * tau, 0.8 * (1 - tau))
    low, high = np.quantile(residuals, [tau - h, tau + h], weights=counts, method="inverted_cdf")
    # The standard error of each fitted value, were the density 2 h / (high - low) at every row.
    error = np.sqrt(tau * (1 - tau) / n * np.einsum("ij,ij->i", q, q)) * (high - low) / (2 * h)
    outside = np.maximum(low - residuals, residuals - high)
    near = np.flatnonzero((outside < 8 * error) & (error > 0))
    r, error = residuals[near], error[near]
    kernel = (ndtr((high - r) / error) - ndtr((low - r) / error)) / (high - low)
    return near, kernel, outside[near] < error


def _spread(q: Array, sizes: Array, counts: Array, zero: NDArray[np.bool_]) -> Array:
    """A rough log-linear fit to the sizes of the residuals, to widen the kernel where they are."""
    low, high = np.quantile(
        sizes, [0.2, 0.9], weights=np.where(zero, 0, counts), method="inverted_cdf"
    )
    high = min(high, 1e6 * low)  # beyond this they are wild values, not a wider spread
    logs = np.log(np.clip(sizes, low, high) / low)
    centre = counts @ logs / counts.sum()
    return np.exp(
        np.clip(centre + q @ (counts * (logs - centre) @ q) / counts.sum(), 0, logs.max())
    )


def _moved(root: Array, directions: Array) -> NDArray[np.bool_]:
    """Which coefficients change along any of these unit vectors in the coordinates of q."""
    return np.abs(root @ directions).max(axis=1, initial=0) > INVOLVED * linalg.lengths(root.T)
