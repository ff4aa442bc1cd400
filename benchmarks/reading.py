"""`pyqboost predict` on a million rows, saved tidily and in the ways that people save them."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import duration, fastest, heading, ratio, row

ROWS, DISTINCT_ROWS = 1_000_000, 100_000


def command(*arguments: object) -> None:
    subprocess.run(
        [sys.executable, "-m", "pyqboost", *map(str, arguments)], check=True, capture_output=True
    )


def forms(frame: pd.DataFrame) -> dict[str, str]:
    tidy = frame.to_csv(index=False)
    return {
        "Tidy": tidy,
        "Spaces after commas, and empty rows": tidy.replace(",", ", ").replace(
            "yes\n", "yes\n\n", 999
        ),
        "Semicolons, decimal commas and CRLF": frame.to_csv(
            index=False, sep=";", decimal=",", lineterminator="\r\n"
        ),
        "Spaces before quoted words": frame.to_csv(index=False, quoting=2, na_rep="?").replace(
            ',"', ', "'
        ),
        "A comma at the end of some lines": tidy.replace("yes\n", "yes,\n"),
        "Currency signs and grouped thousands": frame.assign(
            x0=(frame.x0 * 1e4).map("${:,.2f}".format)
        ).to_csv(index=False),
    }


def main(data: Path) -> None:
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(DISTINCT_ROWS, 12)).round(4)).add_prefix("x")
    frame["town"] = random.choice(["Lyon", "Nice", "Metz"], len(frame))
    frame["y"] = np.where(frame.iloc[:, :6].sum(axis=1) + (frame.town == "Nice") > 0, "yes", "no")
    heading("Predicting from a million rows by 14 columns", "File", "Time", "Against the tidy file")
    with tempfile.TemporaryDirectory() as folder:
        path, model, times = Path(folder, "data.csv"), Path(folder, "model.json"), []
        frame.to_csv(path, index=False)
        command("fit", path, "--target", "y", "--max-learners", 24, "-o", model)
        for name, text in forms(frame).items():
            header, body = text.encode().split(b"\n", 1)
            path.write_bytes(header + b"\n" + body * (ROWS // DISTINCT_ROWS))
            times.append(fastest(partial(command, "predict", model, path), 1.5)[0])
            row([name, duration(times[-1]), ratio(times[-1] / times[0])])
