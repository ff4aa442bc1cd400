"""The examples in docstrings and in the manual run as written."""

import doctest
import importlib
import pkgutil
import re
from pathlib import Path

import pytest

import pyqboost

ROOT = Path(__file__).parents[1]
MODULES = [m.name for m in pkgutil.walk_packages(pyqboost.__path__, "pyqboost.")]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def marked(item):
    return pytest.param(
        item, marks=[pytest.mark.julia] * ("hardware" in str(item)), id=Path(item).name
    )


@pytest.mark.parametrize("name", [marked(name) for name in MODULES if "._" not in name])
def test_docstrings(name):
    assert not doctest.testmod(importlib.import_module(name)).failed


@pytest.mark.parametrize("page", [marked(page) for page in PAGES])
def test_manual(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text()
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})
    links = re.findall(r"\]\(([^):#]+)[)#]", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
