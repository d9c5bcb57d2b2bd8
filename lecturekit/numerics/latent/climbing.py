"""Climb from many starts, or on many samples, to verified maxima of a model with hidden labels.

Each cycle takes a damped Newton step and then an EM step. Heavy damping leaves EM, which keeps
to the hill that it starts on; the damping falls for as long as the likelihood rises.

`theta` has shape (problems, rows, labels). Derivatives are per observation, in units that make
the complete information the identity. There an EM step is about the gradient, and the
eigenvalues of the observed information are 1 minus EM's rates.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from lecturekit.numerics.float_range import LEAST
from lecturekit.numerics.inputs import Array

PURE = 4.0  # the damping from which a cycle is an EM step alone
LEAST_DAMPING, NEAR_DAMPING, MOST_DAMPING = 1e-12, 1e-9, 16 * PURE
SINGULAR = 1e-8  # the fraction of the complete information that counts as none
SETTLED = 1e-7  # a Newton step so short that the next is lost in rounding
LEVEL = 1e-10  # a slope, or a distance from plain EM's limit, that counts as none
SLIGHT = 1e-6  # a slope too small to lead anywhere, or a count too small to be a component's
ROUNDING = 1e-14  # the relative error of a mean log density, and the error of its slope
PATIENCE = 50  # the cycles that an emptied component is given to fill again


class Problems(Protocol):
    """What a climb needs of a model; `mixture.Mixture` describes each method."""

    def take(self, which: Any) -> "Problems": ...
    def update(self, theta: Array) -> Array: ...
    def expand(self, theta: Array) -> tuple[Array, Array, Array]: ...
    def moved(self, theta: Array, step: Array) -> Array: ...
    def units(self, theta: Array) -> Array: ...
    def least_count(self, theta: Array) -> Array: ...
    def collapsed(self, theta: Array) -> NDArray[np.bool_]: ...


class End(IntEnum):
    """How a climb ended."""

    MAXIMUM = 0
    UNFINISHED = 1
    COLLAPSED = 2
    STATIONARY = 3  # at a saddle, or with a component that is empty or repeats another


@dataclass(frozen=True, eq=False)
class Climbs:
    """Where each problem ended, with `expand`'s value and information there."""

    theta: Array
    end: NDArray[np.int_]
    value: Array
    information: Array
    history: list[tuple[NDArray[np.intp], Array]]  # which problems moved, and to where

    def path(self, i: int) -> Array:
        """The iterates of problem `i`."""
        return np.concatenate([theta[which == i] for which, theta in self.history])

    def only(self, i: int) -> "Climbs":
        """Problem `i` alone."""
        path = self.path(i)
        history = [(np.zeros(len(path), dtype=np.intp), path)]
        return Climbs(
            self.theta[[i]], self.end[[i]], self.value[[i]], self.information[[i]], history
        )


@np.errstate(all="ignore")
def climb(
    model: Problems, start: Array, max_iter: int, *, accelerate: bool = True, near: bool = False
) -> Climbs:
    """Climb from each start; `near` says that they are close enough for Newton's method."""
    size, d = len(start), start[0].size
    theta, end, history = start.copy(), _health(model, start), [(np.arange(size), start)]
    value, gradient = np.full(size, -np.inf), np.zeros((size, d))
    information = np.zeros((size, d, d))
    damping = np.full(size, NEAR_DAMPING if near else MOST_DAMPING)
    live, done = np.flatnonzero(end == End.UNFINISHED), 0
    new, pure = start[live], np.ones(len(live), dtype=bool)
    while live.size:
        problems, steps = model.take(live), bool(done or not near)
        # Plain EM is judged less and less often, since that costs more than a step.
        for _ in range(0 if accelerate else min(max(done // 32, 2), max_iter - done - 1)):
            ahead = problems.update(new)
            if (_health(problems, ahead) != End.UNFINISHED).any():
                break
            new, done = ahead, done + 1
            history.append((live, new))
        new, done = problems.update(new) if steps else new, done + 1

        found, health = problems.expand(new), _health(problems, new)
        health[(health == End.UNFINISHED) & ~np.isfinite(found[2].sum((1, 2)))] = End.STATIONARY
        rises = found[0] >= value[live] - ROUNDING * (1 + abs(value[live]))
        keep = (health == End.UNFINISHED) & (pure | rises)
        moved = live[keep]
        for kept, part in zip((theta, value, gradient, information), (new, *found), strict=True):
            kept[moved] = part[keep]
        if steps:
            history.append((moved, new[keep]))
        eased = (damping[live] * np.where(keep, 1 / 4, 16)).clip(LEAST_DAMPING, MOST_DAMPING)
        damping[live] = eased

        here, (curvatures, axes) = theta[live], np.linalg.eigh(information[live])
        slopes = np.vecdot(axes.mT, gradient[live, None])
        verdict = _verdict(problems, here, slopes, curvatures, accelerate, late=done > PATIENCE)
        end[live] = verdict = np.where(pure & ~keep, health, verdict)
        top, going = verdict == End.MAXIMUM, (verdict == End.UNFINISHED) & (done < max_iter)
        step = _step(slopes, curvatures, np.where(top, 0, eased)[:, None])
        new = problems.moved(here, np.vecdot(axes, step[:, None]))
        if accelerate and top.any():  # one more Newton step doubles the digits
            theta[live[top]] = new[top]
            history.append((live[top], new[top]))
        pure = (eased >= PURE) | (not accelerate)
        new[pure] = here[pure]
        live, new, pure = live[going], new[going], pure[going]
    return Climbs(theta, end, value, information, history)


def retrace(model: Problems, best: Climbs, starts: Iterable[Array], max_iter: int) -> Climbs:
    """Plain EM from the first of `starts` that leads to `best`; others may climb another hill."""
    for start in starts:
        plain = climb(model, start[None], max_iter, accelerate=False)
        same = np.allclose(plain.value, best.value, 100 * ROUNDING, 100 * ROUNDING)
        if same or plain.end[0] == End.UNFINISHED:
            break
    return plain


def _step(slopes: Array, curvatures: Array, damping: Array) -> Array:
    """The damped step along the eigenvectors. At a saddle it leaves by the way that curves up."""
    step = slopes / (abs(curvatures) + damping)
    stuck = (abs(slopes).max(axis=1) < SLIGHT) & (curvatures[:, 0] < -SINGULAR)
    if stuck.any():
        push = 0.1 * abs(curvatures[:, 0]) / (abs(curvatures[:, 0]) + damping[:, 0])
        step[:, 0] += stuck * np.copysign(push, slopes[:, 0])
    return step / np.maximum(2 * np.sqrt(np.vecdot(step, step)), 1)[:, None]


def _verdict(
    model: Problems, theta: Array, slopes: Array, curvatures: Array, accelerate: bool, late: bool
) -> NDArray[np.int_]:
    """Judge by the length of the Newton step, which a slow EM step understates."""
    least, slope = curvatures[:, 0], abs(slopes).max(axis=1)
    rounding = 8 * (np.spacing(abs(theta)) / (model.units(theta) + LEAST)).max(axis=(1, 2))
    wanted = SETTLED * least + rounding if accelerate else LEVEL + rounding / least
    settled = (abs(slopes) < wanted[:, None] * curvatures + ROUNDING).all(axis=1)
    top = settled & (least > SINGULAR + 100 * slope)  # just off a level ridge, it seems to curve
    stationary = (abs(least) <= SINGULAR) & (slope < LEVEL + rounding)
    if not accelerate:  # plain EM cannot leave a saddle
        stationary |= (least < 0) & (slope < ROUNDING + rounding)
    stationary |= (model.least_count(theta) < SLIGHT) & (top | late & (slope < SLIGHT))
    return np.where(stationary, End.STATIONARY, np.where(top, End.MAXIMUM, End.UNFINISHED))


def _health(model: Problems, theta: Array) -> NDArray[np.int_]:
    """Unfinished, unless a component has collapsed or is empty."""
    health = np.where(np.isfinite(theta).all(axis=(1, 2)), End.UNFINISHED, End.STATIONARY)
    health[model.collapsed(theta)] = End.COLLAPSED
    return health
