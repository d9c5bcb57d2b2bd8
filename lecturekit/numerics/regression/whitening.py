"""Take the units and offsets out of a regression, without losing the digits that they hide."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from lecturekit.numerics import linalg
from lecturekit.numerics.inputs import Array


@np.errstate(all="ignore")
def whiten(X: Array, counts: Array, names: Sequence[str]) -> tuple[Array, Array]:
    """`q` and `root` with ``X @ root = q``, whose columns are orthogonal with mean square 1.

    `root` is triangular with a positive diagonal. Raises as `linalg.factor` does.
    """
    scaled, n = X if (counts == 1).all() else X * np.sqrt(counts)[:, None], counts.sum()
    gram, root = scaled.T @ scaled, np.full((X.shape[1],) * 2, np.nan)
    sizes = np.sqrt(np.diag(gram))
    with suppress(np.linalg.LinAlgError):
        root = np.linalg.inv(np.linalg.cholesky(gram).T)
    if not (sizes @ np.abs(root) < 100).all():  # Cholesky is quicker, but squares the condition
        root = linalg.factor(scaled, names)[1]
        root, sizes = root * np.sign(np.diag(root)), linalg.lengths(scaled)
    cancelling, root = np.flatnonzero(sizes @ np.abs(root) > 100), root * np.sqrt(n)
    q = (root.T @ X.T).T  # stored by columns, which makes products with it quicker
    # Where large terms cancel, rounding would hide which rows depend on each other.
    for j in cancelling:
        q[:, j] = linalg.exact_residuals(X, np.zeros(len(X)), -root[:, j])
    return q, root
