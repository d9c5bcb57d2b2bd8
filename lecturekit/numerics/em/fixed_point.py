"""Iterate a map that must never lower a log-likelihood, and verify where it ends.

A small step proves little: the error is about step * rate / (1 - rate). So the log-likelihood
itself, through `minimise`, says where the maximum is and whether the map has reached it.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from lecturekit.errors import EstimationError, NotConverged, shown
from lecturekit.numerics.em.diagnosis import (
    no_maximum,
    rate,
    require_inside,
    unfinished,
    wrong_step,
)
from lecturekit.numerics.inputs import Array, Function
from lecturekit.numerics.minimising import (
    Minimum,
    Objective,
    expand,
    line_search,
    minimise,
    require_bounded,
)

SLIGHT = 1e-6  # a gain in log-likelihood below which it is time to look for the limit


@dataclass(frozen=True, eq=False)
class Ascent:
    """A run of the map `update`, which extends `path`. `objective` is minus the log-likelihood."""

    update: Function
    objective: Objective
    names: Sequence[str]
    path: list[Array]
    max_iter: int

    def step(self) -> float:
        """Take one plain step, hold it to Theorem 1, and return its gain."""
        theta, objective = self.path[-1], self.objective
        if len(self.path) > self.max_iter:
            raise unfinished(self.path)
        new, base = objective.box.clip(self.update(theta)), objective.terms(theta)
        fall = objective.change(new, base)
        if fall > 1e-12 * objective.size(base) and not fall <= 10 * objective.noise(theta):
            # A collapsing density ends in NaN or in rounding error, through no fault of the steps.
            self._require_no_pole(theta)
            self._require_no_pole(new + (theta - new) * 2.0**-50)
            effect = f"falls by {fall:.3g}" if fall < np.inf else "is not finite"
            raise wrong_step(
                f"from {shown(theta)} it goes to {shown(new)}, where the log-likelihood "
                f"{effect}, and an EM step never lowers it"
            )
        self.path.append(new)
        return -fall

    def maximum(self) -> Minimum:
        """The verified maximum that lies uphill of the end of the path."""
        self._require_no_pole(self.path[-1])
        try:
            return minimise(self.objective, self.path[-1], self.names)
        except NotConverged as error:
            raise NotConverged(str(error), [*self.path, *error.path[1:]]) from None

    def finish(self, accelerate: bool) -> tuple[Minimum, float]:
        """The maximum that the map leads to, and the map's rate there."""
        if accelerate:
            # Newton may stray where loglik is finite but means nothing, as at a negative weight.
            # The map then fails or is repelled, and only plain steps can say who is at fault.
            with suppress(EstimationError):
                best = self.accelerated()
                if not (fraction := rate(self.update, best)) > 1.001:
                    return best, fraction
            del self.path[1:]
        best = self.plain()
        return best, rate(self.update, best)

    def accelerated(self) -> Minimum:
        """Alternate plain steps with guarded Newton steps."""
        objective, path, guess = self.objective, self.path, None
        for cycle in range(30):
            gain = self.step()
            if cycle < 2:  # let EM choose the hill
                continue
            theta, base = path[-1], objective.terms(path[-1])
            local = expand(objective, theta, guess)
            guess, move = local.axes, local.newton_step() if local.convex else theta - path[-2]
            new = line_search(objective, theta, base, move)[0]
            if objective.box.touches(new).any():  # EM may be unable to leave a bound
                new = (theta + new) / 2
            leap = max(-objective.change(new, base), 0)
            path += [new] * (leap > 0)
            if gain + leap < SLIGHT:
                break
        best = self.maximum()
        path.extend(best.path[1:])
        if len(path) > self.max_iter:
            raise unfinished(path[: self.max_iter + 1])
        if best.local is not None or np.isfinite(self.update(best.theta)).all():
            self.step()  # only a right map stays at the maximum
            path.pop()
        return replace(best, path=np.array(path))

    def plain(self) -> Minimum:
        """Take plain steps until they reach a verified maximum, or show that it is their limit."""
        objective, path = self.objective, self.path
        due, reach, best = 0, np.zeros(len(path[0])), None
        while True:
            gain, theta = self.step(), path[-1]
            if gain > SLIGHT or len(path) <= min(3, self.max_iter):
                continue
            if len(path) > due:
                reach = np.array([objective.reach(theta, j) for j in range(len(theta))])
            stalled = (abs(theta - path[-2]) <= 4 * np.spacing(abs(theta)) + 1e-14 * reach).all()
            if stalled or len(path) > due:
                require_inside(self.update, objective, path, self.names)
            if stalled:
                self._require_summit()
            if stalled or len(path) > due:
                best, due = self.maximum(), 4 * len(path)
            assert best is not None
            # On a bound, or where rounding error stalls it, the path only tends to the maximum.
            if best.local is None:
                gap = objective.change(theta, objective.terms(best.theta))
                if abs(gap) <= 1e-7 * objective.size(objective.terms(path[0])):
                    return best
            else:
                error, se = abs(theta - best.theta), np.diag(best.local.inverse()) ** 0.5
                if (error <= 1e-9 * se).all():
                    return replace(best, path=np.array(path))
                if stalled and (error <= 1e-3 * se + 1e3 * np.spacing(abs(theta))).all():
                    return best
            if stalled:
                raise no_maximum(path)

    def _require_no_pole(self, theta: Array) -> None:
        midway = self.path[len(self.path) // 2]  # from a far start, any peak would look like one
        require_bounded(self.objective, [midway, theta], self.names)

    def _require_summit(self) -> None:
        """Raise if a fixed point has a slope, or curves upwards."""
        theta = self.path[-1]
        local = expand(self.objective, theta)
        near = 1e-3 * (theta - self.path[0])  # a bound that the path only tends to
        if local.rough or not self.objective.box.holds(theta + near):
            return
        rounding = abs(np.linalg.pinv(local.basis)) @ np.spacing(abs(theta))
        if (abs(local.gradient) > 1e-4 + 10 * local.gradient_error + 1e3 * rounding).any():
            raise wrong_step(f"its limit {shown(theta)} does not solve the likelihood equations")
        if (np.linalg.eigvalsh(local.hessian) < -local.resolution).any():
            raise no_maximum(self.path)
