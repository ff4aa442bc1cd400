"""`pyqboost train-detector`."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from pyqboost._files import check_writable
from pyqboost._text import printable
from pyqboost._types import Floats
from pyqboost.detection.detector import CascadeDetector
from pyqboost.detection.images import as_grey


def _images(folder: str, output: Path) -> Iterator[Floats]:
    """Every image in the folder and those below it, in order of name."""
    if not Path(folder).is_dir():
        raise ValueError(f"{folder} is not a folder")
    for path in sorted(path for path in Path(folder).rglob("*") if not path.is_dir()):
        try:
            if not path.is_file() or any(p[0] == "." for p in path.relative_to(folder).parts):
                raise ValueError(f"{path} is hidden, or is not a plain file")
            grey = as_grey(path)
        except (ValueError, OSError) as error:
            print(f"pyqboost: skipped: {printable(error)}", file=sys.stderr)
            continue
        if output.exists() and output.samefile(path):
            raise ValueError(f"the output would overwrite {path}")
        yield grey


def run(options: Namespace) -> None:
    output = Path(options.output)
    check_writable(output)
    checkpoint = output.with_name(f"{output.name}.checkpoint")
    if checkpoint.exists():
        print(f"pyqboost: resuming from {checkpoint}", file=sys.stderr)
    detector = CascadeDetector(
        window_shape=options.window_shape,
        max_learners=options.max_learners,
        max_stages=options.max_stages,
        detection_rate=options.detection_rate,
        mirror=options.mirror,
        algorithm=options.algorithm,
        solver=options.solver,
        checkpoint=checkpoint,
        n_jobs=options.jobs,
        random_state=options.seed,
    )
    detector.fit(_images(options.positives, output), _images(options.negatives, output))
    detector.save(output)
    checkpoint.unlink()
    print(f"{detector.cascade_.describe()}\n\nSaved in {output}")
