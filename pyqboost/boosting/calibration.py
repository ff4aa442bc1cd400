"""Turns totals into probabilities that match the observed rates."""

from dataclasses import replace

import numpy as np

from pyqboost import _core
from pyqboost._types import Floats, Integers
from pyqboost.boosting.rows import Sums
from pyqboost.boosting.vote import Vote

# Scores from different folds meet on this grid of log-odds.
_GRID, _REACH = 0.05, 400
_SLOPE_RIDGE = 1.0
_SOFTMAX_PRIOR = 2.0


def score_tally(rows: Sums, vote: Vote) -> Integers:
    """The held-out masses by score: outputs by grid points by 2."""
    rows.cast(vote.learners)
    tallies = np.zeros((rows.num_outputs, 2 * _REACH + 1, 2), dtype=np.int64)
    for output, (points, (scale, intercept)) in enumerate(
        zip(vote.points, vote.links, strict=True)
    ):
        by_total = rows.tally(points[None], output, held_out=True)[0]
        scores = intercept + scale * (np.arange(len(by_total)) - len(by_total) // 2)
        places = np.rint(scores / _GRID).clip(-_REACH, _REACH).astype(np.intp) + _REACH
        np.add.at(tallies[output], places, by_total)
    return tallies


def recalibration(tallies: Integers, unit: float) -> tuple[Floats, float]:
    """Each output's best slope and shift for the tallied scores, and the loss that is then left."""
    ridge = _SLOPE_RIDGE / _GRID**2
    links, losses = _core.fit_links(tallies, unit, np.full(len(tallies), ridge))
    return links / np.array([_GRID, 1]), float((losses - ridge * links[:, 0] ** 2 / 2).sum())


def with_softmax_links(rows: Sums, vote: Vote) -> Vote:
    """Adjust links that were fitted one class against the rest, so that their softmax fits."""
    start = np.repeat([1.0, 0.0], rows.num_outputs)
    best, step, lowest = start, np.zeros_like(start), np.inf
    for _ in range(30):
        trial = best + step
        loss, gradient, hessian = rows.softmax_sums(vote, trial.reshape(2, -1))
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
    slopes, shifts = best.round(6).reshape(2, -1)
    return replace(vote, links=vote.links * slopes[:, None] + np.outer(shifts, [0, 1]))
