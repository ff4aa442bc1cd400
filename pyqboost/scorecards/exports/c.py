"""A scorecard as one C99 file. Users' text appears only in string literals."""

import re
from importlib.resources import files
from typing import NamedTuple

import jinja2
import numpy as np

from pyqboost.scorecards.card import Card
from pyqboost.scorecards.exports.keys import refuse_nul
from pyqboost.scorecards.predictor import passing_codes
from pyqboost.scorecards.scorecard import Condition
from pyqboost.tables.schema import Column
from pyqboost.tables.spellings import letter_variants

# Room in a key for the zeros and full stops that are trimmed from it.
_PADDING = 64


class _Texts(NamedTuple):
    """A column of categories. Those that no condition tells apart share a code."""

    name: str
    exact: bool
    spellings: list[tuple[str, int]]
    missing: int
    passing: dict[Condition, list[int]]


def _texts(column: Column, conditions: list[Condition]) -> _Texts:
    outcomes = np.array([passing_codes(own, column) for own in conditions])
    kinds: dict[bytes, int] = {}
    codes = [kinds.setdefault(own.tobytes(), len(kinds)) for own in outcomes.T]
    spellings = [(key, codes[code]) for key, code in column.codes.items() if codes[code]]
    passing = {
        own: sorted(set(np.compress(flags, codes).tolist()))
        for own, flags in zip(conditions, outcomes, strict=True)
    }
    spellings.sort(key=lambda own: own[0].encode())
    return _Texts(column.name, column.exact, spellings, codes[-1], passing)


def _literal(text: object) -> str:
    """Octal spells all else, and also the question marks that could make a trigraph."""
    raw = refuse_nul(str(text)).encode()
    return '"' + re.sub(rb'[^ -~]|["\\?]', lambda m: b"\\%03o" % m[0][0], raw).decode() + '"'


def _number_test(condition: Condition, value: str) -> str:
    ends = (">", condition.low), ("<=", condition.high)
    tests = [f"({value} {sign} {end!r})" for sign, end in ends if end is not None]
    test = "0" if condition.negated else " & ".join(tests) or f"!isnan({value})"
    return f"(({test}) | !!isnan({value}))" if condition.missing else test


def write(card: Card, name: str = "model") -> bytes:
    """`name` starts every identifier."""
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        raise ValueError(f"the name must be a C identifier, not {name!r}")
    columns, conditions = card.schema.columns, card.scorecard.conditions
    worded = [index for index in card.predictor.used if columns[index].type == "category"]
    numbers = [index for index in card.predictor.used if index not in worded]
    texts = [_texts(columns[k], [own for own in conditions if own.column == k]) for k in worded]

    def test(condition: Condition) -> str:
        if condition.categories is None:
            return _number_test(condition, f"numbers[{numbers.index(condition.column)}]")
        index = worded.index(condition.column)
        tests = [f"(code{index} == {code})" for code in texts[index].passing[condition]]
        return f"({' | '.join(tests) or f'0 * code{index}'})"

    pages = jinja2.Environment(
        undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    pages.filters["literal"] = _literal
    source = pages.from_string((files(__package__) / "scorecard.c.jinja").read_text("utf-8"))
    keys = [key for own in texts for key, _ in own.spellings]
    return source.render(
        name=name,
        card=card,
        numbers=[columns[index].name for index in numbers],
        texts=texts,
        letters=letter_variants(text for index in worded for text in columns[index].categories),
        room=max((len(key.encode()) for key in keys), default=0) + _PADDING,
        rules=[(" & ".join(map(test, rule.conditions)), rule.points) for rule in card.rules],
    ).encode()
