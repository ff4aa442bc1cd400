"""A scorecard as one SELECT, in the SQL that SQLite and DuckDB share."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from pyqboost.boosting.cards.card import Card, Case
from pyqboost.boosting.cards.exports import refuse_nul

# Databases limit the depth of an expression, so long sums are nested in runs of this length.
_RUN = 64


def _name(text: str) -> str:
    return '"' + refuse_nul(text).replace('"', '""') + '"'


def _text(text: str) -> str:
    return "'" + refuse_nul(text).replace("'", "''") + "'"


def _double(value: float) -> str:
    """Without an exponent, a number is a DECIMAL, which rounds otherwise."""
    return repr(value) if "e" in repr(value) else f"{value!r}e0"


def _label(label: Any) -> str:
    if isinstance(label, str):
        return _text(label)
    return _double(label) if isinstance(label, float) else str(label).upper()


def _sum(terms: Sequence[str], gap: str = " ") -> str:
    if len(terms) <= _RUN:
        return f"{gap}+ ".join(terms) or "0"
    return _sum([f"({_sum(terms[k : k + _RUN], gap)})" for k in range(0, len(terms), _RUN)], gap)


def _test(case: Case, name: str) -> str:
    # SQLite would read an unknown name as a string, were it not qualified.
    column = f"t.{_name(name)}"
    if case.categories is not None:
        tests = [f"{column} IN ({', '.join(map(_text, case.texts))})"] * bool(case.texts)
        return " OR ".join(tests + [f"{column} IS NULL"] * case.if_missing)
    # NaN in DuckDB, and a blank in SQLite, are above every number. Both mean missing.
    high = f"{column} <= {_double(1.79e308 if case.high is None else case.high)}"
    return high if case.low is None else f"{column} > {_double(case.low)} AND {high}"


def write(card: Card, name: str = "data") -> bytes:
    """Gives the prediction, the probabilities and the points, then the columns of table `name`."""
    points = [_name(f"total_{own}") for own in card.point_names]
    for names in (sorted({card.names[case.column] for case in card.cases}), points):
        for first, second in pairwise(sorted(names, key=str.lower)):
            if first.lower() == second.lower():
                raise ValueError(f"SQL cannot tell the name {first!r} from {second!r}")
    totals, scores = [], []
    for k, (intercept, scale) in enumerate(card.links):
        terms = [
            f"CASE WHEN {_test(case, card.names[case.column])} THEN {case.points[k]} ELSE 0 END"
            for case in card.cases
            if case.points[k]
        ]
        totals.append(f"  {_sum(terms, chr(10) + '    ')}\n      AS {points[k]}")
        scores.append(f"({_double(intercept)} + {_double(scale)} * s.{points[k]})")
    labels = list(map(_label, card.classes))
    if card.binary:
        yes, no = labels[card.positive], labels[1 - card.positive]
        prediction = f"CASE WHEN s.{points[0]} >= {card.cut} THEN {yes} ELSE {no} END"
        chances = [f"1 / (1 + EXP({sign}{scores[0]}))" for sign in ("", "-")][:: card.sign]
    else:
        wins = (
            " AND ".join(f"{own} >= {o}" for o in scores[k + 1 :]) for k, own in enumerate(scores)
        )
        choices = (
            f"\n    WHEN {win} THEN {own}" for win, own in zip(wins, labels[:-1], strict=False)
        )
        prediction = f"CASE{''.join(choices)}\n    ELSE {labels[-1]} END"
        chances = [f"EXP({own}) / ({_sum([f'EXP({o})' for o in scores])})" for own in scores]
    named = zip([prediction, *chances], ["prediction", *card.chance_names], strict=True)
    outer = "".join(f"  {value} AS {_name(own)},\n" for value, own in named)
    inner = "".join(f"    {total},\n" for total in totals)
    table = ".".join(map(_name, name.split(".")))
    totalled = f"  SELECT\n{inner}    t.*\n  FROM {table} AS t"
    return f"SELECT\n{outer}  s.*\nFROM (\n{totalled}\n) AS s\n".encode()
