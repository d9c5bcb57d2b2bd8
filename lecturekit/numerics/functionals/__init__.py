"""The delta method, influence functions and the Kullback-Leibler divergence."""

from lecturekit.numerics.functionals import influence
from lecturekit.numerics.functionals.delta import delta_method
from lecturekit.numerics.functionals.divergence import is_law, mean_log_ratio

__all__ = ["delta_method", "influence", "is_law", "mean_log_ratio"]
