"""Mends the text that Arrow's strict reader would refuse or misread, with no loop over rows."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_QUOTE, _LINE_FEED, _SPACE = b'"\n '
_BLOCK_BYTES = 1 << 18


def _by_blocks(mend: Callable[..., Any]) -> Callable[..., Any]:
    """Mend runs of whole rows, so that the working arrays stay in the cache."""

    @wraps(mend)
    def mend_all(text: Any, *arguments: Any) -> Any:
        rest, mended, size = np.frombuffer(text, dtype=np.uint8), [], _BLOCK_BYTES
        while len(rest) > size:
            block = rest[: rest[:size].tobytes().rfind(b"\n") + 1]
            if not len(block) or np.count_nonzero(block == _QUOTE) % 2:
                size *= 2
            else:
                mended.append(mend(block, *arguments))
                rest, size = rest[len(block) :], _BLOCK_BYTES
        return np.concatenate([*mended, mend(rest, *arguments)])

    return mend_all


def _as_one_value(text: Any) -> pa.Array:
    ends = pa.py_buffer(np.array([0, len(text)], dtype=np.int64))
    return pa.Array.from_buffers(pa.large_binary(), 1, [None, ends, pa.py_buffer(text)])


def _byte(character: str) -> str:
    return f"\\x{ord(character):02x}"


def with_single_spaces(text: bytes) -> bytes:
    """One space between cells, and none at the ends of lines."""
    text = text.replace(b"\t", b" ")
    for run in (8, 4, 2):
        while b" " * run in text:
            text = text.replace(b" " * run, b" ")
    return text.replace(b" \n", b"\n").replace(b"\n ", b"\n").strip(b" ")


@_by_blocks
def without_spaces_before_quotes(data: Any, separator: str) -> Any:
    """A quote opens a cell only if it comes first."""
    quotes = np.flatnonzero(data == _QUOTE)
    starts = quotes.copy()
    spaced = np.arange(len(quotes))
    while len(spaced := spaced[(starts[spaced] > 0) & (data[starts[spaced] - 1] == _SPACE)]):
        starts[spaced] -= 1
    leading = (starts == 0) | np.isin(data[starts - 1], [ord(separator), _LINE_FEED])
    # A doubled quote inside a quoted cell may follow a separator and a space too.
    doubled = data[np.minimum(quotes + 1, len(data) - 1)] == _QUOTE
    leading &= ~(doubled & (np.arange(len(quotes)) % 2 == 1))
    kept = np.ones(len(data), dtype=bool)
    starts, quotes = starts[leading], quotes[leading]
    while (spaced := starts < quotes).any():
        starts, quotes = starts[spaced] + 1, quotes[spaced]
        kept[starts - 1] = False
    return data[kept]


def may_quote_a_line_end(text: Any, separator: str) -> bool:
    pattern = rf'(^|[{_byte(separator)}\n])"([^"\n]|"")*(\n|$)'
    return bool(pc.match_substring_regex(_as_one_value(text), pattern)[0].as_py())


class LoneQuote(NamedTuple):
    lines_above: int
    fault: str


def lone_quote(view: Any, separator: str, width: int) -> LoneQuote | None:
    """The first quote that would take in the rows below it."""
    text, mark = bytes(view), separator.encode()
    ends = rf"{_byte(separator)}\n"
    single_lines = rf'(?:[^"]++|(?<=[^{ends}])"|"(?:[^"\n]++|"")*+")*+'
    spanning = rf'{single_lines}(?:("(?:[^"]++|"")*+)(" *(?=[{ends}]|\Z)|")?|\Z)'
    for match in re.finditer(spanning.encode(), text):
        if match[1] is None:
            break
        last = text.find(b"\n", match.end())
        lines = text[text.rfind(b"\n", 0, match.start(1)) + 1 : last if last >= 0 else None]
        like_rows = width > 1 and all(own.count(mark) == width - 1 for own in lines.split(b"\n"))
        ends_cell = text[match.end() : match.end() + 1] in (mark, b"\n", b"")
        if match[2] is None or like_rows or not ends_cell:
            fault = "is never closed" if match[2] is None else "takes in the rows below it"
            return LoneQuote(text.count(b"\n", 0, match.start(1)), fault)
    return None


@_by_blocks
def with_equal_rows(data: Any, separator: str, width: int, named: int) -> Any:
    """Some lines end in a separator and some do not. This gives them all `width` cells."""
    if data[-1] != _LINE_FEED:
        data = np.append(data, np.uint8(_LINE_FEED))
    breaks = np.flatnonzero((data == ord(separator)) | (data == _LINE_FEED))
    if len(quotes := np.flatnonzero(data == _QUOTE)):
        breaks = breaks[np.searchsorted(quotes, breaks) % 2 == 0]
    line_ends = np.flatnonzero(data[breaks] == _LINE_FEED)
    cells, ends = np.diff(line_ends, prepend=-1), breaks[line_ends]
    surplus = np.maximum(cells - width, 0)
    surplus[breaks[line_ends - surplus] != ends - surplus] = 0
    kept = np.ones(len(data), dtype=bool)
    for back in range(1, surplus.max(initial=0) + 1):
        kept[ends[surplus >= back] - back] = False
    short = (ends - np.cumsum(surplus))[(cells == named) & (named == width - 1)]
    return np.insert(data[kept], short, ord(separator)) if len(short) else data[kept]
