"""Descent, random, planar and rotor samplers beside dwave-samplers', on one thread."""

from functools import partial
from pathlib import Path
from typing import Any

import dimod
import dwave.samplers as peers
import networkx as nx
import numpy as np
from dwave.graphs import pegasus_graph
from harness import duration, fastest, heading, ratio, row
from instances import glass

from pyqboost.samplers.descent import SteepestDescentSolver
from pyqboost.samplers.planar import PlanarGraphSolver
from pyqboost.samplers.rotors import RotorModelAnnealingSampler
from pyqboost.samplers.uniform import RandomSampler

COLUMNS = ("Problem", "pyqboost", "Peer", "Ratio", "Mean energy", "Peer's")


def race(title: str, ours: Any, model: dimod.BQM, *choices: Any, **settings: Any) -> None:
    """Equal work. The peer gets the fastest of `choices`, and both are scored by their samples."""
    peer = getattr(peers, type(ours).__name__)()
    ours.sample(model, **settings)
    fast, found = fastest(partial(ours.sample, model, **settings), 0.2)
    runs = [partial(peer.sample, model, **settings, **own) for own in choices or [{}]]
    slow, theirs = min((fastest(run, 0.2) for run in runs), key=lambda timed: timed[0])
    energies = (f"{model.energies(samples).mean():.1f}" for samples in (found, theirs))
    row([title, duration(fast), duration(slow), ratio(slow / fast), *energies])


def main(_: Path | None = None) -> None:
    models = {
        "Grid, 2,500": glass(nx.grid_2d_graph(50, 50)),
        "Pegasus P6, 680": glass(pegasus_graph(6)),
        "Dense, 300": glass(nx.complete_graph(300)),
    }
    heading("Steepest descent", *COLUMNS)
    modes = {"large_sparse_opt": False}, {"large_sparse_opt": True}
    for name, model in models.items():
        for reads in (100, 1):
            solver = SteepestDescentSolver()
            race(f"{name}; {reads} at a time", solver, model, *modes, num_reads=reads, seed=0)
    heading("Random states", *COLUMNS)
    for name, model in models.items():
        for reads in (1000, 1):
            race(f"{name}; {reads} at a time", RandomSampler(), model, num_reads=reads, seed=0)
    heading("Rotors: 4 reads of 1,000 sweeps, on one schedule", *COLUMNS)
    for name, model in models.items():
        rising = np.linspace(0, 30, 1001)[1:] / np.sqrt(2 * model.num_interactions / len(model))
        schedule = {"Hp_field": rising, "Hd_field": np.linspace(10, 0, 1000), "num_reads": 4}
        for rule in ("MetropolisUniform", "MetropolisTF", "MetropolisNonErgodic"):
            settings = {"beta_schedule_type": "custom", "proposal_acceptance_criteria": rule}
            sampler = RotorModelAnnealingSampler()
            race(f"{name}; {rule}", sampler, model, **schedule, **settings, seed=0)
    heading("Rotors: 4 reads with default settings", *COLUMNS)
    for name, model in models.items():
        race(name, RotorModelAnnealingSampler(), model, num_reads=4, seed=0)
    heading("Planar ground states, with positions", *COLUMNS)
    for side in (5, 15, 100, 300):
        model = glass(nx.grid_2d_graph(side, side))
        model.add_linear_from((v, -bias) for v, bias in list(model.linear.items()))
        title, pos = f"Grid, {side * side:,}", {v: divmod(v, side) for v in model.variables}
        if side <= 15:
            race(title, PlanarGraphSolver(), model, pos=pos)
        else:
            seconds, found = fastest(partial(PlanarGraphSolver().sample, model, pos), 0.2)
            row([title, duration(seconds), "not run", "", f"{found.first.energy:.1f}", ""])


if __name__ == "__main__":
    main()
