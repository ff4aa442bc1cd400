"""Mending a file in blocks gives what mending it whole does."""

import pytest

from pyqboost.tables.files import tidying


@pytest.mark.parametrize("size", [1, 7, 30, 1000])
def test_blocks_end_between_rows(size, monkeypatch):
    monkeypatch.setattr(tidying, "_BLOCK_BYTES", size)
    text = b'1, "a,\nb, ""c""",\n2,  "d"\n' * 9
    unspaced = tidying.without_spaces_before_quotes(text, ",")
    assert bytes(tidying.with_equal_rows(unspaced, ",", 2, 2)) == b'1,"a,\nb, ""c"""\n2,"d"\n' * 9
