"""The arguments and the output that every experiment shares."""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

plt.switch_backend("agg")
plt.rcParams.update({"figure.constrained_layout.use": True, "font.size": 9, "savefig.dpi": 110})


def parser_for(summary: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=summary)
    parser.add_argument("-o", "--output", type=Path, default=Path("results"), metavar="FOLDER")
    parser.add_argument("--quick", action="store_true", help="a short run that needs no data")
    parser.add_argument("--seed", type=int, default=0)
    return parser


def half_width(values: Any) -> float:
    """Of the 95% confidence interval for the mean."""
    return stats.t.ppf(0.975, len(values) - 1) * np.std(values, ddof=1) / np.sqrt(len(values))


def interval(values: Any, digits: int = 2) -> str:
    """The mean, and half the width of its 95% confidence interval."""
    values = np.ravel(values)
    if len(values) < 2:
        return f"{values.mean():.{digits}f}"
    return f"{values.mean():.{digits}f} ± {half_width(values):.{digits}f}"


class Report:
    """Prints Markdown tables, and keeps them and the figures in a folder."""

    def __init__(self, folder: Path, name: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.path = folder, folder / f"{name}.md"
        self.text = ""

    def table(self, title: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        lines = [columns, ["---"] * len(columns), *rows]
        body = "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)
        print(part := f"### {title}\n\n{body}", flush=True)
        self.text += part + "\n"
        self.path.write_text(self.text)

    def figure(self, name: str, figure: Any) -> None:
        figure.savefig(self.folder / f"{name}.png")
        plt.close(figure)
