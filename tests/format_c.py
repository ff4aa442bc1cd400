"""Run clang-format on all the C and C++ sources, with the given flags (-i rewrites them)."""

import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    root = Path(__file__).parent.parent
    sources = [
        path
        for folder in ("core_c", "bindings", "benchmarks")
        for path in (root / folder).rglob("*")
        if path.suffix in (".c", ".h", ".cpp", ".hpp")
    ]
    sys.exit(subprocess.call(["clang-format", *sys.argv[1:], *sources]))
