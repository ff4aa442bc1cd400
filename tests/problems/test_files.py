import contextlib
import gzip
import json

import dimod
import numpy as np
import pytest
from dimod.serialization import coo
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import all_states

BODY = "1 1 3\n1 2 -2\n2 3 0.5\n"

# Each file, with its objective written out from the format's definition.
FILES = {
    "qbsolv": (
        "c a remark\np qubo 0 3 1 2\n0 0 3\nc couplers\n0 1 -2\n1 2 .5\n",
        lambda a, b, c: 3 * a - 2 * a * b + 0.5 * b * c,
    ),
    "biqmac": ("3 3\n" + BODY, lambda a, b, c: 3 * a - 4 * a * b + b * c),
    "orlib": ("1\n3 3\n" + BODY, lambda a, b, c: 3 * a - 4 * a * b + b * c),
    "gset": ("3 2\n1 2 -2\n3 2 5\n", lambda a, b, c: -2 * (a != b) + 5 * (b != c)),
    "ising": ("#\n" + BODY, lambda a, b, c: 3 * a - 2 * a * b + 0.5 * b * c),
    "mtx": (
        "%%MatrixMarket matrix coordinate real symmetric\n% a remark\n3 3 3\n" + BODY,
        lambda a, b, c: 3 * a - 4 * a * b + b * c,
    ),
    "qubo": (BODY, lambda a, b, c: 3 * a - 2 * a * b + 0.5 * b * c),
}
SAVED_AS = [
    lambda text: text,
    lambda text: "\ufeff" + text.replace("\n", " \r\n\r\n"),
    lambda text: text.replace(" ", "\t").upper().rstrip(),
    lambda text: "# A title\n" + text.replace(" ", ", "),
]


@pytest.mark.parametrize("format", FILES)
@pytest.mark.parametrize("save", SAVED_AS)
def test_signs_and_factors(read, format, save):
    text, objective = FILES[format]
    (instance,) = read(save(text), format)
    states = all_states(3, format in ("gset", "ising"))
    assert instance.sign == (-1 if format in ("gset", "orlib") else 1)
    assert instance.sign * instance.problem.energies(states) == pytest.approx(objective(*states.T))


@pytest.mark.parametrize("format", FILES)
def test_a_format_is_deduced_or_asked_for(read, format):
    if format in ("qbsolv", "orlib", "biqmac", "mtx"):
        assert read(gzip.compress(FILES[format][0].encode()))[0].format == format
        assert read(FILES[format][0], name="unpacked by the browser.gz")[0].format == format
    else:
        with pytest.raises(ValueError, match=f"--format .*{format}"):
            read(FILES[format][0])


def test_several_problems_in_a_file(read):
    assert [len(i.labels) for i in read(f"2\n3 3\n{BODY}5 1\n5 5 1\n")] == [3, 5]


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_dimods_own_files(read, vartype):
    model = dimod.BQM({7: 1, 2: -0.5, 4: 0}, {(2, 7): 3, (4, 7): -1}, 0, vartype)
    with model.to_file() as binary:
        forms = binary.read(), json.dumps(model.to_serializable()), coo.dumps(model, True)
    states = all_states(3, vartype == "SPIN")
    for content in forms:
        (instance,) = read(content)
        expected = model.energies((states, instance.labels))
        np.testing.assert_allclose(instance.problem.energies(states), expected)


@pytest.mark.parametrize(
    ("text", "format", "words"),
    [
        ("", None, "holds no problem"),
        ("3 2\n1 2 1\n\n2 x 1\n", "gset", "line 4: expected two variable numbers"),
        ("3 2\n1 2 1\n2 3 0,5\n", "gset", "line 3: expected"),
        ("3 2\n1 2 1\n2 3 nan\n", "gset", "line 3: .* finite"),
        ("3 2\n1 2 1\n0 3 1\n", "gset", "line 3: variables must be 1 to 3"),
        ("3 2\n1 2 1\n2 1 1\n", "biqmac", "line 3: this pair was already given"),
        ("3 2\n1 2 1\n2 2 1\n", "gset", "line 3: .* no loops"),
        ("3 2\n1 2 1\n", "gset", "promises 2 terms, but the file ends after 1"),
        ("3 1\n1 2 1\n2 3 1\n", "gset", "line 3: the header promises only 1"),
        ("2\n3 1\n1 2 1\n", None, "the file ends where"),
        ("1000000000 1\n1 2 1\n", "gset", "1,000,000,000 variables; the limit"),
        ("p qubo 0 2\n", None, "line 1: expected 'p qubo"),
        ("# vartype=SPIN\n0 1 1\n", "qubo", "declares vartype=SPIN"),
        ('{"type": "Other"}', None, "dimod cannot read"),
    ],
)
def test_a_bad_file_names_the_cause(read, text, format, words):
    with pytest.raises(ValueError, match=words):
        read(text, format)


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*"0123", *"\n\n\n   ", "-1", "1e999", "9" * 30, "p qubo", "#", "é"])),
    st.sampled_from([None, *FILES]),
)
def test_any_text_is_read_or_refused(read, pieces, format):
    with contextlib.suppress(ValueError):
        assert all(len(i.labels) == i.problem.num_variables for i in read("".join(pieces), format))
