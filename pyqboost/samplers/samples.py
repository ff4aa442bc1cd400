"""Between dimod's samples and arrays of states."""

from functools import lru_cache
from typing import Any

import dimod
import numpy as np

from pyqboost._types import Floats, States
from pyqboost.problems.labelled import Labels
from pyqboost.problems.problem import as_states


def states_of(samples: Any, labels: Labels, spin: bool, name: str) -> States:
    """Samples of either vartype, as rows of this one in the order of `labels`."""
    own: Labels
    if isinstance(samples, np.ndarray | list) and np.asarray(samples).dtype != object:
        values, own = np.atleast_2d(samples), range(np.shape(samples)[-1])
    else:
        values, own = dimod.as_samples(samples, dtype=np.float64)
    indices = {label: index for index, label in enumerate(own)}
    if missing := [label for label in labels if label not in indices]:
        raise ValueError(f"{name} lack the variables {missing[:8]}")
    values = values.take([indices[label] for label in labels], axis=1)
    given_spin = bool((values == -1).any()) or (spin and not (values == 0).any())
    bits = (as_states(values, given_spin, name) > 0).astype(np.int8)
    return 2 * bits - 1 if spin else bits


@lru_cache(maxsize=64)
def _record_type(size: int, *counts: str) -> np.dtype[Any]:
    fields: list[Any] = [("sample", np.int8, (size,)), ("energy", np.float64)]
    return np.dtype(
        (np.record, fields + [(name, np.int64) for name in ("num_occurrences", *counts)])
    )


def sample_set(
    states: States,
    energies: Floats,
    labels: Labels,
    spin: bool,
    info: dict[str, Any],
    **counts: Any,
) -> dimod.SampleSet:
    """Each of `counts` is a further field of the record, of integers."""
    record = np.empty(len(energies), _record_type(len(labels), *counts))
    record["sample"], record["energy"], record["num_occurrences"] = states, energies, 1
    for name, values in counts.items():
        record[name] = values
    return dimod.SampleSet(
        record.view(np.recarray), labels, info, dimod.SPIN if spin else dimod.BINARY
    )
