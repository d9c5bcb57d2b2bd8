"""Get close to a regression quantile, fast (Portnoy and Koenker 1997).

Nothing here need be exact: `vertex` finishes the search and verifies it. The columns of `q` are
orthogonal with mean square 1, counting repeats.
"""

import numpy as np

from lecturekit.numerics.inputs import Array
from lecturekit.numerics.tolerances import TINY


def approach(q: Array, y: Array, counts: Array, tau: float) -> Array:
    """Coefficients that nearly minimise the check loss of ``y - q @ gamma``."""
    (m, d), gamma = q.shape, np.zeros(q.shape[1])
    for _ in range(3):  # least squares, with outliers drawn in
        gamma += (counts * _clipped(y - q @ gamma, 5)) @ q / counts.sum()
    keep = int(2 * np.sqrt(d * m) / (4 * tau * (1 - tau)) ** 0.1) + 50 * d
    if 4 * keep < m:
        gamma = _pilot(q, y, counts, tau, gamma)
    residuals = _clipped(y - q @ gamma, 1e4)
    distance = np.abs(residuals) / (np.sqrt(np.einsum("ij,ij->i", q, q)) + TINY)

    # Merge the rows surely above the fit into one, and those surely below into another.
    unsure = np.zeros(m, dtype=bool)
    while 4 * keep < m:
        unsure |= distance <= np.partition(distance, keep)[keep]
        for _ in range(3):
            sides = np.array([residuals > 0, residuals < 0]) * (counts * ~unsure)
            rows = np.vstack([q[unsure] * counts[unsure, None], sides @ q])
            move = _interior(rows, np.append((counts * residuals)[unsure], sides @ residuals), tau)
            wrong = ~unsure & ((residuals - q @ move > 0) != (residuals > 0))
            if not wrong.any():
                return gamma + move
            if wrong.sum() > keep:
                break
            unsure |= wrong
        keep *= 3
    return gamma + _interior(q * counts[:, None], counts * residuals, tau)


def _clipped(residuals: Array, multiple: float) -> Array:
    """Residuals drawn in to a multiple of their usual size. A quantile feels only their signs."""
    sizes = np.abs(residuals[:: 1 + len(residuals) // 2000])
    limit = multiple * np.median(sizes[sizes > 0]) if sizes.any() else np.inf
    return np.clip(residuals, -limit, limit)


def _pilot(q: Array, y: Array, counts: Array, tau: float, gamma: Array) -> Array:
    """A few Newton steps, with the curvature taken from the residuals nearest to 0."""
    residuals = y - q @ gamma
    gamma = (
        gamma + np.quantile(residuals[:: 1 + len(y) // 20000], tau) * (counts @ q) / counts.sum()
    )
    residuals, share = y - q @ gamma, min(0.1, tau, 1 - tau) + 20 * len(gamma) / len(y)
    for _ in range(4):
        sizes = np.abs(residuals)
        width = np.quantile(sizes[:: 1 + len(y) // 20000], share)
        near = np.flatnonzero(sizes <= width)
        curvature = q[near].T * counts[near] @ q[near]
        slope = (counts * (tau - (residuals < 0))) @ q
        move = 2 * width * np.linalg.lstsq(curvature, slope)[0]
        change = q @ move
        for _ in range(10):  # halve a step that ends on a steeper slope than it began on
            if (counts * (tau - (residuals < change))) @ change >= -slope @ move / 2:
                break
            move, change = move / 2, change / 2
        gamma, residuals = gamma + move, residuals - change
    return gamma


@np.errstate(all="ignore")
def _interior(X: Array, y: Array, tau: float) -> Array:
    """Frisch-Newton: maximise ``y @ a`` over a in [0, 1] with ``X' a = (1 - tau) X' 1``.

    The multipliers of those equations are the coefficients. `above` and `below` are the two parts
    of each residual; at the optimum ``a * below`` and ``(1 - a) * above`` are 0.
    """
    (m, d), unit = X.shape, np.abs(y).mean() or 1.0
    beta, a, b = np.zeros(d), np.full(m, 1 - tau), np.full(m, tau)
    above, below = np.maximum(y / unit, 0) + 0.01, np.maximum(-y / unit, 0) + 0.01

    def longest(u: Array, du: Array, v: Array, dv: Array) -> float:
        return 0.9995 / max(0.9995, -(du / u).min(), -(dv / v).min())

    for _ in range(60):
        gap, weight = a @ below + b @ above, 1 / (below / a + above / b)
        normal = X.T * weight @ X
        if not (gap > 1e-10 * min(tau, 1 - tau) and np.isfinite(normal).all()):
            break
        inverse = np.linalg.pinv(normal, hermitian=True)
        aim_a = aim_b = np.zeros(m)
        for _ in range(2):  # Mehrotra's predictor, then his corrector
            pull = above - below + aim_a - aim_b
            move = inverse @ ((weight * pull) @ X)
            da = weight * (pull - X @ move)
            d_below, d_above = aim_a - below * (1 + da / a), aim_b - above * (1 - da / b)
            s, t = longest(a, da, b, -da), longest(below, d_below, above, d_above)
            left = (a + s * da) @ (below + t * d_below) + (b - s * da) @ (above + t * d_above)
            mu = (left / gap) ** 3 * gap / (2 * m)
            aim_a, aim_b = (mu - da * d_below) / a, (mu + da * d_above) / b
        if not np.isfinite(left):
            break
        a, b, beta = a + s * da, b - s * da, beta + t * move
        above, below = above + t * d_above, below + t * d_below
    return unit * beta
