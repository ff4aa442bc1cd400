"""Reads Matrix Market files."""

import re

import numpy as np

from pyqboost.problems.terms import Lines, Terms, check_square, read_terms, read_values

_BANNER = re.compile(r"^[^\w\n]*%MatrixMarket\b(.*)", re.IGNORECASE | re.MULTILINE)
_KINDS = [
    ("matrix",),
    ("coordinate", "array"),
    ("real", "double", "integer", "unsigned-integer", "pattern"),
    ("general", "symmetric"),
]


def banner_of(remarks: str) -> list[str] | None:
    """The words that say what kind of matrix follows, if the remarks hold a banner."""
    found = _BANNER.search(remarks)
    return re.findall(r"[\w-]+", found[1].lower()) if found else None


def _coordinates(lines: Lines, pattern: bool, symmetric: bool) -> Terms:
    *shape, count = lines.counts(0, r"(\d+) (\d+) (\d+)", "rows columns entries")
    entries = lines.part(1)
    if pattern:
        entries = entries._replace(texts=[f"{text} 1" for text in entries.texts])
    return read_terms(entries, check_square(shape), 1, count, summed=not symmetric)


def _array(lines: Lines, symmetric: bool) -> Terms:
    """The values run down each column, from the diagonal if the matrix is symmetric."""
    size = check_square(lines.counts(0, r"(\d+) (\d+)", "rows columns"))
    values = read_values(lines.part(1), size * (size + 1) // 2 if symmetric else size**2)
    columns, rows = np.triu_indices(size) if symmetric else np.divmod(np.arange(size**2), size)
    return Terms(size, rows, columns, values)


def read_matrix_market(lines: Lines, banner: list[str]) -> Terms:
    """The entries of the whole matrix, so both triangles of a symmetric one."""
    if len(banner) < len(_KINDS):
        raise ValueError(
            "the banner must read like '%%MatrixMarket matrix coordinate real general'"
        )
    for word, known in zip(banner, _KINDS, strict=False):
        if word not in known:
            raise ValueError(f"the banner says {word!r}, but a problem is {' or '.join(known)}")
    symmetric = banner[3] == "symmetric"
    if banner[1] == "array":
        terms = _array(lines, symmetric)
    else:
        terms = _coordinates(lines, banner[2] == "pattern", symmetric)
    size, rows, columns, values = terms
    mirrored = symmetric & (rows != columns)
    return Terms(
        size,
        np.r_[rows, columns[mirrored]],
        np.r_[columns, rows[mirrored]],
        np.r_[values, values[mirrored]],
    )
