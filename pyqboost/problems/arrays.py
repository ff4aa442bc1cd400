"""Reads the matrices that NumPy and SciPy save. No pickle is ever loaded."""

import io
import math
import zipfile
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from pyqboost.problems.terms import MAX_BYTES, TOO_LARGE, Terms, check_square

NPY_MAGIC, NPZ_MAGIC = npy.MAGIC_PREFIX, (b"PK\x03\x04", b"PK\x05\x06")

# Each becomes a double, however narrow it is in the file.
MAX_ENTRIES = MAX_BYTES // 8


def _check_header(stream: IO[bytes], length: int, kinds: str = "biuf") -> None:
    """NumPy would take the memory that a header asks for before it reads any data."""
    first = npy.read_magic(stream) == (1, 0)
    try:
        shape, _, dtype = (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(
            stream
        )
    except (SyntaxError, TokenError, TypeError) as error:
        raise ValueError(f"an array's header is damaged: {error}") from None
    if dtype.kind not in kinds:
        raise ValueError(f"the array must hold real numbers, not the type {dtype}")
    if math.prod(shape) > MAX_ENTRIES:
        raise ValueError(f"an array of shape {shape} is past the limit of {MAX_ENTRIES:,} entries")
    if min(shape, default=0) < 0 or math.prod(shape) * dtype.itemsize > length - stream.tell():
        raise ValueError(f"the file ends before its array of shape {shape} does")


def read_npy(raw: bytes) -> Terms:
    _check_header(io.BytesIO(raw), len(raw))
    matrix = npy.read_array(io.BytesIO(raw), allow_pickle=False)
    size = check_square(matrix.shape)
    rows, columns = matrix.nonzero()
    return Terms(size, rows, columns, matrix[rows, columns].astype(np.float64))


def _sparse(raw: bytes) -> Any:
    from scipy import sparse

    with np.load(io.BytesIO(raw), allow_pickle=False) as arrays:
        if arrays["shape"].size > 2:
            raise ValueError("the matrix must have two dimensions")
        check_square(arrays["shape"].tolist())
    matrix = sparse.load_npz(io.BytesIO(raw))
    # SciPy's conversions trust these indices, and its own check passes over an empty matrix.
    if hasattr(matrix, "indptr"):
        matrix.check_format(full_check=True)
        if (matrix.indptr[1:] < matrix.indptr[:-1]).any():
            raise ValueError("indptr must not fall")
    return matrix.tocoo()


def _read_archive(archive: zipfile.ZipFile, raw: bytes) -> Terms:
    members, names = archive.infolist(), archive.namelist()
    if sum(member.file_size for member in members) > MAX_BYTES:
        raise ValueError(TOO_LARGE)
    for member in members:
        # Other methods unpack without a bound.
        plain = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if not (plain and member.filename.endswith(".npy")):
            raise ValueError(f"this is no NumPy archive, for it holds {member.filename!r}")
    if len(members) == 1:
        with archive.open(members[0]) as stream:
            return read_npy(stream.read(members[0].file_size))
    if not {"format.npy", "shape.npy", "data.npy"}.issubset(names):
        listed = [name.removesuffix(".npy") for name in names[:8]]
        raise ValueError(f"expected one array or a SciPy sparse matrix, not the arrays {listed}")
    for member in members:
        with archive.open(member) as stream:
            kinds = "SU" if member.filename == "format.npy" else "biuf"
            _check_header(stream, member.file_size, kinds)
    matrix = _sparse(raw)
    return Terms(matrix.shape[0], matrix.row, matrix.col, matrix.data.astype(np.float64))


def read_npz(raw: bytes) -> Terms:
    try:
        with zipfile.ZipFile(io.BytesIO(raw)) as archive:
            return _read_archive(archive, raw)
    except (ValueError, MemoryError):
        raise
    except Exception as error:
        raise ValueError(f"the archive is damaged: {error}") from None
