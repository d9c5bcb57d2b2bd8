"""The normal distribution as a component of a mixture, with the rules that its sd calls for.

An sd can shrink: it collapses onto a repeated value, and finds clusters that are there by chance.
"""

import numpy as np
from numpy.typing import NDArray

from lecturekit.models import separation
from lecturekit.models.mixture import Component
from lecturekit.numerics.inputs import Array
from lecturekit.numerics.latent import Climbs, Mixture, mixture_starts

COLLAPSED = 1e-13  # an sd, over its mean or the widest sd, that is lost in rounding
FEW = 10, 20  # the limits of n / 6, the observations that a narrow component may owe to chance
HANDFUL = 4.5  # the observations below which chance can make a component as narrow as it likes
BARRED = 1e6  # a handicap that no gain in log-likelihood makes up for


class Normal(Component):
    """Newton's steps move the mean and log(sd), in units that give each an information of 1."""

    name, parameters, lowest, attained = "normal", ("mean", "sd"), (-np.inf, 0), (False, False)

    def log_density(self, x: Array, *parameters: Array) -> Array:
        mean, sd = parameters
        return -np.log(np.sqrt(2 * np.pi) * sd) - ((x - mean) / sd) ** 2 / 2

    def derivatives(self, x: Array, *parameters: Array) -> tuple[list[Array], list[Array]]:
        mean, sd = parameters
        z = (x - mean) / sd
        h = z**2 - 1
        return [z, h * 0.5**0.5], [h, z * (h - 2) * 0.5**0.5, h * (h / 2 - 1) - 1]

    def move(self, parameters: Array, steps: Array) -> Array:
        mean, sd = parameters
        return np.array([mean + sd * steps[0], sd * np.exp(steps[1] / np.sqrt(2))])

    def units(self, parameters: Array) -> Array:
        return np.array([parameters[1], parameters[1] / np.sqrt(2)])

    def origin(self, x: Array) -> Array:
        return np.clip(0, x[..., 0], x[..., -1])

    def collapsed(self, theta: Array) -> NDArray[np.bool_]:
        mean, sd = theta[:, 1], theta[:, 2]
        floor = COLLAPSED * np.fmax(abs(mean), sd.max(axis=1, keepdims=True))
        return np.asarray((sd <= floor).any(axis=1))

    def widened(self, x: Array, counts: Array, theta: Array) -> Array:
        """No sd is below half the spacing of the data at its mean, which rounding would explain.

        Rounding does not explain a value that lies apart. That gets the widest sd over its count.
        """
        if len(x) < 2:
            return theta
        half, copies = (np.interp(theta[:, 1], x, each) for each in (np.gradient(x) / 2, counts))
        widest = theta[:, 2].max(axis=1, keepdims=True)
        floor = np.where(half > widest, widest / copies, half)
        return np.stack([theta[:, 0], theta[:, 1], np.maximum(theta[:, 2], floor)], axis=1)

    @np.errstate(all="ignore")
    def handicaps(self, n: float, theta: Array, sound: Array) -> Array:
        """The log-likelihood that a narrow component on a few points may gain by chance (Day 1969).

        A group is not there by chance if it lies well clear of the other components, or is among
        the `sound` ones of the best fit with one component fewer.
        """
        # Axis 1 is the component in doubt, and axis 2 its host or its forerunner.
        weight, mean, sd = theta.swapaxes(0, 1)[..., None]
        _, old_mean, old_sd = sound.swapaxes(0, 1)[:, :, None]
        known = (np.hypot(mean - old_mean, sd - old_sd) < sd / 10).any(axis=2, keepdims=True)
        size, tiny = n * weight, n * weight < HANDFUL
        freedom = np.maximum(size.mT - 1, 4)
        odds = np.where(tiny, 100, 1) * n
        reach = sd.mT * np.sqrt(freedom * np.expm1(2 * np.log(odds) / freedom))  # a t quantile
        narrow = np.where(tiny, 2, 4) * sd < sd.mT
        inside = narrow & (size < size.mT) & (abs(mean - mean.mT) < reach)
        few, by_chance = size < np.clip(n / 6, *FEW), np.log(mixture_starts.ODDS * n)
        handicap = np.select([known, tiny, few], [0, BARRED, by_chance], 0)
        return inside.any(axis=2) * handicap[..., 0]

    def short_cut(self, mixture: Mixture, k: int) -> Climbs | None:
        return separation.fit_groups(mixture, k)
