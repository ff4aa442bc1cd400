"""One HTML page, with no script and nothing to fetch."""

from importlib.resources import files
from typing import Any, NamedTuple

import jinja2
import numpy as np
from sklearn.metrics import roc_curve

from pyqboost._files import PathLike, replacing
from pyqboost._text import printable
from pyqboost.boosting.cards.card import Card
from pyqboost.boosting.cards.evaluation import Evaluation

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


def _ticks(low: float, high: float, steps: list[float]) -> Any:
    step = next(step for step in steps if high - low <= 5 * step)
    return (
        np.arange(
            np.floor(low / step), np.floor(high / step) + 2 - (high % step == 0 and high > low)
        )
        * step
    )


def _size_chart(card: Card, scores: Evaluation) -> Chart:
    points = np.array([(size, accuracy) for size, (accuracy, _) in scores.sizes.items()])
    own = len(card.scorecard.rules), scores.accuracy
    sizes, shares = np.vstack([points, own]).T
    x = Axis("rules", _ticks(0, sizes.max(), [2**k for k in range(12)]), "{:.0f}")
    y = Axis("accuracy", _ticks(shares.min(), shares.max(), [0.01, 0.02, 0.05, 0.1, 0.25]))
    return Chart("Size against accuracy", "The ring is this model.", x, y, {"": points}, mark=own)


def _roc_chart(card: Card, scores: Evaluation) -> Chart:
    counts = np.bincount(scores.truth, minlength=len(card.classes))
    lines = {}
    for k in [card.positive] if card.binary else np.argsort(-counts, kind="stable")[:_MOST_CURVES]:
        if 0 < counts[k] < counts.sum():
            points = np.column_stack(roc_curve(scores.truth == k, scores.chances[:, k])[:2])
            picks = np.linspace(0, len(points) - 1, min(len(points), _MOST_POINTS)).round()
            lines["" if card.binary else str(card.classes[k])] = points[picks.astype(int)]
    axes = Axis("false positive rate", _SHARES), Axis("true positive rate", _SHARES)
    return Chart("ROC", "The diagonal is chance.", *axes, lines, dots=False)


def _calibration_chart(card: Card, scores: Evaluation) -> Chart:
    """Rows of equal chance stay together, so that their order in the file cannot show."""
    named = np.full(len(scores.truth), card.positive) if card.binary else scores.chances.argmax(1)
    chances = scores.chances[np.arange(len(named)), named]
    ends = np.quantile(chances, np.arange(1, _GROUPS) / _GROUPS)
    groups = np.unique(np.searchsorted(ends, chances), return_inverse=True)[1]
    sums = [np.bincount(groups, values) for values in (chances, scores.truth == named)]
    name = "predicted risk" if card.binary else "probability of the predicted class"
    axes = Axis(name, _SHARES), Axis("observed rate", _SHARES)
    remark = "Tenths of the rows. The diagonal is perfect."
    return Chart("Calibration", remark, *axes, {"": (sums / np.bincount(groups)).T})


def write_report(path: PathLike, card: Card, scores: Evaluation) -> None:
    charts = [_size_chart(card, scores)] if scores.sizes else []
    charts += [_roc_chart(card, scores), _calibration_chart(card, scores)]
    pages = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    pages.filters["text"] = printable
    template = pages.from_string((files(__package__) / "report.html").read_text(encoding="utf-8"))
    largest = max((abs(points) for case in card.cases for points in case.points), default=1)
    page = template.render(card=card, scores=scores, charts=charts, largest=largest)
    with replacing(path) as stream:
        stream.write(page.encode())
