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


def _reads(source: PathLike, output: PathLike) -> bool:
    """Whether reading `source` reads `output`. It may be a folder, or "-" for standard input."""
    if os.path.isdir(source):
        inside = Path(os.path.realpath(output)).is_relative_to(os.path.realpath(source))
        return inside or any(
            _reads(own, output) for own in Path(source).rglob("*") if own.is_file()
        )
    try:
        status = os.fstat(0) if source == "-" else os.stat(source)
    except OSError:
        return False
    return os.path.isfile(output) and os.path.samestat(status, os.stat(output))


def refuse_to_overwrite(output: PathLike, *inputs: PathLike) -> None:
    for source in inputs:
        if _reads(source, output):
            where = "the standard input" if source == "-" else source
            raise ValueError(f"the output would overwrite or alter {where}")
