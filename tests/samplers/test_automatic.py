"""The automatic solver. The tests that every sampler passes are in test_interface.py."""

import _thread
import threading

import dimod
import dwave.graphs
import networkx as nx
import numpy as np
import pytest
from oracles import all_states, energies_of

import pyqboost
from pyqboost.problems import Problem
from pyqboost.samplers import (
    AutoSampler,
    PlanarGraphSolver,
    SimulatedAnnealingSampler,
    TreeDecompositionSolver,
)


def glass(graph, seed=0, signs=False, fields=False):
    random, graph = np.random.default_rng(seed), nx.convert_node_labels_to_integers(graph)
    values = random.normal(size=len(graph.edges))
    linear = random.normal(size=len(graph)) * fields
    ends = np.array(graph.edges).T
    return Problem.from_terms(linear, *ends, np.sign(values) if signs else values, 0, "SPIN")


@pytest.fixture(scope="module")
def hard():
    return glass(nx.random_regular_graph(8, 600, seed=0), signs=True)


@pytest.mark.parametrize("signs", [False, True])
def test_a_large_grid_reaches_the_ground_state_that_matching_proves(signs):
    problem = glass(nx.grid_2d_graph(45, 45), signs=signs)
    ground = PlanarGraphSolver().sample(problem, pos={k: divmod(k, 45) for k in range(2025)})
    target = ground.first.energy + 1e-9
    found = AutoSampler().sample(problem, effort=0.3, target_energy=target, seed=0)
    assert found.first.energy == pytest.approx(ground.first.energy)


def test_a_random_graph_is_ahead_of_the_annealer_at_the_same_work():
    problem = glass(nx.barabasi_albert_graph(1500, 6, seed=0), signs=True)
    annealed = SimulatedAnnealingSampler().sample(problem, num_reads=32, num_sweeps=12_000, seed=0)
    assert AutoSampler().sample(problem, effort=0.2, seed=0).first.energy < annealed.first.energy


@pytest.mark.parametrize(
    ("graph", "presolved"),
    [
        (nx.ladder_graph(3000), 6000),
        (nx.random_labeled_tree(5000, seed=0), 5000),
        (nx.disjoint_union_all([nx.complete_graph(9)] * 50), 450),
        (dwave.graphs.chimera_graph(4), 0),
    ],
)
def test_what_is_cheap_is_proven(graph, presolved):
    problem = glass(graph, fields=len(graph) != 6000)
    found = AutoSampler().sample(problem, seed=0)
    assert found.first.energy == pytest.approx(
        TreeDecompositionSolver().sample(problem).first.energy
    )
    assert found.info["proven"] and found.info["num_presolved"] >= presolved


def test_an_easy_component_is_solved_beside_a_hard_one(hard):
    clique = np.triu(np.random.default_rng(0).normal(size=(12, 12)), 1)
    linear, rows, columns, values = hard.terms()
    i, j = np.nonzero(clique)
    terms = np.r_[rows, 600 + i], np.r_[columns, 600 + j], np.r_[values, clique[i, j]]
    both = Problem.from_terms(np.r_[linear, np.zeros(12)], *terms, vartype="SPIN")
    found = AutoSampler().sample(both, effort=0.001, seed=0)
    assert not found.info["proven"] and found.info["num_presolved"] == 12
    lowest = energies_of(clique, all_states(12, True)).min()
    assert energies_of(clique, found.record.sample[:, 600:]) == pytest.approx([lowest])


def test_a_seed_and_an_effort_give_one_answer(monkeypatch):
    """The effort is enough for turns that are split into tasks."""
    problem = glass(nx.random_regular_graph(6, 2000, seed=0), fields=True)

    def sample(jobs, effort):
        found = AutoSampler().sample(problem, effort=effort, seed=3, n_jobs=jobs)
        return found.record.sample.tobytes(), found.info["effort"]

    assert sample(1, 0.6) == sample(2, 0.6)
    expected = sample(1, 0.1)
    for path in pyqboost.available_isas():
        monkeypatch.setenv("QBOOST_ISA", path)
        assert sample(2, 0.1) == expected


def test_each_improvement_is_reported_with_its_labels():
    model = dimod.generators.ran_r(
        1, nx.relabel_nodes(nx.grid_2d_graph(30, 30), str), seed=0
    ).binary
    heard = []
    found = AutoSampler().sample(model, effort=0.02, seed=0, callback=heard.append)
    energies = [samples.first.energy for samples in heard]
    assert len(heard) > 2 and (np.diff(energies) < 0).all() and energies[-1] == found.first.energy
    assert [model.energy(samples.first.sample) for samples in heard] == energies
    assert (np.diff([samples.info["seconds"] for samples in heard]) > 0).all()


def test_a_callback_may_stop_the_search_or_raise(hard):
    heard = []
    found = AutoSampler().sample(
        hard, time_limit=np.inf, callback=lambda s: heard.append(s) or True
    )
    assert [samples.first.energy for samples in heard] == [found.first.energy]
    with pytest.raises(ZeroDivisionError):
        AutoSampler().sample(hard, time_limit=600, callback=lambda _: 1 / 0)
    with pytest.raises(TypeError, match="callback"):
        AutoSampler().sample(hard, callback=3)


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_keeps_the_best_state(hard, jobs):
    heard, timer = [], threading.Timer(0.1, _thread.interrupt_main)
    timer.start()
    found = AutoSampler().sample(hard, time_limit=600, n_jobs=jobs, callback=heard.append)
    timer.join()
    assert found.info["interrupted"] and not found.info["timed_out"]
    assert found.first.energy <= heard[-1].first.energy
    assert found.record.energy == hard.energies(found.record.sample)


@pytest.mark.parametrize("limit", [{"time_limit": 0}, {"effort": 0}, {"time_limit": 0.02}])
def test_any_limit_gives_an_answer_no_worse_than_the_initial_state(hard, limit):
    found = AutoSampler().sample(hard, **limit)
    assert found.info["timed_out"] == ("time_limit" in limit) and found.first.energy < -800
    good = SimulatedAnnealingSampler().sample(hard, num_reads=3, num_sweeps=3000, seed=0)
    assert (
        AutoSampler().sample(hard, initial_states=good, **limit).first.energy <= good.first.energy
    )


def test_the_progress_bar_shows_the_energy(hard, capsys):
    found = AutoSampler().sample(hard, time_limit=0.06, verbose=True)
    shown = capsys.readouterr().err
    assert f"/0.06 s, energy {found.first.energy:g}" in shown
    AutoSampler().sample(hard, time_limit=0.06)
    assert capsys.readouterr().err == ""


def test_bad_limits_are_named(hard):
    for name in ("effort", "time_limit"):
        for value in (-1, np.nan):
            with pytest.raises(ValueError, match=name):
                AutoSampler().sample(hard, **{name: value})


def test_a_large_problem_is_presolved_only_if_there_is_time():
    size = 60_000
    signs = np.random.default_rng(0).choice([-1, 1], size - 1)
    chain = Problem.from_terms(np.zeros(size), range(size - 1), range(1, size), signs, 0, "SPIN")
    hurried, easy = (AutoSampler().sample(chain, time_limit=limit) for limit in (0, 60))
    assert hurried.info["num_presolved"] == 0 and hurried.record.energy[0] < -size / 2
    assert easy.info["proven"] and easy.record.energy[0] == 1 - size
