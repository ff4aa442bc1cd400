"""Prints the tables in docs/benchmarks.md. Run it on an idle machine."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from threadpoolctl import threadpool_limits

import pyqboost

SUITES = [
    "rule_accuracy",
    "ablation",
    "rule_speed",
    "classifier_size",
    "classifier_speed",
    "sampler_speed",
    "more_samplers",
    "time_to_target",
    "auto_solver",
    "hardware",
    "coding_speed",
    "detector_speed",
    "commands",
    "reading",
    "interfaces",
    "cluster_speed",
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that docs/benchmarks.md describes")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {SUITES}; default: all")
    options = parser.parse_args()
    print(f"pyqboost {pyqboost.__version__}, {pyqboost.isa()} kernels")
    sys.path.append(str(Path(__file__).parents[1] / "experiments"))
    for suite in options.suites or SUITES:
        module = import_module(suite)
        with threadpool_limits(1):
            module.main(options.data)
