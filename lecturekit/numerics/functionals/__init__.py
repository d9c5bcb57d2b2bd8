"""The delta method, influence functions and the Kullback-Leibler divergence."""

from lecturekit.numerics.functionals.delta import delta_method
from lecturekit.numerics.functionals.divergence import is_law, mean_log_ratio
from lecturekit.numerics.functionals.influence import influence_rates

__all__ = ["delta_method", "influence_rates", "is_law", "mean_log_ratio"]
