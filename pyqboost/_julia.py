"""Finds and installs Julia."""

import asyncio
import os
import shlex
import shutil
import sys
from pathlib import Path

from pyqboost import _core

PACKAGE = Path(_core.__file__).parent / "julia"


class NoBuildError(RuntimeError):
    """conda-forge has no Julia for this platform."""


def _own_folder() -> Path:
    return Path(os.environ.get("PYQBOOST_HOME") or Path.home() / ".pyqboost") / "julia"


def find() -> str:
    """PYQBOOST_JULIA if it is set, else the Julia on PATH, else the one that `install` made."""
    if named := os.environ.get("PYQBOOST_JULIA"):
        if not (found := shutil.which(named)):
            raise RuntimeError(f"PYQBOOST_JULIA is {named!r}, which is not a program")
        return found
    if found := shutil.which("julia"):
        return found
    if (_own_folder() / "complete").exists():
        return str(_own_folder() / "bin" / "julia")
    python = shlex.quote(sys.executable)
    raise RuntimeError(
        "embedding needs Julia, which was not found. Install it with:\n"
        f"    {python} -m pip install py-rattler && {python} -m pyqboost install-julia"
    )


def install() -> str:
    """Install conda-forge's build, and return the program's path."""
    try:
        import rattler
    except ImportError as error:
        raise ImportError("installing Julia needs py-rattler: pip install py-rattler") from error

    async def fetch() -> None:
        machine = rattler.VirtualPackage.detect()
        try:
            records = await rattler.solve(
                ["conda-forge"], ["julia >=1.10"], virtual_packages=machine
            )
        except rattler.exceptions.SolverError as error:
            raise NoBuildError(
                f"conda-forge has no Julia for this machine; use juliaup: {error}"
            ) from None
        await rattler.install(records, _own_folder(), show_progress=sys.stderr.isatty())

    try:
        asyncio.run(fetch())
    except NoBuildError:
        raise
    except Exception as error:
        raise RuntimeError(f"could not install Julia: {error}") from error
    (_own_folder() / "complete").touch()
    return str(_own_folder() / "bin" / "julia")


def find_or_install() -> str:
    try:
        return find()
    except RuntimeError:
        if os.environ.get("PYQBOOST_JULIA"):
            raise
        return install()
