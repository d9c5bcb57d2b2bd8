"""Other starts to try where the one given fails: the same numbers in other sizes and signs."""

from collections.abc import Callable, Iterable

import numpy as np

from lecturekit.numerics.inputs import Array, Function

FACTORS = 10.0 ** np.array([-6, -4, -3, -2, -1, -0.5, 0.5, 1, 2, 3, 4, 6])
TRIES = 4


def other_starts(
    cost: Callable[[Array], float],
    start: Array,
    varied: Iterable[int] | None = None,
    settle: Function = np.asarray,
) -> list[Array]:
    """The most promising few, each the best for one parameter and sign, or for all in turn.

    Only the parameters `varied` are rescaled; `settle` may then fit the rest.
    """
    sizes, axes = start + (start == 0), np.arange(len(start))

    def best(point: Array, j: int, factors: Array) -> tuple[float, Array]:
        points = [settle(np.where(axes == j, factor * sizes, point)) for factor in factors]
        costs = [value if np.isfinite(value := cost(p)) else np.inf for p in points]
        return min(costs), points[int(np.argmin(costs))]

    found, swept = [], (np.inf, start)
    for j in range(len(start)) if varied is None else varied:
        found += [best(start, j, FACTORS), best(start, j, -np.append(FACTORS, 1))]
        moves = found[-2:] if swept[1] is start else [best(swept[1], j, np.r_[FACTORS, -FACTORS])]
        swept = min(swept, *moves, key=lambda pair: pair[0])
    found += [(cost(point), point) for point in map(settle, (start, start / 1000, sizes / 10))]
    ranked = sorted((pair for pair in [swept, *found] if pair[0] < np.inf), key=lambda p: p[0])
    distinct = {point.tobytes(): point for _, point in ranked if (point != start).any()}
    return list(distinct.values())[:TRIES]
