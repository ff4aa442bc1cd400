"""The Julia package's own tests, against the C library that tox has built."""

import os
import subprocess
from pathlib import Path

import pytest

from pyqboost import _julia


@pytest.mark.julia
def test_the_julia_package():
    built = Path(os.environ.get("QBOOST_BUILD", "build"), "core_c")
    libraries = [*built.glob("libqboost.so"), *built.glob("libqboost.dylib")]
    assert libraries, f"no C library in {built}: run `tox -e c` first"
    package = Path(__file__).parents[1] / "julia"
    command = [
        _julia.find(),
        f"--project={package}",
        "--check-bounds=yes",
        package / "test" / "runtests.jl",
    ]
    settings = {"LIBQBOOST": str(libraries[0].resolve()), "JULIA_LOAD_PATH": "@:@stdlib"}
    assert subprocess.run(command, env={**os.environ, **settings}).returncode == 0
