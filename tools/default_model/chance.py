"""Draws that NumPy does not have."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np
from numpy.random import Generator
from scipy import signal

from stepline._support.arrays import Floats

_Option = TypeVar("_Option")


def weighted(random: Generator, weights: Mapping[_Option, float]) -> _Option:
    """One of the keys, as likely as its share of the weights."""
    totals = np.cumsum(list(weights.values()))
    return list(weights)[np.searchsorted(totals, random.uniform(0, totals[-1]))]


def one_of(random: Generator, options: Sequence[_Option]) -> _Option:
    """Each is as likely as any other."""
    return options[int(random.integers(len(options)))]


def log_uniform(random: Generator, low: float, high: float) -> float:
    """A draw whose logarithm is uniform."""
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def wandering(random: Generator, count: int, width: int, memory: float) -> Floats:
    """[count, width] of unit variance, each row correlated with the one before by `memory`."""
    kicks = random.normal(size=(count, width))
    kicks[1:] *= np.sqrt(1 - memory**2)
    return signal.lfilter([1], [1, -memory], kicks, axis=0)
