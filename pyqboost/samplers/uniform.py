"""States drawn at random, as a baseline."""

import time
from datetime import timedelta
from typing import Any

import dimod
import numpy as np

from pyqboost import _core
from pyqboost._arguments import check_integer, check_real
from pyqboost._types import Floats, States
from pyqboost.problems.labelled import numbered
from pyqboost.samplers.base import KeywordSampler
from pyqboost.samplers.samples import sample_set

# Blocks of draws double until one takes this long. Their sizes do not change what a seed gives.
_SECONDS_A_BLOCK = 5e-4
_WORD = 64


def _lowest(blocks: list[tuple[States, Floats]], count: int) -> tuple[States, Floats]:
    states, energies = map(np.concatenate, zip(*blocks, strict=True))
    if len(energies) <= count:
        return states, energies
    kept = np.argpartition(energies, count - 1)[:count]
    return states[kept], energies[kept]


class RandomSampler(KeywordSampler):
    """Draws every state with equal probability. ``info["num_reads"]`` counts the draws.

    Parameters
    ----------
    num_reads : int, optional
        The default is 1, or as many as the time limit allows.
    time_limit : float or datetime.timedelta, optional
        Seconds.
    max_num_samples : int, default=1000
        With a time limit and no `num_reads`, only this many of the lowest draws are kept.
    seed : int or numpy.random.Generator, optional

    Examples
    --------
    >>> samples = RandomSampler().sample_ising({0: 1}, {(0, 1): 1}, num_reads=100, seed=0)
    >>> sorted(set(samples.record.energy.tolist()))
    [-2.0, 0.0, 2.0]
    """

    keywords = frozenset({"num_reads", "time_limit", "max_num_samples", "seed"})

    def sample(self, bqm: Any, **parameters: Any) -> dimod.SampleSet:
        """Sample a binary quadratic model or a `Problem`. The class lists the keywords."""
        settings = self._settings(parameters)
        limit = settings.get("time_limit", np.inf)
        limit = limit.total_seconds() if isinstance(limit, timedelta) else limit
        if not check_real("time_limit", limit):
            raise ValueError("time_limit must be above zero")
        most = check_integer("max_num_samples", settings.get("max_num_samples", 1000), 1, 2**62)
        reads = 2**62
        if "num_reads" in settings or limit == np.inf:
            reads = most = check_integer("num_reads", settings.get("num_reads", 1), 1, 2**62)
        problem, labels = numbered(bqm)
        terms, spin = problem.terms(), problem.vartype == "SPIN"
        random = np.random.default_rng(settings.get("seed"))

        deadline = time.monotonic() + limit
        blocks: list[tuple[States, Floats]] = []
        drawn, held, bar, size = 0, 0, np.inf, _WORD
        while drawn < reads and not (drawn and time.monotonic() >= deadline):
            start = time.monotonic()
            count = min(size, reads - drawn)
            words = random.integers(2**64, size=(-(-count // _WORD), len(labels)), dtype=np.uint64)
            states, energies = _core.unpack_states(terms, spin, words, count)
            drawn += count
            if (low := energies < bar).any():
                blocks.append((states[low], energies[low]))
                held += low.sum()
            if held >= 2 * most:
                blocks = [_lowest(blocks, most)]
                held, bar = most, blocks[0][1].max()
            if time.monotonic() - start < _SECONDS_A_BLOCK:
                size *= 2
        states, energies = _lowest(blocks, most)
        return sample_set(states, energies + problem.offset, labels, spin, {"num_reads": drawn})
