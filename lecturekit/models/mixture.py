"""What mixtures share, whatever the law of their components: the result, and the way to it."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from lecturekit.estimate import result
from lecturekit.methods.em import EMEstimate
from lecturekit.numerics import wording
from lecturekit.numerics.inputs import Array, arrays, checks
from lecturekit.numerics.latent import End, Family, Mixture, mixture_inference, mixture_starts

SMALL = 10  # the observations below which, or below sqrt(n), a component gets a note


@result
class MixtureEstimate(EMEstimate):
    """An `EMEstimate` of a mixture, which can also classify and give its density.

    Examples
    --------
    >>> import lecturekit as lk
    >>> est = lk.models.normal_mixture(lk.datasets.load("faithful")["waiting"])
    >>> est.responsibilities([50, 67, 80]).round(2)
    array([[1.  , 0.  ],
           [0.42, 0.58],
           [0.  , 1.  ]])
    >>> est.pdf([50, 67, 80]).round(3)
    array([0.018, 0.006, 0.043])
    """

    _family: Family

    def responsibilities(self, x: ArrayLike) -> Array:
        """The chance of each component given each value of `x`: one row a value."""
        values = (arrays.whole if self._family.discrete else arrays.vector)(x, "x")
        return self._e_step(values)[0].T

    def pdf(self, x: ArrayLike) -> Array:
        """The fitted density at `x`, in its shape; for counts, the probability."""
        values = arrays.floats(x, "x")
        density = np.exp(self._e_step(values.ravel())[1]).reshape(values.shape)
        impossible = self._family.discrete & ((values < 0) | (values % 1 != 0))
        return np.where(impossible, 0.0, density)[()]

    @np.errstate(all="ignore")
    def _e_step(self, x: Array) -> tuple[Array, Array]:
        return self._family.e_step(x, *self.params.reshape(len(self._family.lowest) + 1, -1, 1))


def fit_mixture(
    family: Family,
    sample: checks.Sample,
    k: int,
    start: checks.Start | None,
    accelerate: bool,
    max_iter: int,
) -> MixtureEstimate:
    """Fit `k` components of a family, from `start` or from several starts."""
    k, n = checks.positive_integer(k, "k"), sample.n
    checks.positive_integer(max_iter, "max_iter")
    checks.enough(n, k * (1 + len(family.parameters)) - 1)
    names = family.names(k)
    x, counts = _tabulated(sample)
    origin = np.zeros((1 + len(family.parameters), 1))
    origin[1] = 0 if family.discrete else np.clip(0, x[0], x[-1])  # an offset costs no digits
    x -= origin[1]
    mixture = Mixture(family, x[None], counts)

    if start is None:
        best = mixture_starts.search(mixture, k, max_iter, accelerate)
    else:
        first = checked_start(start, names, family)
        best = mixture_starts.from_start(mixture, first - origin, max_iter, accelerate)
    path = best.path(0) + origin
    if start is None:
        path = path[..., np.argsort(best.theta[0, 1], kind="stable")]
    else:
        path[0] = first  # as given, to the last digit
    path = path.reshape(len(path), -1)
    if best.end[0] != End.MAXIMUM:
        raise mixture_starts.failure(best.end[0], path, k, searched=start is None)

    (theta,), (cov,), (rate,) = mixture_inference.summarise(mixture, best.theta, best.information)
    notes = small_groups(n * theta[0], "Component") * (k > 1)
    if np.isnan(cov).any():
        notes.append(wording.on_boundary([names[k]]))
    return MixtureEstimate(
        params=(theta + origin).ravel(),
        names=names,
        cov=cov,
        n=n,
        method=f"mixture of {k} {family.name}{'s' * (k > 1)}, by EM",
        notes=tuple(notes),
        path=path,
        loglik=float(n * best.value[0]),
        rate=float(rate),
        _family=family,
        _profile=partial(mixture_inference.profile, mixture, theta, origin, cov),
        _constraints=1,
    )


def small_groups(sizes: Array, noun: str) -> list[str]:
    """A note for each hidden group that accounts for few of the observations."""
    return [
        f"{noun} {j + 1} rests on about {size:.3g} of the observations. It may be there by "
        "chance, and its standard errors are rough."
        for j, size in enumerate(sizes)
        if size < max(SMALL, sizes.sum() ** 0.5)
    ]


def _tabulated(sample: checks.Sample) -> tuple[Array, Array]:
    """The distinct values in order, and their counts."""
    x, rows = np.unique(sample.data, return_counts=True)
    if sample.n == len(sample.data):
        return x, rows.astype(float)
    return x, np.bincount(np.searchsorted(x, sample.data), sample.counts).astype(float)


def checked_start(given: checks.Start, names: tuple[str, ...], family: Family) -> Array:
    """A start as a row of weights, then a row for each parameter of the components."""
    start = checks.laid_out(given, names).reshape(1 + len(family.parameters), -1)
    if (start[0] <= 0).any() or abs(start[0].sum() - 1) > 1e-6:
        raise ValueError(
            f"The weights in start must be positive and sum to 1, but are {start[0].tolist()}."
        )
    for name, low, row in zip(family.parameters, family.lowest, start[1:], strict=True):
        if (row < low if family.discrete else row <= low).any():
            raise ValueError(f"Each {name} in start must be positive, but they are {row.tolist()}.")
    return start
