"""Runs every experiment on the QBoost paper, and passes each these arguments."""

import subprocess
import sys
import time
from pathlib import Path

FIGURES = "square", "embeddings", "chip_gap", "cascade_solvers"
QUESTIONS = "optima", "losses", "mappings", "windows", "bits", "sizes", "annealers"

if __name__ == "__main__":
    for name in (*FIGURES, *QUESTIONS):
        start = time.perf_counter()
        if subprocess.call([sys.executable, Path(__file__).with_name(f"{name}.py"), *sys.argv[1:]]):
            sys.exit(f"{name} failed")
        print(f"{name} took {time.perf_counter() - start:.0f} s\n", flush=True)
