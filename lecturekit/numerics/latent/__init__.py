"""What mixtures and hidden Markov models share: starts, climbing and inference."""

from lecturekit.numerics.latent import (
    chain_inference,
    chain_starts,
    mixture_inference,
    mixture_starts,
)
from lecturekit.numerics.latent.chain import Chain, normalised
from lecturekit.numerics.latent.climbing import End, climb
from lecturekit.numerics.latent.forward_backward import Posterior
from lecturekit.numerics.latent.mixture import TINY, Family, Mixture, bayes

__all__ = [
    "Chain",
    "End",
    "Family",
    "Mixture",
    "Posterior",
    "TINY",
    "bayes",
    "chain_inference",
    "chain_starts",
    "climb",
    "mixture_inference",
    "mixture_starts",
    "normalised",
]
