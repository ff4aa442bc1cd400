"""Problems laid on a chip's qubits, side by side, and the jobs that sample them."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import dimod
import numpy as np

from pyqboost._arguments import seed_value
from pyqboost._types import Floats, Integers, States
from pyqboost.hardware.embedding import numbered_edges
from pyqboost.problems import Problem, QuboBatch
from pyqboost.problems.labelled import numbered
from pyqboost.samplers.base import ArraySampler
from pyqboost.samplers.batch import sample_all
from pyqboost.samplers.samples import sample_set, states_of

Random = np.random.Generator


def overshoot(
    fields: Floats, couplings: Floats, ends: Integers, properties: Mapping[str, Any]
) -> float:
    """What to divide the coefficients by, so that they just fit the chip's ranges."""

    def over(values: Floats, name: str) -> float:
        low, high = properties.get(name, (-1, 1))
        return float(np.maximum(values / low, values / high).max(initial=0))

    factors = [over(fields, "h_range"), over(couplings, "j_range")]
    # A qubit's couplings of one sign bound the sum over any group of them.
    if limit := properties.get("per_qubit_coupling_range") or properties.get(
        "per_group_coupling_range"
    ):
        for signed, end in ((couplings.clip(max=0), limit[0]), (couplings.clip(0), limit[1])):
            factors.append((np.bincount(ends.ravel(), signed.repeat(2)) / end).max(initial=0))
    return max(factors) or 1.0


@dataclass(frozen=True)
class Tile:
    """An Ising problem on some of the qubits. `ends` are positions in `qubits`."""

    qubits: Integers
    fields: Floats
    ends: Integers
    couplings: Floats


class Chip:
    """A structured sampler, with its qubits numbered."""

    def __init__(self, child: Any) -> None:
        self.child = child
        self.properties = child.properties
        structure = child if hasattr(child, "nodelist") else dimod.child_structure_dfs(child)
        self.nodes = list(structure.nodelist)
        self.edges = numbered_edges(self.nodes, structure.edgelist)

    def _model(self, job: Sequence[Tile]) -> dimod.BinaryQuadraticModel:
        """Each tile is scaled by itself, so that a large one does not drown the others in noise."""
        model = dimod.BQM("SPIN")
        for tile in job:
            # The margin keeps rounding from carrying a value past its range.
            factor = overshoot(tile.fields, tile.couplings, tile.ends, self.properties) * (
                1 + 1e-12
            )
            used = tile.couplings != 0
            couplings = *tile.ends[used].T, tile.couplings[used] / factor
            labels = [self.nodes[qubit] for qubit in tile.qubits.tolist()]
            model.update(
                dimod.BQM.from_numpy_vectors(
                    tile.fields / factor, couplings, 0, "SPIN", variable_order=labels
                )
            )
        return model

    def run(
        self, jobs: Sequence[Sequence[Tile]], settings: dict[str, Any], random: Random
    ) -> list[States]:
        """Submit every job, then return each tile's spins: reads by qubits."""
        answers = sample_all(self.child, [self._model(job) for job in jobs], settings, random)
        spins = []
        for job, samples in zip(jobs, answers, strict=True):
            labels = [self.nodes[qubit] for tile in job for qubit in tile.qubits.tolist()]
            reads = states_of(samples, labels, True, "its samples").repeat(
                samples.record.num_occurrences, axis=0
            )
            spins += np.split(
                reads, np.cumsum([len(tile.qubits) for tile in job[:-1]], dtype=int), axis=1
            )
        return spins


@dataclass
class Reads:
    """One problem's samples as spins, with anything known about them or about each."""

    spins: States
    info: dict[str, Any] = field(default_factory=dict)
    vectors: dict[str, Floats] = field(default_factory=dict)


def dense_terms(problem: Problem) -> tuple[Floats, Floats]:
    """The fields, and the symmetric matrix of couplings."""
    fields, rows, columns, values = problem.terms()
    matrix = np.zeros((len(fields), len(fields)))
    matrix[rows, columns] = matrix[columns, rows] = values
    return fields, matrix


class MappedSampler(ArraySampler):
    """Takes problems of any shape, and maps them to a chip."""

    @abstractmethod
    def read(
        self,
        problems: Sequence[Problem],
        starts: States | None,
        settings: dict[str, Any],
        random: Random,
    ) -> list[Reads]:
        """Sample Ising problems of one size. `starts` may hold a good state of each."""

    def _read(
        self, problems: Sequence[Problem], starts: States | None, given: dict[str, Any]
    ) -> list[Reads]:
        random = np.random.default_rng(seed_value(given.pop("seed", None)))
        given.pop("n_jobs", None)
        if not problems or not problems[0].num_variables:
            return [Reads(np.zeros((1, 0), dtype=np.int8)) for _ in problems]
        return self.read(problems, starts, given, random)

    def sample(self, bqm: Any, **parameters: Any) -> dimod.SampleSet:
        """Sample a binary quadratic model. Keywords other than `seed` go to the chip."""
        problem, labels = numbered(bqm)
        (reads,) = self._read([problem.convert("SPIN")], None, parameters)
        spin = problem.vartype == "SPIN"
        states = reads.spins if spin else (reads.spins > 0).astype(np.int8)
        energies = problem.energies(states)
        order = np.argsort(energies, kind="stable")
        samples = sample_set(states[order], energies[order], labels, spin, reads.info)
        vectors = {name: values[order] for name, values in reads.vectors.items()}
        return dimod.append_data_vectors(samples, **vectors) if vectors else samples

    def sample_batch(self, batch: QuboBatch, **parameters: Any) -> States:
        problems = [batch[k].convert("SPIN") for k in range(len(batch))]
        starts = None if batch.initial_states is None else 2 * batch.initial_states - 1
        found = zip(problems, self._read(problems, starts, parameters), strict=True)
        best = [reads.spins[problem.energies(reads.spins).argmin()] > 0 for problem, reads in found]
        return np.array(best, dtype=np.int8).reshape(batch.shape)


class ChipComposite(MappedSampler, dimod.Composite):
    """A mapping around a structured child. `defaults` are keywords for the child."""

    def __init__(self, child: Any, defaults: dict[str, Any]) -> None:
        self._chip, self.defaults = Chip(child), defaults

    @property
    def children(self) -> list[Any]:
        return [self._chip.child]

    @property
    def parameters(self) -> dict[str, Any]:
        return {**self.child.parameters, "seed": []}

    @property
    def properties(self) -> dict[str, Any]:
        return {"child_properties": self.child.properties}
