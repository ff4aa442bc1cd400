"""Reads problem files. docs/formats.md gives each format's signs and factors."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from pyqboost._files import PathLike
from pyqboost.problems.arrays import NPY_MAGIC, NPZ_MAGIC, read_npy, read_npz
from pyqboost.problems.matrix_market import banner_of, read_matrix_market
from pyqboost.problems.problem import Problem, Vartype
from pyqboost.problems.terms import MAX_BYTES, TOO_LARGE, Lines, Terms, read_terms, refuse

_CHUNK = 2**22
_DIMOD_MAGIC, _GZIP_MAGIC = b"DIMOD", b"\x1f\x8b"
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


def _cut(edges: Terms) -> Problem:
    """The cut is the sum of w (1 - s_i s_j) / 2, and the energy is its negative."""
    return _problem(edges._replace(values=edges.values / 2), "SPIN", -edges.values.sum() / 2)


def _gset(lines: Lines) -> list[Instance]:
    terms = _sized(lines)
    refuse(lines.part(1), terms.rows == terms.columns, "a graph to cut has no loops")
    return [Instance(_cut(terms), range(1, terms.size + 1), "gset", -1)]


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


def _edges(adjacency: Terms) -> Terms:
    """Each edge once, from a matrix that is symmetric or gives no edge in both directions."""
    from scipy.sparse import csr_array

    size, rows, columns, values = adjacency
    matrix = csr_array((values, (rows, columns)), (size, size))
    if matrix.diagonal().any():
        raise ValueError("a graph to cut has no loops, but the matrix's diagonal is not zero")
    if not (matrix != matrix.T).nnz:
        return adjacency._replace(values=values / 2)
    if (matrix != 0).multiply(matrix.T != 0).count_nonzero():
        raise ValueError("the matrix of a graph to cut must be symmetric, or give each edge once")
    return adjacency


def _matrix(read: Callable[[], Terms], name: str, first: int, format: str | None) -> list[Instance]:
    """A matrix stands for x'Mx over bits, unless the format gives it another meaning."""
    if format not in (None, name, "qubo", "ising", "gset"):
        raise ValueError(
            f"this is an {name} file, not {format}: leave out --format, or give qubo, ising or gset"
        )
    entries = read()
    labels = range(first, first + entries.size)
    if not np.isfinite(entries.values).all():
        place = np.isfinite(entries.values).argmin()
        row, column = labels[entries.rows[place]], labels[entries.columns[place]]
        raise ValueError(f"the entry ({row}, {column}) must be finite")
    if format == "gset":
        return [Instance(_cut(_edges(entries)), labels, name, -1)]
    return [Instance(_problem(entries, "SPIN" if format == "ising" else "BINARY"), labels, name)]


_READERS: dict[str, Callable[[Lines], list[Instance]]] = {
    "qbsolv": _qbsolv,
    "gset": _gset,
    "orlib": _orlib,
    "biqmac": _biqmac,
    "ising": partial(_list, "SPIN", "ising"),
    "qubo": partial(_list, "BINARY", "qubo"),
}
_MARKS = {"mtx": "a %%MatrixMarket banner", "npy": "NumPy's header", "npz": "a zip header"}
FORMATS = (*_READERS, "dimod", *_MARKS)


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
    if raw.startswith(NPY_MAGIC):
        return _matrix(partial(read_npy, raw), "npy", 0, format)
    if raw.startswith(NPZ_MAGIC):
        return _matrix(partial(read_npz, raw), "npz", 0, format)
    if b"\0" in raw[:4096]:
        raise ValueError("it holds NUL bytes, so is neither UTF-8 text nor a known binary format")
    return _read_text(raw, format)


def _read_text(raw: bytes, format: str | None) -> list[Instance]:
    text = io.TextIOWrapper(io.BytesIO(raw), "utf-8-sig", "replace").read()
    lines = Lines.of(text)
    if not lines.texts:
        raise ValueError("the file holds no problem")
    remarks = "".join(islice(io.StringIO(text[:_CHUNK]), lines.numbers[0]))
    if (banner := banner_of(remarks)) is not None:
        return _matrix(partial(read_matrix_market, lines, banner), "mtx", 1, format)
    if format in _MARKS:
        raise ValueError(f"an {format} file starts with {_MARKS[format]}, and this one does not")
    if declared := _VARTYPE.search(text[:4096]):
        own = "ising" if declared[1].upper() == "SPIN" else "qubo"
        if format not in (None, "dimod", own):
            raise ValueError(f"the file declares vartype={declared[1]}, so it is not {format}")
        format = own
    if format == "dimod":
        raise ValueError("the file declares no vartype: give --format ising or qubo")
    return _READERS[format or _format_of(lines)](lines)


def _chunks(stream: io.BufferedIOBase) -> Iterator[bytes]:
    """A pipe or a packed stream does not say how long it is."""
    for count, chunk in enumerate(iter(partial(stream.read, _CHUNK), b"")):
        if count * _CHUNK + len(chunk) > MAX_BYTES:
            raise ValueError(TOO_LARGE)
        yield chunk


def _unpacked(raw: bytes) -> bytes:
    """The first pass keeps nothing, so a small file that unpacks past the limit takes no memory."""
    with gzip.open(io.BytesIO(raw)) as stream:
        size = sum(map(len, _chunks(stream)))
        stream.rewind()
        return stream.read(size)


def read_problems(path: PathLike, format: str | None = None) -> list[Instance]:
    """Read the problems in a file, which may be gzipped. Only OR-Library files hold several.

    Parameters
    ----------
    path : str or path
    format : {"qbsolv", "gset", "orlib", "biqmac", "ising", "qubo", "dimod", "mtx", "npy", \
"npz"}, optional
        Needed only where the file's contents fit more than one. The last three hold a matrix M,
        which stands for the QUBO ``x @ M @ x``; "ising" or "gset" reads it as spins or as a graph.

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
            raise ValueError(TOO_LARGE)
        with open(path, "rb") as stream:
            raw = b"".join(_chunks(stream))
        return _read(_unpacked(raw) if raw.startswith(_GZIP_MAGIC) else raw, format)
    except (ValueError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"{path}: {error}") from None
