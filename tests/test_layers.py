"""Imports run one way, and the base install needs no extra."""

import ast
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "pyqboost"
LAYERS = [
    *("tables", "scorecards", "problems", "samplers", "hardware", "coding", "boosting"),
    *("detection", "loading", "distributed", "cli"),
]


def layer_of(name):
    return LAYERS.index(name) if name in LAYERS else -1


def test_no_module_imports_from_a_layer_above():
    upward = [
        (path.name, node.module)
        for path in SOURCE.rglob("*.py")
        if path.parent != SOURCE or not path.name.startswith("__")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("pyqboost.")
        if layer_of(node.module.split(".")[1])
        > layer_of(path.relative_to(SOURCE).parts[0].removesuffix(".py"))
    ]
    assert upward == []


def test_the_public_names_import_no_extra(tmp_path):
    program = (
        "import sys; from pyqboost import *; import pyqboost.hardware, pyqboost.samplers; "
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    extras = {"torch", "dask", "juliacall", "dwave.cloud", "onnx", "matplotlib"}
    assert extras.isdisjoint(loaded.split())
