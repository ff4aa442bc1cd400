"""Files that are either whole or untouched."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

PathLike = str | os.PathLike[str]


def check_writable(path: PathLike) -> None:
    """Lets a long job fail before it starts."""
    if os.path.isdir(path):
        raise IsADirectoryError(f"cannot write {path}: it is a folder")
    if not os.path.exists(path) and not Path(os.path.realpath(path)).parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: its folder does not exist")


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Write beside `path`, and take its place only if the block succeeds."""
    check_writable(path)
    if os.path.exists(path) and not os.path.isfile(path):
        # A device or a pipe must not be replaced.
        with open(path, "wb") as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.part")
    try:
        with open(draft, "xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            error.filename = os.fspath(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def refuse_to_overwrite(output: PathLike, *inputs: PathLike) -> None:
    for source in inputs:
        if os.path.isfile(source) and os.path.isfile(output) and os.path.samefile(source, output):
            raise ValueError(f"the output would overwrite {source}")
