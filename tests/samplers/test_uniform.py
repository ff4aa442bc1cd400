from datetime import timedelta

import dimod
import numpy as np
import pytest
from scipy.stats import chisquare

from pyqboost.samplers.uniform import RandomSampler


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_states_are_equally_likely_and_rightly_scored(vartype):
    model = dimod.generators.gnp_random_bqm(67, 0.1, vartype, random_state=0)
    samples = RandomSampler().sample(model, num_reads=4000, seed=0, max_num_samples=5)
    assert len(samples) == samples.info["num_reads"] == 4000
    np.testing.assert_allclose(samples.record.energy, model.energies(samples))
    patterns = (samples.record.sample[:, [0, 7, 8, 63, 64, 66]] > 0) @ 2 ** np.arange(6)
    assert chisquare(np.bincount(patterns)).pvalue > 0.001


@pytest.mark.parametrize("limit", [0.01, timedelta(milliseconds=10), 1e-9])
def test_a_time_limit_keeps_the_lowest_of_the_same_draws(limit):
    model = dimod.generators.gnp_random_bqm(40, 0.3, "SPIN", random_state=0)
    kept = RandomSampler().sample(model, time_limit=limit, max_num_samples=7, seed=1)
    every = RandomSampler().sample(model, num_reads=kept.info["num_reads"], seed=1)
    np.testing.assert_array_equal(np.sort(kept.record.energy), np.sort(every.record.energy)[:7])
    np.testing.assert_allclose(kept.record.energy, model.energies(kept))


def test_a_generator_moves_on_and_an_empty_model_has_its_offset():
    sampler = RandomSampler(seed=np.random.default_rng(0))
    first, second = (sampler.sample(dimod.BQM(64, "SPIN")).record.sample for _ in range(2))
    assert first.shape == (1, 64) and (first != second).any()
    assert sampler.sample(dimod.BQM({}, {}, 3, "SPIN"), time_limit=0.001).first.energy == 3


@pytest.mark.parametrize("name", ["num_reads", "time_limit", "max_num_samples"])
def test_zero_is_refused_by_name(name):
    with pytest.raises(ValueError, match=name):
        RandomSampler().sample_ising({0: 1}, {}, **{name: 0})
