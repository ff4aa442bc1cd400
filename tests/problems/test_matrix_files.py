"""Matrices as SciPy and NumPy write them."""

import contextlib
import gzip
import io
import pickle
import tracemalloc
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import all_states, energies_of
from scipy import sparse
from scipy.io import mmwrite

from pyqboost.problems import files, read_problems

GENERAL = np.array([[3, -2, 0, 0], [1, 0, 5, 0], [0, 7, -4, 0], [0, 0, 0, 0]])
SYMMETRIC = GENERAL + GENERAL.T
GRAPH = np.triu(GENERAL, 1)
BANNER = "%%MatrixMarket matrix coordinate real "


def saved(write, *values, **options):
    write(stream := io.BytesIO(), *values, **options)
    return stream.getvalue()


def sparse_npz(kind):
    return lambda matrix: saved(sparse.save_npz, sparse.coo_array(matrix).asformat(kind))


WRITERS = {
    "mtx coordinate": lambda matrix: saved(mmwrite, sparse.coo_array(matrix / 1), comment="a b"),
    "mtx integer": lambda matrix: saved(mmwrite, sparse.coo_array(matrix)),
    "mtx array": lambda matrix: saved(mmwrite, matrix),
    "npy": lambda matrix: saved(np.save, matrix),
    "npy narrow": lambda matrix: saved(np.save, np.asfortranarray(matrix, ">f2")),
    "npz dense": lambda matrix: saved(np.savez, Q=matrix),
    "npz compressed": lambda matrix: saved(np.savez_compressed, matrix.astype(np.int8)),
    **{f"npz {kind}": sparse_npz(kind) for kind in ("csr", "csc", "coo", "bsr", "dia")},
}


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("matrix", [GENERAL, SYMMETRIC, 0 * GENERAL])
def test_a_matrix_is_its_quadratic_form(read, writer, matrix):
    name, content = writer[:3], WRITERS[writer](matrix)
    for format, packed in [(None, False), (name, True), ("qubo", False), ("ising", True)]:
        (instance,) = read(gzip.compress(content) if packed else content, format)
        states = all_states(4, format == "ising")
        assert instance.problem.energies(states).tolist() == energies_of(matrix, states).tolist()
        assert (instance.format, instance.sign, instance.labels[0]) == (name, 1, name == "mtx")
    with pytest.raises(ValueError, match=f"an {name} file, not orlib"):
        read(content, "orlib")


@pytest.mark.parametrize("writer", ["mtx coordinate", "mtx array", "npy", "npz dia"])
def test_a_matrix_may_be_a_graph_to_cut(read, writer):
    a, b, c, _ = (states := all_states(4, True)).T
    for matrix in (GRAPH, GRAPH.T, GRAPH + GRAPH.T):
        (cut,) = read(WRITERS[writer](matrix), "gset")
        assert (cut.sign * cut.problem.energies(states) == -2 * (a != b) + 5 * (b != c)).all()
    for matrix, words in [(SYMMETRIC, "no loops"), (GRAPH + 2 * GRAPH.T, "must be symmetric")]:
        with pytest.raises(ValueError, match=words):
            read(WRITERS[writer](matrix), "gset")


@pytest.mark.parametrize(
    ("text", "energies"),
    [
        ("%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n", [0, 1, 0, 3]),
        ("%MatrixMarket matrix coordinate real symmetric\n2 2 1\n1 2 4\n", [0, 0, 0, 8]),
        (BANNER + "general\n2 2 3\n1 2 4\n2 1 1\n1 2 2\n", [0, 0, 0, 7]),
    ],
)
def test_patterns_upper_triangles_and_repeated_entries(read, text, energies):
    assert read(text, "qubo")[0].problem.energies(all_states(2)).tolist() == energies


def header(shape, descr="<f8"):
    facts = {"descr": descr, "fortran_order": False, "shape": shape}
    return saved(np.lib.format.write_array_header_1_0, facts)


def archive(name, content, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", method) as packed:
        packed.writestr(name, content)
    return stream.getvalue()


def csr(**changes):
    arrays = {"format": "csr", "shape": [2, 2], "data": [1], "indices": [1], "indptr": [0, 1, 1]}
    return saved(np.savez, **{**arrays, **changes})


BAD = {
    "says 'complex'": "%%MatrixMarket matrix coordinate complex general\n1 1 1\n1 1 1 1\n",
    "says 'skew-symmetric'": BANNER + "skew-symmetric\n2 2 1\n2 1 1\n",
    "banner must read like": "%%MatrixMarket\n2 2 1\n2 1 1\n",
    r"square, not of shape \(2, 3\)": BANNER + "general\n2 3 1\n2 1 1\n",
    "line 4: this pair was already": BANNER + "symmetric\n2 2 2\n2 1 1\n1 2 1\n",
    "line 3: variables must be 1 to 2": BANNER + "general\n2 2 1\n0 1 1\n",
    "promises 1000000000000 terms": "%%MatrixMarket matrix array real general\n1000000 1000000\n1",
    "line 3: expected one value": "%%MatrixMarket matrix array real general\n1 1\n0,5\n",
    "1,000,000,000 variables": BANNER + "general\n1000000000 1000000000 0\n",
    r"square, not of shape \(4,\)": saved(np.save, np.ones(4)),
    r"entry \(1, 0\) must be finite": saved(np.save, [[1, 2], [np.nan, 3]]),
    "not the type complex128": saved(np.save, [[1j]]),
    "not the type object": saved(np.save, np.array([[None]])),
    "real numbers, not the type object": csr(data=np.array([None])),
    "neither UTF-8 text nor": pickle.dumps(GENERAL),
    "past the limit": header((20_000, 20_000), "|b1"),
    r"shape \(1000000000000,\) is past": archive("Q.npy", header((10**12,))),
    "ends before its array": header((10_000, 10_000)),
    r"not the arrays \['J', 'h'\]": saved(np.savez, J=GENERAL, h=GENERAL[0]),
    "holds 'sheet.xml'": archive("sheet.xml", "<a/>"),
    "no NumPy archive": archive("Q.npy", WRITERS["npy"](GENERAL), zipfile.ZIP_BZIP2),
    "archive is damaged": csr()[:-30],
    "2,000,000,000 variables": csr(shape=[2 * 10**9] * 2),
    "must be < 2": csr(indices=[9]),
    "indptr must not fall": csr(indptr=[0, 10**6, 0]),
}


@pytest.mark.parametrize("words", BAD)
def test_a_bad_matrix_names_the_cause(read, words):
    with pytest.raises(ValueError, match=words):
        read(BAD[words])


@pytest.mark.parametrize("format", ["mtx", "npy", "npz"])
def test_a_list_of_terms_is_no_matrix(read, format):
    with pytest.raises(ValueError, match=f"an {format} file starts with"):
        read("2 2 1\n1 2 1\n", format)


def test_a_small_file_that_unpacks_past_the_limit_takes_no_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 2**26)
    (tmp_path / "gzip").write_bytes(gzip.compress(b" " * 2**20) * 65)
    claim = bytearray(WRITERS["npz compressed"](GENERAL))
    size_at = claim.index(b"PK\x01\x02") + 24
    claim[size_at : size_at + 4] = (2**31).to_bytes(4, "little")
    (tmp_path / "npz").write_bytes(claim)
    tracemalloc.start()
    try:
        for name in ("gzip", "npz"):
            with pytest.raises(ValueError, match="once it is unpacked"):
                read_problems(tmp_path / name)
        assert tracemalloc.get_traced_memory()[1] < 2**25
    finally:
        tracemalloc.stop()


@settings(max_examples=400)
@given(st.sampled_from(list(WRITERS)), st.integers(0, 2000), st.binary(max_size=2), st.booleans())
def test_a_damaged_file_is_read_or_refused(read, writer, position, noise, packed):
    content = bytearray(WRITERS[writer](GENERAL))
    content = bytearray(gzip.compress(content, mtime=0)) if packed else content
    position %= len(content)
    content[position : position + len(noise) if noise else None] = noise
    with contextlib.suppress(ValueError):
        assert all(len(i.labels) == i.problem.num_variables for i in read(bytes(content)))
