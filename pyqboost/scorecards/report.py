"""One HTML page, with no script and nothing to fetch."""

from importlib.resources import files
from typing import Any, NamedTuple

import jinja2
import numpy as np
from sklearn.metrics import roc_curve

from pyqboost._files import PathLike, replacing
from pyqboost._text import printable
from pyqboost._types import Array, Floats
from pyqboost.scorecards.card import Card
from pyqboost.scorecards.evaluation import Classification, Evaluation

_MOST_CURVES, _MOST_POINTS, _GROUPS = 8, 200, 10


class Axis(NamedTuple):
    name: str
    ticks: Any
    form: str = "{:.0%}"

    def share(self, value: float) -> float:
        return float((value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]))


class Chart(NamedTuple):
    title: str
    remark: str
    x: Axis
    y: Axis
    lines: dict[str, Any]  # rows of (x, y), by name
    dots: bool = True
    mark: tuple[float, float] | None = None


_SHARES = np.linspace(0, 1, 5)


def _axis(name: str, values: Array, form: str, integers: bool = False) -> Axis:
    """At most five round steps that cover the values."""
    low, high = float(values.min()), float(values.max())
    least = max((high - low) / 5, 1 if integers else 0.002 * abs(high)) or 1
    power = 10 ** np.floor(np.log10(least))
    step = next(power * own for own in (1, 2, 5, 10) if 5 * power * own >= high - low)
    first = np.floor(low / step)
    return Axis(name, np.arange(first, max(np.ceil(high / step), first + 1) + 1) * step, form)


def _size_chart(card: Card, scores: Evaluation) -> Chart:
    points = np.array([(size, share) for size, (share, _) in scores.sizes.items()])
    own = card.scorecard.size, scores.headline[0]
    sizes, shares = np.vstack([points, own]).T
    name = scores.HEADLINE[0]
    form = "{:.0%}" if np.ptp(shares) > 0.06 else "{:.1%}"
    axes = _axis("rules", np.append(sizes, 0), "{:.0f}", True), _axis(name, shares, form)
    return Chart(f"Size against {name}", "The ring is this model.", *axes, {"": points}, mark=own)


def _roc_chart(card: Card, scores: Evaluation) -> Chart:
    counts = np.bincount(scores.truth, scores.weights, len(card.classes))
    lines = {}
    for k in [card.positive] if card.binary else np.argsort(-counts, kind="stable")[:_MOST_CURVES]:
        if 0 < counts[k] < counts.sum():
            curve = roc_curve(
                scores.truth == k, scores.predictions[:, k], sample_weight=scores.weights
            )
            points = np.column_stack(curve[:2])
            picks = np.linspace(0, len(points) - 1, min(len(points), _MOST_POINTS)).round()
            lines["" if card.binary else str(card.classes[k])] = points[picks.astype(int)]
    axes = Axis("false positive rate", _SHARES), Axis("true positive rate", _SHARES)
    return Chart("ROC", "The diagonal is chance.", *axes, lines, dots=False)


def _tenths(predicted: Floats, observed: Array, weights: Floats) -> Floats:
    """Rows of equal prediction stay together, so that their order in the file cannot show."""
    predicted, observed, weights = (own[weights > 0] for own in (predicted, observed, weights))
    ends = np.quantile(predicted, np.arange(1, _GROUPS) / _GROUPS)
    groups = np.unique(np.searchsorted(ends, predicted), return_inverse=True)[1]
    sums = [np.bincount(groups, values * weights) for values in (predicted, observed)]
    return (sums / np.bincount(groups, weights)).T


def _calibration_chart(card: Card, scores: Evaluation) -> Chart:
    remark = "Tenths of the rows. The diagonal is perfect."
    if not card.classes:
        points = _tenths(scores.predictions, scores.truth, scores.weights)
        form = "{:,.0f}" if 1000 <= np.abs(points).max() < 1e6 else "{:.3g}"
        axes = _axis("prediction", points, form), _axis("observed mean", points, form)
        return Chart("Calibration", remark, *axes, {"": points})
    rows = np.arange(len(scores.truth))
    named = np.full(len(rows), card.positive) if card.binary else scores.predictions.argmax(axis=1)
    points = _tenths(scores.predictions[rows, named], scores.truth == named, scores.weights)
    name = "predicted risk" if card.binary else "probability of the predicted class"
    axes = Axis(name, _SHARES), Axis("observed rate", _SHARES)
    return Chart("Calibration", remark, *axes, {"": points})


def write_report(path: PathLike, card: Card, scores: Evaluation) -> None:
    charts = [_size_chart(card, scores)] if scores.sizes else []
    if isinstance(scores, Classification):
        charts.append(_roc_chart(card, scores))
    charts.append(_calibration_chart(card, scores))
    pages = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    pages.filters["text"] = printable
    template = pages.from_string((files(__package__) / "report.html").read_text(encoding="utf-8"))
    largest = max((abs(points) for rule in card.rules for points in rule.points), default=1) or 1
    page = template.render(card=card, scores=scores, charts=charts, largest=largest)
    with replacing(path) as stream:
        stream.write(page.encode())
