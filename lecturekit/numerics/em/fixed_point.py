"""Iterate a map that must never lower a log-likelihood, and verify where it ends.

A small step proves little: the error is about step * rate / (1 - rate). So the log-likelihood
itself, through `minimise`, says where the maximum is and whether the map has reached it.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from lecturekit.errors import EstimationError, NotConverged, shown
from lecturekit.numerics.em import diagnosis
from lecturekit.numerics.em.diagnosis import ROUNDING, no_maximum, unfinished, wrong_step
from lecturekit.numerics.em.jumps import SETTLED, Jumps
from lecturekit.numerics.inputs import Array, Function
from lecturekit.numerics.minimising import Minimum, Objective, expand, minimise, require_bounded

SLIGHT = 1e-6  # a gain in log-likelihood below which it is time to look for the limit
OPENING, CYCLES = 3, 30  # the plain steps that choose the hill, and the most with jumps between
FINISHING = 2000  # the most iterations of the search that follows, which a flat ridge can need
REPELLING = 1.001  # a rate at which the map surely leads away from a point
REACHED, STALLED = 1e-9, 1e-3  # how near the maximum a path must come, in standard errors
LEVEL = 1e-4  # the slope, per standard error, that a fixed point may have
LARGE = 2500  # a log-likelihood whose rounding limits the digits of its curvature
TENDING = 1e-7  # the same for a maximum on a bound, as a fraction of the first log-likelihood


class Ascent:
    """A run of the map `update`, which extends `path`. `objective` is minus the log-likelihood."""

    def __init__(
        self, update: Function, objective: Objective, names: Sequence[str], start: Array, limit: int
    ) -> None:
        self.update, self.objective, self.names, self.max_iter = update, objective, names, limit
        self.path, self.jumps = [start], Jumps(objective)
        self._recent: dict[bytes, Array] = {}
        self.accelerate, self.steps = False, 0
        self.due = 0  # the length of a plain path at which to look for its limit again

    def finish(self, iterate: Callable[[], Minimum], accelerate: bool) -> tuple[Minimum, float]:
        """The maximum that `iterate` leads to by calls of `advance`, and the map's rate there."""
        if accelerate:
            # Newton may stray where loglik is finite but means nothing, as at a negative weight.
            # The map then fails or is repelled, and only plain steps can say who is at fault.
            with suppress(EstimationError):
                self._begin(accelerate=True)
                best = iterate()
                if not (rate := diagnosis.rate(self.update, best)) > REPELLING:
                    return best, rate
        self._begin(accelerate=False)
        best = iterate()
        return best, diagnosis.rate(self.update, best)

    def loglik(self, theta: Array) -> float:
        """The log-likelihood; on a bound, its limit from within."""
        return -float(self._terms(theta)[0])

    def require_rounding(self, theta: Array, new: Array) -> None:
        """Raise unless a step's fall in the log-likelihood is no more than rounding error."""
        objective, base = self.objective, self._terms(theta)
        fall = objective.change(new, base)
        if fall > ROUNDING * objective.size(base) and not fall <= 10 * objective.noise(theta):
            # A collapsing density ends in NaN or in rounding error, through no fault of the steps.
            self._require_no_pole(theta)
            self._require_no_pole(new + (theta - new) * 2.0**-50)
            effect = f"falls by {fall:.3g}" if fall < np.inf else "is not finite"
            raise wrong_step(
                f"from {shown(theta)} it goes to {shown(new)}, where the log-likelihood "
                f"{effect}, and an EM step never lowers it"
            )

    def advance(self, new: Array, gain: float) -> Minimum | None:
        """Add a plain step to the path. Returns the maximum, once that is the verified limit."""
        if len(self.path) > self.max_iter:
            raise unfinished(self.path)
        self.path.append(new)
        self.steps += 1
        return self.accelerated(gain) if self.accelerate else self.plain(gain)

    def accelerated(self, gain: float) -> Minimum | None:
        """Follow a plain step with a guarded jump, or finish if the gains are slight."""
        path = self.path
        if self.steps < OPENING:  # let EM choose the hill
            return None
        if gain > SETTLED:
            new, leap = self.jumps.after(path[-2], path[-1], self._terms(path[-1]))
            if leap > 0:
                path.append(new)
            if gain + leap > SLIGHT and self.steps < CYCLES:
                return None
        best = self._maximum()  # by Newton's steps alone
        path.extend(best.path[1:])
        if len(path) > self.max_iter:
            raise unfinished(path[: self.max_iter + 1])
        new = self.update(best.theta)
        if best.local is not None or np.isfinite(new).all():  # only a right map stays there
            self.require_rounding(best.theta, self.objective.box.clip(new))
        return replace(best, path=np.array(path))

    def plain(self, gain: float) -> Minimum | None:
        """The maximum, if plain steps have reached it, or show that it is their limit."""
        objective, path, theta = self.objective, self.path, self.path[-1]
        if gain > SLIGHT or len(path) <= min(OPENING, self.max_iter):
            return None
        if due := len(path) > self.due:
            self.reach = np.array([objective.reach(theta, j) for j in range(len(theta))])
        last_digit = np.spacing(abs(theta))
        stalled = (abs(theta - path[-2]) <= 4 * last_digit + ROUNDING / 100 * self.reach).all()
        if stalled or due:
            diagnosis.require_inside(self.update, objective, path, self.names)
            if stalled:
                self._require_summit()
            self.best, self.due = self._maximum(), 4 * len(path)
        best = self.best
        # On a bound, or where rounding error stalls it, the path only tends to the maximum.
        if best.local is None:
            gap = self.loglik(best.theta) - self.loglik(theta)
            if abs(gap) <= TENDING * objective.size(objective.terms(path[0])):
                return best
        else:
            error, se = abs(theta - best.theta), np.diag(best.local.inverse()) ** 0.5
            if (error <= REACHED * se).all():
                return replace(best, path=np.array(path))
            if stalled and (error <= STALLED * se + 1000 * last_digit).all():
                return best
        if stalled:
            raise no_maximum(path)
        return None

    def _begin(self, accelerate: bool) -> None:
        self.accelerate, self.steps, self.due = accelerate, 0, 0
        self.jumps = Jumps(self.objective)
        del self.path[1:]

    def _terms(self, theta: Array) -> Array:
        key = theta.tobytes()
        if key not in self._recent:  # the end of one step is the start of the next
            self._recent = dict(list(self._recent.items())[-2:])
            self._recent[key] = self.objective.terms(theta)
        return self._recent[key]

    def _maximum(self) -> Minimum:
        """The verified maximum that lies uphill of the end of the path."""
        theta, objective = self.path[-1], self.objective
        if not self.jumps.current:  # else the last jump found a parabola here
            self._require_no_pole(theta)
        # The search gets one term, held away from 0. A large total rounds, and departs from its
        # parabola, as a sum of that many terms of 1 would, so it gets as many repeats.
        top, size = self.loglik(theta), objective.size(self._terms(theta))
        n = size if size > LARGE else 1.0

        def term(point: Array) -> Array:
            return (objective.function(point)[:1] - top - size) / n

        mean = replace(objective, function=term, counts=np.array([n]))
        try:
            return replace(minimise(mean, theta, self.names, FINISHING), objective=objective)
        except NotConverged as error:
            raise NotConverged(str(error), [*self.path, *error.path[1:]]) from None

    def _require_no_pole(self, theta: Array) -> None:
        midway = self.path[len(self.path) // 2]  # from a far start, any peak would look like one
        require_bounded(self.objective, [midway, theta], self.names)

    def _require_summit(self) -> None:
        """Raise if a fixed point has a slope, or curves upwards."""
        theta = self.path[-1]
        local = expand(self.objective, theta)
        near = STALLED * (theta - self.path[0])  # a bound that the path only tends to
        if local.rough or not self.objective.box.holds(theta + near):
            return
        rounding = abs(np.linalg.pinv(local.basis)) @ np.spacing(abs(theta))
        if (abs(local.gradient) > LEVEL + 10 * local.gradient_error + 1000 * rounding).any():
            raise wrong_step(f"its limit {shown(theta)} does not solve the likelihood equations")
        if (np.linalg.eigvalsh(local.hessian) < -local.resolution).any():
            raise no_maximum(self.path)
