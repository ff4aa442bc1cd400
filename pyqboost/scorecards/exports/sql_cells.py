"""SQL that reads a column as the schema does, whatever type the database gives it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

from pyqboost.scorecards.exports.dialects import Dialect
from pyqboost.tables.numerals import (
    CURRENCIES,
    GAPS,
    GROUPERS,
    NEGATIVE,
    ORNAMENTS,
    numeral_pattern,
    other_mark,
)
from pyqboost.tables.schema import Column
from pyqboost.tables.spellings import FALSE, MISSING, NOT_A_NUMBER, SPACES, TRUE, letter_variants

# A number that stands for a cell that cannot be read. Infinities count as such too.
UNREADABLE = "1.7e308"
# SQLite's parser takes only so many nested calls.
_NESTED_REPLACEMENTS = 12
_DIGITS = "0123456789"
# A stage reads the one before it through this, which no name or category can hold.
PREVIOUS = "\0"


@dataclass(frozen=True)
class CellReader:
    sql: Dialect

    def one_of(self, value: str, texts: Iterable[str]) -> str:
        return f"{value} IN ({', '.join(map(self.sql.string, texts))})"

    def _trimmed(self, template: str, value: str, characters: str) -> str:
        return template.format(value, self.sql.string(characters))

    def _replaced(self, value: str, pairs: Iterable[tuple[str, str]]) -> str:
        string = self.sql.string
        return reduce(
            lambda own, p: f"REPLACE({own}, {string(p[0])}, {string(p[1])})", pairs, value
        )

    def _text(self, cell: str) -> str:
        return self._trimmed(self.sql.trim, self.sql.text.format(cell), SPACES)

    def _is_numeral(self, text: str, digits: str, column: Column) -> str:
        mark = column.decimal or "."
        if self.sql.matches:
            return self.sql.matches.format(text, self.sql.string(numeral_pattern(mark)))
        # SQLite has no regular expressions, and casts any text to a number. A text equals its own
        # cast only if it is well formed.
        group, three = other_mark(mark), "[0-9]" * 3
        grouped = (
            f"{text} || ' ' GLOB '*[0-9]{group}{three}[ .,%)]*' OR {text} GLOB '*{three}[$€£¥]'"
        )
        return (
            f"{digits} = {self.sql.double.format(digits)}\n        AND ({text} NOT LIKE '%{group}%'"
            f" OR ({grouped}) AND {text} NOT LIKE '%{mark}%{group}%' AND {text} NOT LIKE '0%')"
        )

    def number(self, cell: str, column: Column) -> list[str]:
        """The value, NULL if it is missing, or UNREADABLE."""
        sql, mark = self.sql, column.decimal or "."
        text = sql.lower.format(self._text(cell))
        removed = [(grouper, "") for grouper in other_mark(mark) + GROUPERS]
        digits = self._trimmed(sql.trim, text, ORNAMENTS)
        digits = self._replaced(digits, removed + [(",", ".")] * (mark == ","))
        percent = f"{text} LIKE '%!%%' ESCAPE '!'"
        exponent = f"CASE WHEN {percent} THEN 'e-2' ELSE '' END"
        size = sql.double.format(
            sql.join.format(digits, exponent) if column.percent == 0.01 else digits
        )
        first = f"SUBSTR({self._trimmed(sql.trim_left, text, CURRENCIES + GAPS)}, 1, 1)"
        cases = [
            (f"{cell} IS NULL", "NULL"),
            (self.one_of(text, NOT_A_NUMBER), "NULL"),
            (self.one_of(text, ["true", "false"]), f"CASE WHEN {text} = 'true' THEN 1 ELSE 0 END"),
            *[(percent, UNREADABLE)] * (column.percent is None),
            (
                self._is_numeral(text, digits, column),
                f"{size}\n        * CASE WHEN {self.one_of(first, NEGATIVE)} THEN -1 ELSE 1 END",
            ),
        ]
        if sql.is_typed:
            # NaN is missing. SQLite has none, and casts its name to 0.
            nan = f"NULLIF({sql.double.format(sql.string('nan'))}, 0)"
            typed = f"NULLIF({sql.typed_double.format(cell)}, {nan})"
            cases.insert(1, (sql.is_typed.format(cell), typed))
        return [_case(cases, UNREADABLE)]

    def boolean(self, cell: str) -> list[str]:
        text = self.sql.lower.format(self._text(cell))
        cases = [
            (self.one_of(text, [*TRUE, "1.0"]), "1"),
            (self.one_of(text, [*FALSE, "0.0"]), "0"),
            (f"{cell} IS NULL OR {self.one_of(text, MISSING)}", "NULL"),
        ]
        return [_case(cases, UNREADABLE)]

    def _without_padding(self, key: str) -> str:
        """The last steps of `category_key`, for a column that has numbers among its categories."""
        left, right = self.sql.trim_left, self.sql.trim_right
        rest = self._trimmed(right, self._trimmed(left, key, f"-{_DIGITS}"), _DIGITS)
        zeros = f"CASE WHEN {rest} = '.' THEN '0' ELSE '.' END"
        key = self._trimmed(right, right.format(key, zeros), ".")
        unsigned = f"{key} <> '' AND {self._trimmed(left, key, f'.{_DIGITS}')} = ''"
        unpadded = f"COALESCE(NULLIF({self._trimmed(left, key, '0')}, ''), '0')"
        return _case([(unsigned, unpadded)], key)

    def category(self, cell: str, column: Column) -> list[str]:
        """The key, in one stage or several. It leaves out the steps that cannot make a match."""
        key, stages = self._text(cell), []
        if column.exact:
            return [key]
        pairs = list(letter_variants(column.categories).items())
        if any(" " in own for own in column.codes):
            pairs += [(space, " ") for space in SPACES[1:]] + [("    ", " ")] + [("  ", " ")] * 3
        while len(pairs) > _NESTED_REPLACEMENTS:
            stages.append(self._replaced(key, pairs[:_NESTED_REPLACEMENTS]))
            key, pairs = PREVIOUS, pairs[_NESTED_REPLACEMENTS:]
        key = self.sql.lower.format(self._replaced(key, pairs))
        if not any(own and not own.strip(f"-.{_DIGITS}") for own in column.codes):
            return [*stages, self._trimmed(self.sql.trim_right, key, ".")]
        if pairs:
            return [*stages, key, self._without_padding(PREVIOUS)]
        return [self._without_padding(key)]

    def stages(self, cell: str, column: Column) -> list[str]:
        if column.type == "category":
            return self.category(cell, column)
        return self.boolean(cell) if column.type == "boolean" else self.number(cell, column)


def _case(cases: Iterable[tuple[str, str]], otherwise: str) -> str:
    whens = "".join(f"\n      WHEN {test} THEN {value}" for test, value in cases)
    return f"CASE{whens}\n      ELSE {otherwise} END"
