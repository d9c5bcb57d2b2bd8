"""The worked examples of the book, one file a model."""

from lecturekit.models.combinations import linear_combinations
from lecturekit.models.floored import floored_exponential
from lecturekit.models.genotypes import hardy_weinberg
from lecturekit.models.hidden_markov import HiddenMarkovEstimate, poisson_hidden_markov
from lecturekit.models.lumped_genotypes import lumped_hardy_weinberg
from lecturekit.models.mixture import MixtureEstimate
from lecturekit.models.mixture_batch import normal_mixture_batch
from lecturekit.models.mixture_of_normals import normal_mixture
from lecturekit.models.mixture_of_poissons import poisson_mixture
from lecturekit.models.normal_linear_model import NormalRegressionEstimate, normal_regression
from lecturekit.models.normal_sample import normal
from lecturekit.models.poisson_sample import poisson
from lecturekit.models.uniform_sample import UniformEstimate, uniform_maximum

__all__ = [
    "HiddenMarkovEstimate",
    "MixtureEstimate",
    "NormalRegressionEstimate",
    "UniformEstimate",
    "floored_exponential",
    "hardy_weinberg",
    "linear_combinations",
    "lumped_hardy_weinberg",
    "normal",
    "normal_mixture",
    "normal_mixture_batch",
    "normal_regression",
    "poisson",
    "poisson_hidden_markov",
    "poisson_mixture",
    "uniform_maximum",
]
