"""What a model must say about the distribution of an observation given its hidden label."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from lecturekit.numerics.inputs import Array

TINY = 1e-100  # stands for a rate or a probability of 0, where formulas hold only in the limit


class Family(ABC):
    """A family of distributions whose first parameter is the mean.

    Its functions broadcast over (problems, components, data). Newton's steps are taken in the
    coordinates of `move`, which must give one observation an information of 1 for each.
    """

    name: str
    parameters: tuple[str, ...]
    lowest: tuple[float, ...]  # the lower bound of each
    attained: tuple[bool, ...]  # whether it is 0, and an estimate may lie on it

    @abstractmethod
    def log_density(self, x: Array, *parameters: Array) -> Array: ...

    @abstractmethod
    def derivatives(self, x: Array, *parameters: Array) -> tuple[list[Array], list[Array]]:
        """f' / f, and the upper triangle of f'' / f."""

    @abstractmethod
    def move(self, parameters: Array, steps: Array) -> Array:
        """The parameters, which lie along the first axis, after a step."""

    @abstractmethod
    def units(self, parameters: Array) -> Array:
        """The slopes of the parameters under `move`."""

    def collapsed(self, theta: Array) -> NDArray[np.bool_]:
        """Whether each problem has run into a pole of its likelihood."""
        return np.zeros(len(theta), dtype=bool)

    def widened(self, x: Array, counts: Array, theta: Array) -> Array:
        """`theta`, moved away from any pole as far as the spacing of the sorted `x` warrants."""
        return theta

    def handicaps(self, n: float, theta: Array, sound: Array) -> Array:
        """The log-likelihood that each component of a mixture may owe to chance.

        `sound` holds the components without a handicap of the best fit with one fewer.
        """
        return np.zeros_like(theta[:, 0])
