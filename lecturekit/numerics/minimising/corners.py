"""Tell a minimum at a kink or a wall from a point at which a search has only stalled.

At a minimum, a mean of the gradients nearby is balanced by the walls' normals (Clarke 1983). What
is left over is a way down. Gradients and normals are gathered where that way turns out to be
blocked, as in a bundle method. A bound is one more wall.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress

import numpy as np

from lecturekit.errors import NotConverged, shown
from lecturekit.numerics import wording
from lecturekit.numerics.differences import breaks, involved, mixtures
from lecturekit.numerics.inputs import Array
from lecturekit.numerics.linalg import norm
from lecturekit.numerics.minimising.nelder_mead import spanning
from lecturekit.numerics.minimising.objective import Objective

RADII = (1e-2, 1e-4, 1e-6)  # of the neighbourhoods, in moves that change the terms by a tenth
BALANCED = 1e-5  # what may be left of the gradient, as a share of the terms' size
PINNED = 1e-4  # the least singular value of slopes and normals that counts
MOVES = 40
Rise = Callable[[Array], float]


def cornered(objective: Objective, theta: Array) -> bool:
    """Whether some term does have a kink or a jump near `theta`, and not mere rounding error."""
    move = objective.reaches(theta) * mixtures(len(theta))[0] * ~objective.box.touches(theta)
    least = 1e-3 * objective.size(objective.terms(theta)) / objective.n

    def along(share: float, t: float) -> Array:
        return objective.terms(theta + share * t * move)

    return any(breaks(partial(along, s), k, s**k * least) for s in (1e-3, 1) for k in (1, 0))


def settle(objective: Objective, path: list[Array], names: Sequence[str], wall: bool) -> bool:
    """Go down from the end of `path` until the slopes balance. Returns whether it has moved.

    Raises if it cannot get there, or if neither the terms nor the walls pin some parameter.
    """
    given, k, loose = len(path), len(path[-1]), 0
    for _ in range(MOVES):
        theta, base = path[-1], objective.terms(path[-1])
        reaches, size, before = objective.reaches(theta), objective.size(base), len(path)
        basis = np.diag(reaches) if wall else spanning(objective, theta, np.diag(reaches))[0]
        slack = 1e-10 * size + 10 * objective.noise(theta) + objective.negligible(path[0])

        def rise(z: Array, basis: Array = basis, base: Array = base) -> float:
            return objective.change(path[-1] + basis @ z, base)

        for radius in RADII:
            inside, step = _inside(
                rise, np.linalg.solve(basis, path[0] - path[-1]) + 1e-9 * mixtures(k)[0], radius
            )
            way, normals = _way_down(rise, inside, step, radius, BALANCED * size)
            if radius == RADII[-1] and normals:
                free = basis @ _unpinned(
                    objective, path[-1] + basis @ inside, step * basis, normals
                )
                loose = loose + 1 if free.size else 0
                # Short of the minimum, a wall that pins it may yet be met.
                if loose > k or (loose and way is None and len(path) == before):
                    raise wording.not_identified(involved(free, reaches, names, 0.01))
            if way is not None:
                z = _follow(rise, inside, radius * way, normals)
                if rise(z) < rise(0 * z) - slack:
                    path.append(path[-1] + basis @ z)
        if len(path) == before:
            break
    if len(path) > before or (wall and not step > 0):
        raise NotConverged(
            f"The search keeps stalling near {shown(path[-1])}, where kinks or edges of the "
            "support meet. Try another start, or make each edge a parameter of its own.",
            path,
        )
    return len(path) > given


def _unpinned(objective: Objective, theta: Array, steps: Array, normals: list[Array]) -> Array:
    """The combinations of the columns of `steps` that move no term and none of these walls."""
    slopes = np.array([objective.terms(theta + h) - objective.terms(theta - h) for h in steps.T])
    if not (np.isfinite(slopes).all() and slopes.any()):
        return steps[:, :0]
    pins = np.vstack([slopes.T / norm(slopes.ravel()), normals, 0 * steps])
    _, values, directions = np.linalg.svd(pins, full_matrices=False)
    return directions[values < PINNED].T


def _inside(rise: Rise, back: Array, radius: float) -> tuple[Array, float]:
    """A point of the neighbourhood in the middle of its chords, and a step that clears the walls.

    `back` leads to the start, which was clear.
    """
    point = back / norm(back) * radius / 8
    point, rooms = point if rise(point) < np.inf else np.zeros(len(back)), []
    for axis in [*radius * np.eye(len(back))] * 3:
        ahead, behind = (_last_clear(rise, point, side, 7) for side in (axis, -axis))
        point = point + (ahead - behind) / 2 * axis
        rooms.append(radius * (ahead + behind) / 2)
    return point, min(rooms[-len(back) :]) / 300


def _way_down(
    rise: Rise, centre: Array, step: float, radius: float, balanced: float
) -> tuple[Array | None, list[Array]]:
    """A unit direction that is clear and downhill for several radii, or None; and the normals."""
    from scipy.optimize import nnls

    steps, point = step * np.eye(len(centre)), centre
    gradients: list[Array] = []
    normals: list[Array] = []
    way = centre
    for _ in range(10 + 6 * len(centre)):
        slopes = np.array([rise(point + h) - rise(point - h) for h in steps]) / (2 * step)
        if np.isfinite(slopes).all():
            gradients.append(slopes)
        else:  # how the distance to the wall shrinks as the ray is shifted along each axis
            here, *shifted = (_last_clear(rise, centre + h, 8 * radius * way) for h in [0, *steps])
            normals.append((normal := here - np.array(shifted)) / norm(normal))
        if not (gradients and np.isfinite([*gradients, *normals]).all() and gradients[0].any()):
            break
        # The shortest sum: the last row makes the gradients' weights add up to 1.
        columns = np.array([g / norm(gradients[0]) for g in gradients] + normals).T
        shares = np.arange(columns.shape[1]) < len(gradients)
        weights = nnls(np.vstack([columns, shares]), np.r_[0 * centre, 1], maxiter=1000)[0]
        left = columns @ weights / (shares @ weights) * norm(gradients[0])
        if not norm(left) > balanced:
            break
        way = -left / norm(left)
        point = centre + 4 * radius * way
        if rise(point) - rise(centre) < -radius * norm(left):
            return way, list(compress(normals, weights[len(gradients) :]))
    return None, normals


def _last_clear(rise: Rise, origin: Array, move: Array, halvings: int = 28) -> float:
    """The share of `move` that can be made before a wall."""
    if rise(origin + move) < np.inf:
        return 1.0
    share = 0.0
    for step in 0.5 ** np.arange(1, halvings + 1):
        share += step * (rise(origin + (share + step) * move) < np.inf)
    return share


def _follow(rise: Rise, inside: Array, move: Array, normals: list[Array]) -> Array:
    """The lowest point at multiples of `move`, each taken back up to the walls that it follows."""
    pushes = np.linalg.pinv(np.reshape(normals, (-1, len(move))), rcond=0.02).T  # on one wall each
    best, lowest = inside, np.inf
    for t in 2.0 ** np.arange(-1, 24):
        margin = max(t / 2, 1) * norm(move)
        origin = inside - margin * pushes.sum(axis=0)
        z = origin + t * move * _last_clear(rise, origin, t * move, 16)
        for room in 4 * margin / 30.0 ** np.arange(4):
            for push in room * pushes:
                z = z + push * (_last_clear(rise, z, push, 7) - 0.015)
        if not (value := rise(z)) < lowest:
            break
        best, lowest = z, value
    return best
