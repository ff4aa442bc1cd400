"""`pyqboost detect`. It needs only the cascade, so it never loads scikit-learn."""

import json
import sys
from argparse import Namespace
from collections import Counter
from pathlib import Path

from pyqboost._arguments import thread_count
from pyqboost._documents import read_document
from pyqboost._files import refuse_to_overwrite, replacing
from pyqboost._text import csv_line, printable
from pyqboost.detection.images import drawn, open_image
from pyqboost.detection.saved import KIND, SavedDetector

_COLUMNS = "row", "col", "height", "width", "score"


def _drawings(folder: Path, images: list[str]) -> list[Path]:
    """A file for each image. Those of one name are numbered."""
    seen: Counter[str] = Counter()
    paths = []
    for stem in (Path(image).stem for image in images):
        seen[stem.casefold()] += 1
        number = seen[stem.casefold()]
        paths.append(folder / f"{stem}.boxes{number if number > 1 else ''}.png")
        if paths[-1].exists():
            refuse_to_overwrite(paths[-1], *images)
    folder.mkdir(parents=True, exist_ok=True)
    return paths


def run(options: Namespace) -> None:
    cascade = read_document(options.model, KIND, SavedDetector).trained()
    search = cascade.searching(
        options.min_scale, options.max_scale, options.threshold, thread_count(options.jobs)
    )
    drawings = _drawings(Path(options.draw), options.images) if options.draw else []
    found, failures = [], 0
    if not options.json:
        sys.stdout.write(csv_line(["image", *_COLUMNS]))
    for number, path in enumerate(options.images):
        try:
            image = open_image(path)
            boxes = search(image)
        except (ValueError, OSError, MemoryError) as error:
            cause = str(error) if path in str(error) else f"{path}: {error}"
            print(f"pyqboost: error: {printable(cause)}", file=sys.stderr)
            failures += 1
            continue
        for *place, score in boxes.tolist():
            values = [*map(round, place), round(score, 3)]
            if options.json:
                found.append({"image": path, **dict(zip(_COLUMNS, values, strict=True))})
            else:
                sys.stdout.write(csv_line([printable(path), *map(str, values)]))
        if drawings:
            with replacing(drawings[number]) as stream:
                drawn(image, boxes).save(stream, "PNG")
    if options.json:
        print(json.dumps(found, indent=1))
    if failures:
        raise ValueError(f"{failures} of {len(options.images)} images could not be searched")
