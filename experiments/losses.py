"""Question (b): squared, logistic, hinge and zero-one losses, for votes over the same stumps.

A vote has a bit for each of ten stumps, and three for its bias. On a small set the hinge and
zero-one losses are QUBOs with auxiliary bits, solved exactly. Otherwise every vote is listed.
"""

from itertools import product
from typing import Any

import dimod
import numpy as np
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import train_test_split
from study import Study

from pyqboost.samplers import TreeDecompositionSolver

STUMPS, BIAS, SMALL_SET = 10, [1, 2, -4], 40
# The price of a stump, in errors; and the margin that the hinge asks for.
PRICE, MARGIN = 0.05, 2
SCALES = np.array([0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5])[:, None]
LOSSES = {
    "squared": lambda margins: (1 - SCALES * margins) ** 2,
    "logistic": lambda margins: np.logaddexp(0, -SCALES * margins),
    "hinge": lambda margins: np.maximum(MARGIN - margins[None], 0) / MARGIN,
    "zero-one": lambda margins: 1.0 * (margins[None] <= 0),
}
# A row's margin is a constant plus its auxiliary bits at these values. The bits have these costs.
AUXILIARY = {
    "hinge": (MARGIN, [1, 2, 4, 8, -1, -2, -4, -9], np.array([0, 0, 0, 0, 1, 2, 4, 9]) / MARGIN),
    "zero-one": (1, [1, 2, 4, 8, -16], [0, 0, 0, 0, 1]),
}


def prices(signed: Any) -> Any:
    return PRICE * (np.arange(signed.shape[1]) >= len(BIAS))


def by_listing(signed: Any, loss: str) -> tuple[Any, float]:
    """The best bits and their objective. `signed` holds each row's votes times its label."""
    states = np.array(list(product([0, 1], repeat=signed.shape[1])))
    patterns, counts = np.unique(signed, axis=0, return_counts=True)
    places, by_margin = states @ patterns.T + 16, LOSSES[loss](np.arange(-16, 17))
    values = np.min([own[places] @ counts for own in by_margin], axis=0) + states @ prices(signed)
    return states[values.argmin()], values.min()


def by_qubo(signed: Any, loss: str) -> tuple[Any, float]:
    """A penalty ties each row's bits to its margin. Given the vote, the rows are independent."""
    constant, values, costs = AUXILIARY[loss]
    model = dimod.BQM(dict(enumerate(prices(signed))), {}, 0, "BINARY")
    for row, votes in enumerate(signed):
        bits = [(row, k) for k in range(len(values))]
        terms = [*enumerate(votes), *zip(bits, np.negative(values), strict=True)]
        model.add_linear_equality_constraint(terms, 2, -constant)
        model.add_linear_from(zip(bits, costs, strict=True))
    best = TreeDecompositionSolver().sample(model).first
    return np.array([best.sample[k] for k in range(signed.shape[1])]), best.energy


def errors(train: Any, test: Any, known: Any, truth: Any, stumps: int) -> list[tuple[float, int]]:
    boosted = AdaBoostClassifier(n_estimators=4 * stumps, random_state=0).fit(train, known)
    distinct = {tuple(own.predict(train)): own for own in boosted.estimators_}
    varying = [own for votes, own in distinct.items() if len(set(votes)) > 1][:stumps]
    signed, tested = (
        np.column_stack([np.tile(BIAS, (len(X), 1)), *(2 * own.predict(X) - 1 for own in varying)])
        * (2 * y[:, None] - 1)
        for X, y in ((train, known), (test, truth))
    )
    found = []
    for loss in LOSSES:
        bits, value = by_listing(signed, loss)
        if loss in AUXILIARY and len(train) == SMALL_SET:
            bits, energy = by_qubo(signed, loss)
            if abs(energy - value) > 1e-3:
                raise AssertionError(f"the {loss} QUBO gives {energy}, and the listing {value}")
        # A tie counts as half an error.
        found.append((50 - 50 * np.sign(tested @ bits).mean(), bits[len(BIAS) :].sum()))
    return found


if __name__ == "__main__":
    study = Study("losses", __doc__)

    def measure(
        seed: int, train: Any, test: Any, known: Any, truth: Any
    ) -> list[tuple[float, int]]:
        few, _, theirs, _ = train_test_split(
            train, known, train_size=SMALL_SET, random_state=seed, stratify=known
        )
        stumps = 5 if study.quick else STUMPS
        return errors(few, test, theirs, truth, stumps) + errors(train, test, known, truth, stumps)

    names = product((f"{SMALL_SET} rows", "all rows"), LOSSES)
    results = dict(zip(names, study.over_splits(measure, 3).transpose(1, 2, 0), strict=True))
    study.compare("losses", "Losses", results)
