"""What mixtures and hidden Markov models share: starts, climbing and inference."""

from lecturekit.numerics.latent import chain_starts, mixture_starts
from lecturekit.numerics.latent.chain import Chain, Series
from lecturekit.numerics.latent.climbing import End, climb
from lecturekit.numerics.latent.family import TINY, Family
from lecturekit.numerics.latent.forward_backward import Passes
from lecturekit.numerics.latent.inference import profile, summarise
from lecturekit.numerics.latent.mixture import Mixture, bayes

__all__ = [
    "TINY",
    "Chain",
    "End",
    "Family",
    "Mixture",
    "Passes",
    "Series",
    "bayes",
    "chain_starts",
    "climb",
    "mixture_starts",
    "profile",
    "summarise",
]
