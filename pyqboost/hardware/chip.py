"""A simulator of an annealing chip. It runs on this computer."""

from functools import cached_property
from typing import Any, Self

import dimod
import networkx as nx
import numpy as np
from dwave.graphs import chimera_graph

from pyqboost._arguments import check_integer, check_real, seed_value
from pyqboost._types import States
from pyqboost.hardware.chains import ChainComposite
from pyqboost.hardware.lossy import LossyEmbeddingComposite
from pyqboost.hardware.tiles import MappedSampler, overshoot
from pyqboost.problems import Problem, QuboBatch
from pyqboost.problems.labelled import numbered
from pyqboost.samplers import (
    PathIntegralAnnealingSampler,
    TreeDecompositionSampler,
    TreeDecompositionSolver,
)
from pyqboost.samplers.base import ArraySampler
from pyqboost.samplers.samples import sample_set

MAPPINGS: dict[str, Any] = {"chains": ChainComposite, "lossy": LossyEmbeddingComposite}

_SHAPES = {"chimera": ("rows", "columns", "tile"), "pegasus": ("rows",), "zephyr": ("rows", "tile")}
# Bytes of tables that an exact sample is worth; a whole C4 needs about half.
_EXACT_MEMORY = 2**26
_SWEEPS, _SLICES, _FIRST_FIELD = 300, 8, 2.0


class SimulatedChip(ArraySampler, dimod.Structured):
    """A structured sampler that imitates an annealer's graph, ranges, noise and temperature.

    Each call programs the chip once: the problem is scaled to the ranges, and each field and each
    coupler between its qubits gets its own error. Energies are those of the intended problem.

    Parameters
    ----------
    graph : networkx.Graph
        Such as `dwave.graphs` makes for Chimera, Pegasus and Zephyr.
    dead_qubits : collection of nodes
    h_range, j_range : (float, float), default=(-1, 1)
    noise : float, default=0
        The standard deviation of the errors, in the units of the ranges.
    temperature : float, default=0.1
        In the same units. At 0, each read is the ground state of the noisy problem.
    method : {"auto", "exact", "path_integral"}, default="auto"
        Exact Boltzmann samples, or a simulated quantum anneal. "auto" is exact where the treewidth
        allows, and ``info["method"]`` says which was used.
    num_reads : int, default=32
    mapping : {"chains", "lossy"}, default="chains"
        How a batch reaches the graph when the chip is itself a `solver=`.

    Attributes
    ----------
    num_jobs : int
    simulated_seconds : float
        What the jobs would have taken on the 2009 chip: 0.9 s each, and 0.1 s a read.

    Examples
    --------
    >>> chip = SimulatedChip(chimera_graph(1), temperature=0.05)
    >>> samples = chip.sample_ising({0: 1}, {(0, 4): 1}, num_reads=10, seed=0)
    >>> samples.first.energy, samples.info["timing"]["qpu_access_time"]
    (np.float64(-2.0), 1900000)
    """

    def __init__(
        self,
        graph: Any,
        *,
        dead_qubits: Any = (),
        h_range: tuple[float, float] = (-1, 1),
        j_range: tuple[float, float] = (-1, 1),
        noise: float = 0.0,
        temperature: float = 0.1,
        method: str = "auto",
        num_reads: int = 32,
        mapping: str = "chains",
    ) -> None:
        if method not in ("auto", "exact", "path_integral") or mapping not in MAPPINGS:
            raise ValueError(f"unknown method {method!r} or mapping {mapping!r}")
        if not all(low < 0 < high for low, high in (h_range, j_range)):
            raise ValueError("h_range and j_range must each run from below zero to above it")
        if strangers := [qubit for qubit in dead_qubits if qubit not in graph]:
            raise ValueError(f"the graph has no qubit {strangers[0]!r} to be dead")
        self.graph = graph.copy()
        self.graph.remove_nodes_from(dead_qubits)
        self.h_range, self.j_range = h_range, j_range
        self.noise, self.temperature = (
            check_real("noise", noise),
            check_real("temperature", temperature),
        )
        self.method, self.mapping = method, mapping
        self.num_reads = check_integer("num_reads", num_reads, 1)
        self.num_jobs, self.simulated_seconds = 0, 0.0

    @classmethod
    def chip_2009(cls, seed: int = 0, **changes: Any) -> Self:
        """A stand-in for the chip of Neven et al.: 52 connected qubits of a 128-qubit Chimera.

        Which qubits really worked is not known to us, so `seed` picks them. The paper gives the
        temperature, 1/4 to 1/3, but not the size of the noise; 0.03 is an assumption.
        """
        graph, random = chimera_graph(4), np.random.default_rng(seed)
        working = {int(random.integers(128))}
        while len(working) < 52:
            working.add(int(random.choice(sorted(nx.node_boundary(graph, working)))))
        settings = {"temperature": 0.3, "noise": 0.03, "mapping": "lossy", **changes}
        return cls(graph, dead_qubits=set(graph) - working, **settings)

    @classmethod
    def dwave_2x(cls, **changes: Any) -> Self:
        """A stand-in for a D-Wave 2X: a whole Chimera C12, whose chains hold 48 variables.

        Its temperature and noise are assumptions.
        """
        settings = {"h_range": (-2, 2), "temperature": 0.05, "noise": 0.01, **changes}
        return cls(chimera_graph(12), **settings)

    def __repr__(self) -> str:
        return f"<SimulatedChip of {len(self.graph)} qubits>"

    @cached_property
    def nodelist(self) -> list[Any]:
        return sorted(self.graph)

    @cached_property
    def edgelist(self) -> list[tuple[Any, Any]]:
        return sorted((min(edge), max(edge)) for edge in self.graph.edges)

    @property
    def parameters(self) -> dict[str, list[str]]:
        return {"num_reads": [], "seed": [], "auto_scale": []}

    @property
    def properties(self) -> dict[str, Any]:
        family = self.graph.graph.get("family")
        shape = [self.graph.graph[name] for name in _SHAPES.get(family, ())]
        return {
            "category": "simulator",
            "h_range": list(self.h_range),
            "j_range": list(self.j_range),
            "topology": {"type": family, "shape": shape},
        }

    def _programmed(
        self, ising: Problem, labels: Any, auto_scale: bool, random: np.random.Generator
    ) -> Problem:
        fields, rows, columns, values = ising.terms()
        factor = overshoot(fields, values, np.column_stack([rows, columns]), self.properties)
        if factor > 1 and not auto_scale:
            raise ValueError(f"the problem is {factor:.3g} times too large for the chip's ranges")
        factor = factor if auto_scale else 1.0
        numbers, near = {label: k for k, label in enumerate(labels)}, self.graph.adj
        couplers = [
            (k, numbers[v]) for u, k in numbers.items() for v in near[u] if numbers.get(v, -1) > k
        ]
        ends = np.array(couplers if self.noise else [], dtype=np.int32).reshape(-1, 2)
        return Problem.from_terms(
            fields / factor + random.normal(0, self.noise, len(fields)),
            np.append(rows, ends[:, 0]),
            np.append(columns, ends[:, 1]),
            np.append(values / factor, random.normal(0, self.noise, len(ends))),
            vartype="SPIN",
        )

    def _spins(self, problem: Problem, reads: int, seed: int) -> tuple[States, str]:
        if self.method != "path_integral":
            memory = {"max_memory": _EXACT_MEMORY} if self.method == "auto" else {}
            try:
                if not self.temperature:
                    ground = TreeDecompositionSolver().sample(problem, **memory).record.sample
                    return ground.repeat(reads, axis=0), "exact"
                sampler = TreeDecompositionSampler(
                    beta=1 / self.temperature, marginals=False, **memory
                )
                return sampler.sample(problem, num_reads=reads, seed=seed).record.sample, "exact"
            except ValueError:
                if self.method == "exact":
                    raise
        # The field never quite reaches zero, so each read is a measurement of one slice.
        times, beta = (np.arange(_SWEEPS) + 0.5) / _SWEEPS, 1 / max(self.temperature, 0.02)
        schedule = {"Hp_field": beta * times, "Hd_field": beta * _FIRST_FIELD * (1 - times) ** 2}
        annealer = PathIntegralAnnealingSampler(num_slices=_SLICES, **schedule)
        return annealer.sample(problem, num_reads=reads, seed=seed).record.sample, "path_integral"

    def sample(
        self,
        bqm: Any,
        num_reads: int | None = None,
        seed: int | None = None,
        auto_scale: bool = True,
        **unknown: Any,
    ) -> dimod.SampleSet:
        """Sample a model that lies on the graph. Without `auto_scale` it must fit the ranges."""
        self.remove_unknown_kwargs(**unknown)
        strays = [v for v in bqm.variables if v not in self.graph]
        if strays := strays or [edge for edge in bqm.quadratic if not self.graph.has_edge(*edge)]:
            raise dimod.exceptions.BinaryQuadraticModelStructureError(
                f"the chip has no working {strays[0]!r}; use a composite to embed the problem"
            )
        reads = self.num_reads if num_reads is None else check_integer("num_reads", num_reads, 1)
        random = np.random.default_rng(seed_value(seed))
        problem, labels = numbered(bqm)
        programmed = self._programmed(problem.convert("SPIN"), labels, auto_scale, random)
        spins, method = self._spins(programmed, reads, int(random.integers(2**63)))
        spin = problem.vartype == "SPIN"
        states = spins if spin else (spins > 0).astype(np.int8)
        microseconds = 900_000 + 100_000 * reads
        self.num_jobs += 1
        self.simulated_seconds += microseconds / 1e6
        info = {"simulated": True, "method": method, "timing": {"qpu_access_time": microseconds}}
        return sample_set(states, problem.energies(states), labels, spin, info)

    def sample_batch(self, batch: QuboBatch, **parameters: Any) -> States:
        mapped: MappedSampler = MAPPINGS[self.mapping](self)
        return mapped.sample_batch(batch, **parameters)
