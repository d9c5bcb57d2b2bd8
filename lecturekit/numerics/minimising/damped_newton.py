"""Newton's method with safeguards (chapter 3 of Nocedal and Wright 2006)."""

import numpy as np

from lecturekit.errors import NotConverged, shown
from lecturekit.numerics.inputs import Array
from lecturekit.numerics.minimising.objective import Objective, grown
from lecturekit.numerics.minimising.quadratic import Quadratic, expand
from lecturekit.numerics.tolerances import ROUNDING

# Lengths of a move, in steps of the finite differences.
SETTLED = 1e-5
LONGEST = 2048.0


@np.errstate(all="ignore")
def newton(objective: Objective, path: list[Array], max_iter: int) -> tuple[Quadratic, bool]:
    """Descend from the end of `path`, appending to it; parameters on a bound stay there.

    Returns the last expansion, and whether it shows a strict, smooth minimum. It stops on the
    length of the move: where there is no minimum the gradient may vanish, but the moves do not.
    """
    guess, previous, setbacks, blurred = None, np.inf, 0, 0
    for iteration in range(max_iter + 1):
        theta = path[-1]
        local = expand(objective, theta, guess)
        guess, z = local.axes, _direction(local)
        length, move = np.abs(z / local.steps).max(initial=0), local.basis @ z
        if local.convex and length <= 1 and objective.box.holds(theta + move):
            # The differences vouch for this range, where the gain may be lost in rounding.
            new = theta + move
            last_digit = (np.spacing(np.abs(theta)) / local.axes).max()
            lost = np.abs(local.gradient).max(initial=0) <= 3 * local.gradient_error
            lost |= length <= last_digit
            # At an exact fit the terms are all rounding error, and the moves only trade it about.
            lost |= iteration > 30 and not objective.change(new, objective.terms(theta)) < 0
            blurred += lost  # beside a jump in curvature, the moves may go round in a circle
            spent = lost and (length > previous / 2 or blurred > 3)
            if length < SETTLED or spent or (new == theta).all():
                if length:
                    path.append(new)
                return local, True
        else:
            base = objective.terms(theta)
            new, gain = line_search(objective, theta, base, move, to_wall=iteration >= 8)
            setbacks += local.rough or gain <= ROUNDING / 10 * objective.size(base)
            if gain <= 0 or setbacks > 3:
                # Beside a kink or a wall, the smooth directions can still be given every digit.
                rise = objective.change(theta + move, base)
                if 0 < length < 1e-3 and rise <= ROUNDING / 100 * objective.size(base):
                    path.append(theta + move)
                return local, False
        if len(path) > max_iter:
            break
        path.append(new)
        previous = length if length <= 1 else np.inf
    raise unsettled(path, f"after {max_iter} iterations")


def unsettled(path: list[Array], when: str) -> NotConverged:
    """The error for a search that was cut short."""
    limit = "A parameter has grown a millionfold, so the model may fit best in a limit. "
    return NotConverged(
        f"The search was still moving {when}, at {shown(path[-1])}. "
        f"{limit if grown(path).any() else ''}Try another start, or a larger max_iter.",
        path,
    )


def _direction(local: Quadratic) -> Array:
    """The Newton step in z, with the Hessian's eigenvalues made positive."""
    values, vectors = np.linalg.eigh(local.hessian)
    vectors = vectors * np.where(vectors[:1] < 0, -1, 1)
    slopes = vectors.T @ local.gradient
    step = 1 / np.abs(vectors / local.steps[:, None]).max(axis=0, initial=0)
    lost = np.abs(slopes) <= 3 * local.gradient_error
    slopes[lost & (values < local.resolution)] = 0
    sizes = np.minimum(np.abs(slopes) / (np.abs(values) + 1e-14), LONGEST * step)
    # At a saddle the slope is no guide: leave along the direction that curves down.
    sizes = np.where(values < -local.resolution, np.maximum(sizes, 16 * step), sizes)
    return vectors @ np.where(slopes > 0, -sizes, sizes)


def line_search(
    objective: Objective, theta: Array, base: Array, move: Array, *, to_wall: bool = False
) -> tuple[Array, float]:
    """A lower point along `move`, stopping at the first bound, and the gain; 0 if there is none.

    The move is halved, or doubled, for as long as that helps. With `to_wall`, a descent that is
    cut off by values that are not finite is followed right up to them.
    """
    box = objective.box
    edge = np.where(move > 0, box.high, box.low)
    room = np.where(move != 0, (edge - theta) / move, np.inf)

    def point(t: float) -> Array:
        return box.clip(np.where(room <= 1.000001 * t, edge, theta + t * move))

    def rise(t: float) -> float:
        return objective.rise(theta, point(t), base)

    t, wall = min(1.0, room.min()), np.inf
    best = rise(t)
    if best < 0:
        for _ in range(60):
            longer = min(2 * t, room.min())
            value = rise(longer)
            if not value < best:
                wall = longer if value == np.inf else wall
                break
            t, best = longer, value
    else:
        for _ in range(60):
            value = rise(t / 2)
            if best < 0 and not value < best:
                break
            wall = t if best == np.inf else wall
            t, best = t / 2, value
    for _ in range(60 if to_wall and best < 0 and wall <= 2 * t else 0):
        middle = (t + wall) / 2
        value = rise(middle)
        if value == np.inf:
            wall = middle
        elif value < best:
            t, best = middle, value
        else:
            break
    return (point(t), -best) if best < 0 else (theta, 0.0)
