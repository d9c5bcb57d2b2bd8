"""Find a verified local minimum, or say why there is none. Estimators enter here."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from lecturekit.errors import EstimationError, NotConverged
from lecturekit.numerics import linalg, wording
from lecturekit.numerics.inputs import Array, checks
from lecturekit.numerics.minimising import diagnosis, kinks, outliers
from lecturekit.numerics.minimising.descent import descend
from lecturekit.numerics.minimising.objective import Objective
from lecturekit.numerics.minimising.quadratic import Quadratic

MAX_ITER = 500


@dataclass(frozen=True, eq=False)
class Minimum:
    """A local minimum. `local` is None where regular theory fails, and `notes` then say why."""

    objective: Objective
    path: Array
    local: Quadratic | None
    notes: tuple[str, ...] = ()
    at_wall: bool = False  # the support moves with theta

    @property
    def theta(self) -> Array:
        """The minimiser."""
        return self.path[-1]

    @property
    def value(self) -> float:
        """The sum of the user's function there: a log-likelihood comes back with its own sign."""
        terms = self.objective.terms(self.theta)
        return float(self.objective.sign * self.objective.counts @ terms)

    @np.errstate(over="ignore", invalid="ignore")  # an Estimate says when that has happened
    def covariance(self, kind: str) -> linalg.Errors:
        """The inverse Hessian (``"information"``) or the ``"sandwich"``, and all the notes."""
        if self.local is None:
            return linalg.unknown(len(self.theta), *self.notes)
        if kind == "information":
            return self.local.inverse(), self.notes
        cov = self.local.sandwich(self.objective.counts)
        return cov, self.notes + (wording.NO_SPREAD,) * bool(np.isnan(cov).any())


@np.errstate(all="ignore")
def minimise(
    objective: Objective, start: Array, names: Sequence[str], max_iter: int = MAX_ITER
) -> Minimum:
    """Minimise from `start`, where the objective must be finite.

    Raises `NoEstimate` if there is no minimum or it is not identified, and `NotConverged` if
    the search fails.
    """
    checks.positive_integer(max_iter, "max_iter")
    best = _without_huge_terms(objective, [start], names, max_iter)
    best = best or _search(objective, [start], names, max_iter)
    # Far from the minimum all the terms are large, and an outlier's may not stand out.
    return _without_huge_terms(objective, list(best.path), names, max_iter) or best


def _without_huge_terms(
    objective: Objective, path: list[Array], names: Sequence[str], max_iter: int
) -> Minimum | None:
    """The minimum with tangents in place of any huge terms; None unless they hold all the way."""
    if lines := outliers.tangents(objective, path[-1]):
        with suppress(EstimationError):  # only the objective itself can justify a verdict
            best = _search(lines.put_into(objective), path, names, max_iter)
            if lines.hold_at(objective, best.theta):
                return replace(best, objective=objective)
    return None


def _search(
    objective: Objective, path: list[Array], names: Sequence[str], max_iter: int
) -> Minimum:
    """Descend from the end of `path`, and judge the point reached."""
    for rounds_left in reversed(range(4)):
        try:
            local, regular = descend(objective, path, max_iter)
        except NotConverged:
            diagnosis.require_bounded(objective, path, names)
            raise
        if regular and not objective.box.touches(path[-1]).any():
            if kinks.nearby(objective, local):
                return Minimum(objective, np.array(path), None, (kinks.NOTE,))
            return Minimum(objective, np.array(path), local)
        at_wall = not regular and diagnosis.at_wall(objective, path, names)
        diagnosis.require_bounded(objective, path, names)
        lower = diagnosis.explore(
            objective, path, local, regular, names, wall=at_wall, last=not rounds_left
        )
        if lower is None:
            break
        path.append(lower)
    if not regular:
        diagnosis.require_quiet(objective, path, names)
    note = diagnosis.irregularity(objective, path[-1], local, at_wall, names)
    return Minimum(objective, np.array(path), None, (note,), at_wall)
