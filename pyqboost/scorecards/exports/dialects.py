"""What differs from one database's SQL to another's."""

from dataclasses import dataclass

from pyqboost.scorecards.exports.keys import refuse_nul

_NUMERIC_TYPES = (
    "'integer', 'real', 'DOUBLE', 'FLOAT', 'BIGINT', 'INTEGER', 'SMALLINT', 'TINYINT', 'BOOLEAN'"
)


@dataclass(frozen=True)
class Dialect:
    """Each template takes its operands in order. The defaults suit both SQLite and DuckDB."""

    name_quote: str = '"'
    # Whether a backslash escapes within a string, and within a name.
    backslashes: bool = False
    backslashes_in_names: bool = False
    text: str = "CAST({} AS TEXT)"
    double: str = "CAST({} AS DOUBLE)"
    typed_double: str = "CAST({} AS DOUBLE)"
    lower: str = "LOWER({})"
    trim: str = "TRIM({}, {})"
    trim_left: str = "LTRIM({}, {})"
    trim_right: str = "RTRIM({}, {})"
    join: str = "({} || {})"
    # Whether the database holds a value as a number, if it can say.
    is_typed: str | None = f"TYPEOF({{0}}) IN ({_NUMERIC_TYPES}) OR TYPEOF({{0}}) LIKE 'DECIMAL%'"
    matches: str | None = None  # a regular expression
    without: str | None = None  # all of a table's columns but some
    # Whether each step is a lateral join, whose OFFSET keeps it from being worked out at each use.
    lateral: bool = False
    # Otherwise, what does the same at the end of a step. MATERIALIZED would reorder DuckDB's rows.
    fence: str = f" LIMIT {10**18} OFFSET 0"

    def name(self, text: str) -> str:
        quote = self.name_quote
        if self.backslashes_in_names:
            return (
                quote + refuse_nul(text).replace("\\", "\\\\").replace(quote, f"\\{quote}") + quote
            )
        return quote + refuse_nul(text).replace(quote, 2 * quote) + quote

    def string(self, text: str) -> str:
        text = refuse_nul(text)
        if not self.backslashes:
            return "'" + text.replace("'", "''") + "'"
        escapes = str.maketrans({"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r"})
        return f"'{text.translate(escapes)}'"


_MYSQL_SET = "CONCAT('[\\\\Q', {1}, '\\\\E]+')"

DIALECTS = {
    "sqlite": Dialect(),
    "duckdb": Dialect(matches="REGEXP_MATCHES({}, {})", without="* EXCLUDE ({})", fence=""),
    "postgresql": Dialect(
        double="CAST({} AS DOUBLE PRECISION)",
        # A BOOLEAN cannot be cast to a number, even in a branch that is never taken.
        typed_double="CAST(CAST({} AS TEXT) AS DOUBLE PRECISION)",
        lower='LOWER({} COLLATE "C")',
        trim="BTRIM({}, {})",
        is_typed="CAST(PG_TYPEOF({}) AS TEXT) IN "
        "('double precision', 'real', 'numeric', 'bigint', 'integer', 'smallint')",
        matches="{} ~ {}",
        lateral=True,
    ),
    "mysql": Dialect(
        name_quote="`",
        backslashes=True,
        text="(CAST({} AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_0900_bin)",
        trim=f"REGEXP_REPLACE({{0}}, CONCAT('^', {_MYSQL_SET}, '|', {_MYSQL_SET}, '$'), '')",
        trim_left=f"REGEXP_REPLACE({{0}}, CONCAT('^', {_MYSQL_SET}), '')",
        trim_right=f"REGEXP_REPLACE({{0}}, CONCAT({_MYSQL_SET}, '$'), '')",
        join="CONCAT({}, {})",
        is_typed=None,
        matches="REGEXP_LIKE({}, {})",
    ),
    "bigquery": Dialect(
        name_quote="`",
        backslashes=True,
        backslashes_in_names=True,
        text="CAST({} AS STRING)",
        double="CAST({} AS FLOAT64)",
        is_typed=None,
        matches="REGEXP_CONTAINS({}, {})",
        without="* EXCEPT ({})",
        fence="",
    ),
}
