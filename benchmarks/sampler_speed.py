"""The samplers beside dwave-samplers and OpenJij, through the Python API, on one thread."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import dimod
import dwave.samplers as peers
import networkx as nx
import numpy as np
import openjij
from dwave.graphs import chimera_elimination_order, chimera_graph, pegasus_graph
from harness import duration, extra_memory, fastest, heading, ratio, row
from instances import glass
from sklearn.datasets import load_breast_cancer, load_digits

from pyqboost import QBoostClassifier, samplers

COLUMNS = ("Problem", "pyqboost", "Peer", "Ratio", "Mean energy", "Peer's")
LADDER = np.unique(np.geomspace(10, 64_000, 39).astype(int)).tolist()


def mean_energy(sampler: Any, model: dimod.BQM, **settings: Any) -> float:
    return float(sampler.sample(model, **settings).record.energy.mean())


def thermal_settings(model: dimod.BQM) -> Iterator[dict[str, Any]]:
    """The peer's defaults, and ranges scaled to the typical local field."""
    squares = 2 * sum(v * v for v in model.spin.quadratic.values())
    field = np.sqrt((squares + sum(v * v for v in model.spin.linear.values())) / len(model))
    yield {}
    for hot, cold in ((1, 8), (1, 16), (1.5, 30)):
        for spacing in ("linear", "geometric"):
            yield {"beta_range": (hot / field, cold / field), "beta_schedule_type": spacing}


def race(
    title: str, model: dimod.BQM, ours: Any, peer: Any, choices: list[Any], reads: int
) -> None:
    """The peer runs 1,000 sweeps at its best settings. We take the fewest that are no worse."""
    pilots = 3 if isinstance(peer, peers.PathIntegralAnnealingSampler) else 16
    best = min(choices, key=lambda c: mean_energy(peer, model, num_reads=pilots, seed=1, **c))
    slow, bar = fastest(partial(mean_energy, peer, model, num_reads=reads, seed=2, **best), 0.5)
    if reads == 1:
        bar = mean_energy(peer, model, num_reads=64, seed=2, **best)
    for sweeps in LADDER:
        if (energy := mean_energy(ours, model, num_reads=256, num_sweeps=sweeps, seed=3)) <= bar:
            break
    fast, _ = fastest(partial(ours.sample, model, num_reads=reads, num_sweeps=sweeps), 0.3)
    row([title, duration(fast), duration(slow), ratio(slow / fast), f"{energy:.1f}", f"{bar:.1f}"])


def annealing(models: dict[str, dimod.BQM]) -> None:
    ours, peer = samplers.SimulatedAnnealingSampler(), peers.SimulatedAnnealingSampler()
    for reads in (64, 1):
        heading(f"Annealing to equal mean energy, {reads} at a time; dwave-samplers", *COLUMNS)
        for title, model in models.items():
            choices = list(thermal_settings(model))
            choices += [{**choices[3], "randomize_order": True}]
            choices += [{**choices[3], "proposal_acceptance_criteria": "Gibbs"}]
            race(title, model, ours, peer, choices, reads)


def path_integral(models: dict[str, dimod.BQM]) -> None:
    ours, peer = samplers.PathIntegralAnnealingSampler(), peers.PathIntegralAnnealingSampler()
    heading("Path integral to equal mean energy, 16 reads; dwave-samplers", *COLUMNS)
    ramp = np.linspace(0, 1, 1000)
    for title, model in models.items():
        beta = list(thermal_settings(model))[1]["beta_range"][0]
        choices = [
            {
                "beta_schedule_type": "custom",
                "Hp_field": cold * beta * ramp,
                "Hd_field": field * ramp[::-1],
            }
            for cold, field in ((10, 3), (20, 6), (30, 15))
        ]
        race(title, model, ours, peer, choices, 16)

    heading("Path integral, 16 reads of 8 slices and 1,000 sweeps; OpenJij", *COLUMNS)
    for title, model in models.items():
        beta = list(thermal_settings(model))[1]["beta_range"][0]
        call = partial(mean_energy, openjij.SQASampler(), model, trotter=8, num_sweeps=1000)
        sparse = model.num_interactions < len(model) ** 2 / 8
        choices = [
            {"beta": c * beta, "gamma": g / beta, "sparse": sparse}
            for c in (10, 30)
            for g in (0.5, 1)
        ]
        best = min(choices, key=lambda choice: call(num_reads=4, **choice))
        slow, bar = fastest(partial(call, num_reads=16, **best), 0)
        fast, energy = fastest(
            partial(mean_energy, ours, model, num_reads=16, num_slices=8, seed=0), 0.3
        )
        row(
            [
                title,
                duration(fast),
                duration(slow),
                ratio(slow / fast),
                f"{energy:.1f}",
                f"{bar:.1f}",
            ]
        )


def calls() -> None:
    heading("Exact solvers and short calls; dwave-samplers", *COLUMNS[:4])
    cases = []
    for title, size, name, settings in (
        ("Ground state, C4", 4, "TreeDecompositionSolver", {}),
        ("Ground state, C5", 5, "TreeDecompositionSolver", {}),
        ("100 lowest states, C4", 4, "TreeDecompositionSolver", {"num_reads": 100}),
        ("100 samples and marginals, C4", 4, "TreeDecompositionSampler", {"num_reads": 100}),
    ):
        order = {"elimination_order": chimera_elimination_order(size)}
        cases.append((title, glass(chimera_graph(size)), name, settings, order))
    small, one_sweep = glass(nx.complete_graph(48)), {"num_sweeps": 1}
    given = {"beta_range": (1, 1)}
    cases.append(("One sweep, 48 variables", small, "SimulatedAnnealingSampler", one_sweep, given))
    for title, model, name, settings, help_for_peer in cases:
        fast, _ = fastest(partial(getattr(samplers, name)().sample, model, **settings))
        slow, _ = fastest(
            partial(getattr(peers, name)().sample, model, **settings, **help_for_peer)
        )
        row([title, duration(fast), duration(slow), ratio(slow / fast)])


class Prover(samplers.BranchAndBoundSolver):
    """Records whether each full window is proven within a second."""

    def __init__(self) -> None:
        super().__init__(time_limit=1)
        self.proofs: list[bool] = []

    def sample(self, bqm: Any, **parameters: Any) -> dimod.SampleSet:
        found = super().sample(bqm, **parameters)
        self.proofs += [found.info["proven"]] * (len(bqm) == 52)
        return found


def alone() -> None:
    heading("Without a peer", "Work", "Result")
    solve = partial(samplers.TreeDecompositionSolver().sample, glass(chimera_graph(6)))
    seconds, peak = fastest(solve, 0)[0], extra_memory(solve) / 2**30
    row(["Ground state, C6", f"{duration(seconds)}, in {peak:.2f} GiB"])
    for n in (52, 64):
        models = [glass(nx.complete_graph(n), seed) for seed in range(10)]
        for model in models:
            model.add_linear_from({v: -bias for v, bias in model.linear.items()})
        times = [fastest(partial(samplers.BranchAndBoundSolver().sample, m), 0)[0] for m in models]
        row(
            [
                f"Branch and bound, ten Gaussian glasses of {n} spins",
                f"{duration(max(times))} at most",
            ]
        )
    prover = Prover()
    for X, y in (load_breast_cancer(return_X_y=True), load_digits(return_X_y=True)):
        QBoostClassifier(algorithm="paper", solver=prover, random_state=0).fit(X, y % 2)
    share = f"{sum(prover.proofs)} of {len(prover.proofs)} proven"
    row(["Branch and bound, a second for each 52-variable window of `paper`", share])
    model = glass(chimera_graph(12))
    for name, reads in (("SimulatedAnnealing", 1024), ("PathIntegralAnnealing", 64), ("Tabu", 16)):
        call = partial(getattr(samplers, f"{name}Sampler")().sample, model, num_reads=reads, seed=0)
        one, two = (fastest(partial(call, n_jobs=jobs))[0] for jobs in (1, 2))
        row([f"{name}, {reads} reads of C12: a second thread", f"{one / two:.2f}×"])


def main(data: Path) -> None:
    alone()
    models = {
        "Chimera C12, normal": glass(chimera_graph(12)),
        "Pegasus P6, ±1": glass(pegasus_graph(6), signs=True),
        "3-regular, 3,000, ±1": glass(nx.random_regular_graph(3, 3000, seed=100), signs=True),
        "Dense 52": glass(nx.complete_graph(52)),
        "Dense 512": glass(nx.complete_graph(512)),
    }
    annealing(models)
    path_integral(
        {title: models[title] for title in ("Chimera C12, normal", "Pegasus P6, ±1", "Dense 52")}
    )
    calls()
