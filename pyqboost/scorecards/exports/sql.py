"""A scorecard as one SELECT: it reads the cells, adds up the points, and applies the link."""

from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import Any

from pyqboost.scorecards.card import Card
from pyqboost.scorecards.exports.dialects import DIALECTS, Dialect
from pyqboost.scorecards.exports.keys import key_test
from pyqboost.scorecards.exports.sql_cells import PREVIOUS, UNREADABLE, CellReader
from pyqboost.scorecards.scorecard import Condition
from pyqboost.tables.schema import Column

# Databases limit the depth of an expression, so long sums are nested in runs of this length.
_RUN = 64


def _double(value: float) -> str:
    """Without an exponent, a number is a DECIMAL, which rounds otherwise."""
    return repr(value) if "e" in repr(value) else f"{value!r}e0"


def _joined(terms: Sequence[str], between: str) -> str:
    if len(terms) <= _RUN:
        return between.join(terms)
    runs = (terms[k : k + _RUN] for k in range(0, len(terms), _RUN))
    return _joined([f"({_joined(run, between)})" for run in runs], between)


def _refuse_alike(names: Sequence[str]) -> None:
    for first, second in pairwise(sorted(names, key=str.lower)):
        if first.lower() == second.lower():
            raise ValueError(f"SQL cannot tell the name {first!r} from {second!r}")


def _test(condition: Condition, column: Column, value: str, reader: CellReader) -> str:
    """It is NULL or false where the condition fails."""
    if condition.categories is not None:
        keys, negated = key_test(condition, column)
        test = reader.one_of(value, keys) if keys else f"{value} <> {value}"
        test = f"NOT {test}" if negated else test
    else:
        ends = (">", condition.low), ("<=", condition.high)
        tests = [f"{value} {sign} {_double(end)}" for sign, end in ends if end is not None]
        test = " AND ".join(tests) or f"{value} {'<>' if condition.negated else '='} {value}"
    return f"({test} OR {value} IS NULL)" if condition.missing else test


def _label(label: Any, sql: Dialect) -> str:
    if isinstance(label, str):
        return sql.string(label)
    return _double(label) if isinstance(label, float) else str(label).upper()


def _outputs(card: Card, totals: list[str], sql: Dialect) -> list[str]:
    """The prediction, and then each class's probability."""
    scores = [
        f"({_double(intercept)} + {_double(scale)} * {total})"
        for (intercept, scale), total in zip(card.intercepts_and_scales, totals, strict=True)
    ]
    if not card.classes:
        return [f"EXP{scores[0]}" if card.scorecard.link == "log" else scores[0]]
    labels = [_label(label, sql) for label in card.classes]
    if card.binary:
        yes, no, total = labels[card.positive], labels[1 - card.positive], totals[0]
        choice = (
            f"CASE WHEN {total} >= {card.cut} THEN {yes} WHEN {total} < {card.cut} THEN {no} END"
        )
        return [choice, *[f"1 / (1 + EXP({sign}{scores[0]}))" for sign in ("", "-")][:: card.sign]]
    wins = (
        _joined([f"{own} >= {other}" for other in scores[k + 1 :] or [own]], " AND ")
        for k, own in enumerate(scores)
    )
    choices = "".join(f"\n    WHEN {win} THEN {own}" for win, own in zip(wins, labels, strict=True))
    odds = _joined([f"EXP{score}" for score in scores], " + ")
    return [f"CASE{choices} END", *(f"EXP{own} / ({odds})" for own in scores)]


def _select(columns: Sequence[str]) -> str:
    return "SELECT\n    " + ",\n    ".join(columns)


def _cells(card: Card, reader: CellReader) -> tuple[list[dict[str, str]], dict[int, str]]:
    """The stages of working columns that read the cells, and the one that has each value."""
    columns, used = card.schema.columns, card.predictor.used
    # SQLite would read an unknown name as a string, were it not qualified.
    each = [reader.stages(f"t.{reader.sql.name(columns[k].name)}", columns[k]) for k in used]
    stages: list[dict[str, str]] = []
    values = dict.fromkeys(used, "")
    for depth, expressions in enumerate(zip_longest(*each)):
        stages.append({})
        for index, expression in zip(used, expressions, strict=True):
            if expression is not None:
                name = f"qboost_{index}" + f"_{depth}" * (depth > 0)
                stages[-1][name], values[index] = expression.replace(PREVIOUS, values[index]), name
    return stages, values


def _totals(card: Card, values: dict[int, str], reader: CellReader) -> list[str]:
    """Each output's total points, which are NULL for a row with a cell that cannot be read."""
    columns = card.schema.columns
    tests = [
        " AND ".join(
            _test(own, columns[own.column], values[own.column], reader) for own in rule.conditions
        )
        for rule in card.rules
    ]
    faults = [f"ABS({values[k]}) >= {UNREADABLE}" for k in values if columns[k].type != "category"]
    start = f"CASE WHEN {_joined(faults, ' OR ')} THEN NULL ELSE 0 END" if faults else "0"
    totals = []
    for points in zip(*(rule.points for rule in card.rules), strict=True):
        terms = [
            f"CASE WHEN {test} THEN {own} ELSE 0 END"
            for test, own in zip(tests, points, strict=True)
            if own
        ]
        totals.append(_joined([start, *terms], "\n      + "))
    return totals or [start] * len(card.outputs)


def _named(expressions: dict[str, str]) -> list[str]:
    return [f"{expression} AS {name}" for name, expression in expressions.items()]


def write(card: Card, name: str = "data", dialect: str = "sqlite") -> bytes:
    """Gives the prediction, the probabilities and the points, then the columns of table `name`."""
    if dialect not in DIALECTS:
        raise ValueError(f"the dialect must be one of {', '.join(DIALECTS)}, not {dialect!r}")
    sql = DIALECTS[dialect]
    reader, points = CellReader(sql), [sql.name(f"total_{own}") for own in card.point_names]
    _refuse_alike([card.schema.names[index] for index in card.predictor.used])
    _refuse_alike(points)
    source = ".".join(map(sql.name, name.split(".")))
    stages, values = _cells(card, reader)
    totals = dict(zip(points, _totals(card, values, reader), strict=True))
    names = map(sql.name, ["prediction", *card.probability_names])
    outputs = _named(
        dict(zip(names, _outputs(card, [f"s.{own}" for own in points], sql), strict=True))
    )

    if sql.lateral:
        aliases = [*(f"cells_{depth}" for depth in range(len(stages))), "s"]
        joins = (
            f",\nLATERAL ({_select(_named(stage))}\n  OFFSET 0) AS {alias}"
            for stage, alias in zip([*stages, totals], aliases, strict=True)
        )
        return f"{_select([*outputs, 's.*', 't.*'])}\nFROM {source} AS t{''.join(joins)}\n".encode()
    working = ", ".join(name for stage in stages for name in stage)
    own_columns = "t." + (sql.without.format(working) if sql.without and working else "*")
    steps = []
    for depth, listed in enumerate(
        [*(["t.*", *_named(own)] for own in stages), [*_named(totals), own_columns]]
    ):
        query = f"{_select(listed)}\n  FROM {source} AS t{sql.fence}"
        steps.append(f"qboost_step_{depth} AS ({query})")
        source = f"qboost_step_{depth}"
    return (
        "WITH " + ",\n".join(steps) + f"\n{_select([*outputs, 's.*'])}\nFROM {source} AS s\n"
    ).encode()
