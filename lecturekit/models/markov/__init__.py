"""The parts of a hidden Markov model: its two passes, its information, and its starts."""

from lecturekit.models.markov.chain import Chain, Series
from lecturekit.models.markov.forward_backward import Passes
from lecturekit.models.markov.starts import search

__all__ = ["Chain", "Passes", "Series", "search"]
