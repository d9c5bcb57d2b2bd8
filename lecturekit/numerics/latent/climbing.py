"""Climb from many starts, or on many samples, to verified maxima of a model with hidden labels.

Each cycle takes a damped Newton step and then an EM step. Heavy damping leaves EM, which keeps
to the hill that it starts on; the damping falls for as long as the likelihood rises.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from lecturekit.numerics.inputs import Array

SINGULAR = 1e-8  # the share of the complete information that counts as none
PURE = 4.0  # the damping from which a cycle is an EM step alone


class Problems(Protocol):
    """What a climb needs of a model: `louis.Mixture` describes each method."""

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
    information, damping = np.zeros((size, d, d)), np.full(size, 1e-9 if near else 16 * PURE)
    live, done = np.flatnonzero(end == End.UNFINISHED), 0
    new, pure = start[live], np.ones(len(live), dtype=bool)
    while live.size:
        problems = model.take(live)
        if done or not near:
            # Plain EM is judged less and less often, since that costs more than a step.
            for _ in range(0 if accelerate else min(max(done // 32, 2), max_iter - done - 1)):
                ahead = problems.update(new)
                if (_health(problems, ahead) != End.UNFINISHED).any():
                    break
                new, done = ahead, done + 1
                history.append((live, new))
            new = problems.update(new)
        done += 1

        found, health = problems.expand(new), _health(problems, new)
        health[(health == End.UNFINISHED) & ~np.isfinite(found[2].sum((1, 2)))] = End.STATIONARY
        rises = found[0] >= value[live] - 1e-14 * (1 + abs(value[live]))
        keep = (health == End.UNFINISHED) & (pure | rises)
        for kept, part in zip((theta, value, gradient, information), (new, *found), strict=True):
            kept[live[keep]] = part[keep]
        history += [(live[keep], new[keep])] * (done > 1 or not near)
        damping[live] = np.clip(damping[live] * np.where(keep, 1 / 4, 16), 1e-12, 16 * PURE)

        here, (curvatures, axes) = theta[live], np.linalg.eigh(information[live])
        slopes = np.vecdot(axes.mT, gradient[live, None])
        verdict = _verdict(problems, here, slopes, curvatures, accelerate, late=done > 50)
        end[live] = np.where(pure & ~keep, health, verdict)
        top, going = end[live] == End.MAXIMUM, end[live] == End.UNFINISHED
        step = _step(slopes, curvatures, np.where(top, 0, damping[live])[:, None])
        new = problems.moved(here, np.vecdot(axes, step[:, None]))
        if accelerate:  # one more Newton step doubles the digits
            theta[live[top]] = new[top]
            history.append((live[top], new[top]))
        pure = (damping[live] >= PURE) | (not accelerate)
        new[pure] = here[pure]
        live, new, pure = (array[going & (done < max_iter)] for array in (live, new, pure))
    return Climbs(theta, end, value, information, history)


def retrace(model: Problems, best: Climbs, starts: Iterable[Array], max_iter: int) -> Climbs:
    """Plain EM from the first of `starts` that leads to `best`; others may climb another hill."""
    for start in starts:
        plain = climb(model, start[None], max_iter, accelerate=False)
        if plain.end[0] == End.UNFINISHED or np.allclose(plain.value, best.value, 1e-12, 1e-12):
            break
    return plain


def _step(slopes: Array, curvatures: Array, damping: Array) -> Array:
    """The damped step along the eigenvectors. At a saddle it leaves by the way that curves up."""
    step = slopes / (abs(curvatures) + damping)
    stuck = (abs(slopes).max(axis=1) < 1e-6) & (curvatures[:, 0] < -SINGULAR)
    push = 0.1 * abs(curvatures[:, 0]) / (abs(curvatures[:, 0]) + damping[:, 0])
    step[:, 0] += stuck * np.copysign(push, slopes[:, 0])
    return step / np.maximum(2 * np.linalg.norm(step, axis=1, keepdims=True), 1)


def _verdict(
    model: Problems, theta: Array, slopes: Array, curvatures: Array, accelerate: bool, late: bool
) -> NDArray[np.int_]:
    """Judge by the length of the Newton step, which a slow EM step understates."""
    least, slope = curvatures[:, 0], abs(slopes).max(axis=1)
    rounding = 8 * (np.spacing(abs(theta)) / (model.units(theta) + 1e-300)).max(axis=(1, 2))
    wanted = 1e-7 * least + rounding if accelerate else 1e-10 + rounding / least
    settled = (abs(slopes) < wanted[:, None] * curvatures + 1e-14).all(axis=1)
    top = settled & (least > SINGULAR + 100 * slope)  # just off a level ridge, it seems to curve
    level = (abs(least) <= SINGULAR) & (slope < 1e-10 + rounding)
    saddle = (least < 0) & (slope < 1e-14 + rounding) & (not accelerate)
    # A component that a poor start has emptied gets some time to fill again.
    empty = (model.least_count(theta) < 1e-6) & (top | late & (slope < 1e-6))
    return np.select([level | saddle | empty, top], [End.STATIONARY, End.MAXIMUM], End.UNFINISHED)


def _health(model: Problems, theta: Array) -> NDArray[np.int_]:
    """Unfinished, unless a component has collapsed or is empty."""
    collapsed, empty = model.collapsed(theta), ~np.isfinite(theta).all(axis=(1, 2))
    return np.select([collapsed, empty], [End.COLLAPSED, End.STATIONARY], End.UNFINISHED)
