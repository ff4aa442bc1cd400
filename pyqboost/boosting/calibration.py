"""Makes the probabilities of several classes fit together."""

from dataclasses import replace

import numpy as np

from pyqboost.boosting.ensemble import Ensemble
from pyqboost.boosting.sums import Sums

_SOFTMAX_PRIOR = 2.0


def as_softmax(sums: Sums, ensemble: Ensemble) -> Ensemble:
    """Adjust scales and intercepts that were fitted one class against the rest."""
    start = np.repeat([1.0, 0.0], sums.num_outputs)
    best, step, lowest = start, np.zeros_like(start), np.inf
    for _ in range(30):
        trial = best + step
        loss, gradient, hessian = sums.softmax_sums(ensemble, trial.reshape(2, -1))
        loss += _SOFTMAX_PRIOR * ((trial - start) ** 2).sum() / 2
        if loss > lowest:
            step /= 2
            continue
        gradient += _SOFTMAX_PRIOR * (trial - start)
        best, lowest = trial, loss
        step = -np.linalg.solve(hessian + _SOFTMAX_PRIOR * np.eye(len(start)), gradient)
        if -step @ gradient < 1e-4 * loss:
            break
    # Rounding hides the last bits, in which one linear algebra library differs from the next.
    slopes, shifts = best.round(6).reshape(2, -1).tolist()
    scalings = [
        own._replace(scale=own.scale * slope, intercept=own.intercept * slope + shift)
        for own, slope, shift in zip(ensemble.scalings, slopes, shifts, strict=True)
    ]
    return replace(ensemble, scalings=scalings)
