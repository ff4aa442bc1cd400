"""Reads problem files. docs/formats.md gives each format's signs and factors."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from pyqboost._files import PathLike
from pyqboost.problems.problem import Problem, Vartype
from pyqboost.problems.terms import Lines, Terms, read_terms, refuse

MAX_BYTES = 2**30

_TOO_LARGE = "a problem file may hold 1 GiB at most"
_CHUNK = 2**22
_DIMOD_MAGIC = b"DIMOD"
_VARTYPE = re.compile(r"^[ \t]*#.*?vartype\s*[:=]\s*(SPIN|BINARY)", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Instance:
    """A problem from a file. The file's own objective is ``sign * energy``.

    Attributes
    ----------
    problem : Problem
    labels : sequence
        The file's name for each variable.
    format : str
    sign : int
        -1 if the file asks for a maximum.
    """

    problem: Problem
    labels: Sequence[Hashable]
    format: str
    sign: int = 1

    def maximised(self) -> "Instance":
        """The instance that asks for the largest value of the same objective."""
        if self.sign < 0:
            return self
        linear, rows, columns, values = self.problem.terms()
        offset, vartype = -self.problem.offset, self.problem.vartype
        negated = Problem.from_terms(-linear, rows, columns, -values, offset, vartype)
        return Instance(negated, self.labels, self.format, -1)


def _problem(terms: Terms, vartype: Vartype, offset: float = 0.0) -> Problem:
    return Problem.from_terms(np.zeros(terms.size), *terms[1:], offset, vartype)


def _sized(lines: Lines, whole: bool = True) -> Terms:
    size, count = lines.counts(0, r"(\d+) (\d+)", "variables terms")
    return read_terms(lines.part(1, None if whole else 1 + count), size, 1, count)


def _half_matrix(terms: Terms, name: str, sign: int) -> Instance:
    """One triangle of a symmetric matrix, so each coupling counts twice."""
    values = sign * terms.values * np.where(terms.rows == terms.columns, 1, 2)
    problem = _problem(terms._replace(values=values), "BINARY")
    return Instance(problem, range(1, terms.size + 1), name, sign)


def _biqmac(lines: Lines) -> list[Instance]:
    return [_half_matrix(_sized(lines), "biqmac", 1)]


def _orlib(lines: Lines) -> list[Instance]:
    counted = len(lines.texts[0].split()) == 1
    problems = lines.counts(0, r"(\d+)", "problems")[0] if counted else 1
    instances, place = [], int(counted)
    for _ in range(problems):
        terms = _sized(lines.part(place), whole=False)
        instances.append(_half_matrix(terms, "orlib", -1))
        place += 1 + len(terms.values)
    if place < len(lines.texts) or not problems:
        lines.fail(place if problems else 0, f"the header promises {problems} problems")
    return instances


def _gset(lines: Lines) -> list[Instance]:
    terms = _sized(lines)
    refuse(lines.part(1), terms.rows == terms.columns, "a graph to cut has no loops")
    # The cut is the sum of w (1 - s_i s_j) / 2.
    problem = _problem(terms._replace(values=terms.values / 2), "SPIN", -terms.values.sum() / 2)
    return [Instance(problem, range(1, terms.size + 1), "gset", -1)]


def _qbsolv(lines: Lines) -> list[Instance]:
    form = "p qubo topology variables nodes couplers"
    size, nodes, couplers = lines.counts(0, r"p qubo \S+ (\d+) (\d+) (\d+)", form)
    terms = read_terms(lines.part(1), size, 0, nodes + couplers)
    return [Instance(_problem(terms, "BINARY"), range(size), "qbsolv")]


def _list(vartype: Vartype, name: str, lines: Lines) -> list[Instance]:
    """The variables are the numbers that occur."""
    terms = read_terms(lines, None, 0, None)
    labels, places = np.unique(np.array([terms.rows, terms.columns]), return_inverse=True)
    problem = _problem(Terms(len(labels), places[0], places[1], terms.values), vartype)
    return [Instance(problem, labels.tolist(), name)]


_READERS: dict[str, Callable[[Lines], list[Instance]]] = {
    "qbsolv": _qbsolv,
    "gset": _gset,
    "orlib": _orlib,
    "biqmac": _biqmac,
    "ising": partial(_list, "SPIN", "ising"),
    "qubo": partial(_list, "BINARY", "qubo"),
}
FORMATS = (*_READERS, "dimod")


def _format_of(lines: Lines) -> str:
    fields = lines.texts[0].split()
    if fields[0].lower() == "p":
        return "qbsolv"
    if len(fields) == 1 and fields[0].isdecimal():
        return "orlib"
    if len(fields) == 2:
        terms = _sized(lines)
        if (terms.rows == terms.columns).any():
            return "biqmac"
        choices = "gset (the largest cut) or biqmac (the lowest QUBO)"
    else:
        read_terms(lines, None, 0, None)
        choices = "ising (spins) or qubo (bits)"
    raise ValueError(f"the file does not say what it means: give --format {choices}")


def _dimod_model(raw: bytes) -> list[Instance]:
    import dimod

    from pyqboost.problems.labelled import numbered

    try:
        if raw.startswith(_DIMOD_MAGIC):
            model = dimod.BQM.from_file(raw)
        else:
            model = dimod.BQM.from_serializable(json.loads(raw))
    except Exception as error:
        raise ValueError(f"dimod cannot read it as a binary quadratic model: {error}") from error
    problem, labels = numbered(model)
    return [Instance(problem, list(labels), "dimod")]


def _read(raw: bytes, format: str | None) -> list[Instance]:
    if raw.startswith(_DIMOD_MAGIC) or raw[:99].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        if format not in (None, "dimod"):
            raise ValueError(f"this is a dimod file, not {format}")
        return _dimod_model(raw)
    text = io.TextIOWrapper(io.BytesIO(raw), "utf-8-sig", "replace").read()
    lines = Lines.of(text)
    if not lines.texts:
        raise ValueError("the file holds no problem")
    if declared := _VARTYPE.search(text[:4096]):
        own = "ising" if declared[1].upper() == "SPIN" else "qubo"
        if format not in (None, "dimod", own):
            raise ValueError(f"the file declares vartype={declared[1]}, so it is not {format}")
        format = own
    if format == "dimod":
        raise ValueError("the file declares no vartype: give --format ising or qubo")
    return _READERS[format or _format_of(lines)](lines)


def read_problems(path: PathLike, format: str | None = None) -> list[Instance]:
    """Read the problems in a file, which may be gzipped. Only OR-Library files hold several.

    Parameters
    ----------
    path : str or path
    format : {"qbsolv", "gset", "orlib", "biqmac", "ising", "qubo", "dimod"}, optional
        Needed only where the file's contents fit more than one.

    Examples
    --------
    >>> import os, tempfile
    >>> path = os.path.join(tempfile.mkdtemp(), "triangle.txt")
    >>> _ = Path(path).write_text("3 3\\n1 2 1\\n2 3 1\\n1 3 1\\n")
    >>> (cut,) = read_problems(path, "gset")
    >>> (cut.sign * cut.problem.energies([[1, 1, -1]])).tolist()
    [2.0]
    """
    if format is not None and format not in FORMATS:
        raise ValueError(f"format must be one of {FORMATS}, not {format!r}")
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise ValueError(_TOO_LARGE)
        with (gzip.open if Path(path).suffix.lower() == ".gz" else open)(path, "rb") as stream:
            raw = b"".join(islice(iter(partial(stream.read, _CHUNK), b""), MAX_BYTES // _CHUNK + 1))
        if len(raw) > MAX_BYTES:
            raise ValueError(_TOO_LARGE)
        return _read(raw, format)
    except (ValueError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"{path}: {error}") from None
