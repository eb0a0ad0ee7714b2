"""How each engine spells names, types and literals. Functions that differ are in sql/macros/dialects.sql."""

import math
import re
from dataclasses import dataclass
from datetime import datetime
from numbers import Integral, Real

from sqlrec.errors import SqlrecError


class Sql(str):
    """Text that is already SQL, such as a column's name. Templates insert it as it is."""


@dataclass(frozen=True)
class Dialect:
    name: str
    double: str = "double"
    text: str = "varchar"
    quote_mark: str = '"'
    backslash_escapes: bool = False
    #: Whether sql/macros/text.sql can split text into words in it.
    splits_text: bool = True
    #: Whether dbt will read the SQL as a template.
    for_dbt: bool = False

    def verbatim(self, text: str) -> Sql:
        """A user's text as part of a statement, so that it reaches the database as it is."""
        return Sql(re.sub(r"\{(?=[{%#])", "{{ '{' }}", text) if self.for_dbt else text)

    def stored(self, name: str) -> str:
        """A name as the catalogue has it. Snowflake stores one that was written without quotes in capitals."""
        return name.upper() if self.name == "snowflake" and re.fullmatch(r"[a-z_][a-z0-9_$]*", name) else name

    def identifier(self, *parts: str) -> Sql:
        """A quoted, dotted name."""
        mark = self.quote_mark
        if self.name == "bigquery":
            escaped = [re.sub(r"([\\`])", r"\\\1", part) for part in parts]
        else:
            escaped = [self.stored(part).replace(mark, mark * 2) for part in parts]
        return self.verbatim(".".join(mark + part + mark for part in escaped))

    def placeholder(self, number: int) -> Sql:
        """What stands for a value that is bound when the statement runs. They count from 1."""
        return Sql(f":p{number}" if self.name == "spark" else f"${number}")

    def literal(self, value: object) -> Sql:
        """A Python value as a constant."""
        if value is None:
            return Sql("null")
        if isinstance(value, bool):
            return Sql("true" if value else "false")
        if isinstance(value, str):
            return self.verbatim(self._string(value))
        if isinstance(value, datetime):
            return Sql(f"timestamp '{value.isoformat(sep=' ')}'")
        if isinstance(value, Integral):
            return _signed(str(int(value)))
        if isinstance(value, Real):
            return self._double(float(value))
        raise TypeError(f"{type(value).__name__} has no SQL literal")

    def _string(self, value: str) -> Sql:
        if "\0" in value:
            raise SqlrecError("Text with a NUL character in it cannot be used as an id, name or setting.")
        if self.backslash_escapes:
            escaped = re.sub(r"([\\'])", r"\\\1", value).replace("\n", "\\n")
            # Spark would put the value of a variable in the place of ${name}, even inside quotes.
            return Sql("'" + (escaped.replace("${", "$\\{") if self.name == "spark" else escaped) + "'")
        return Sql("'" + value.replace("'", "''") + "'")

    def _double(self, value: float) -> Sql:
        if not math.isfinite(value):
            raise SqlrecError(f"{value} is not a usable number.")
        # A plain 0.5 is a decimal to most engines, and decimals round in their own way.
        digits = repr(value)
        if self.name in ("postgres", "snowflake"):
            return Sql(f"cast({digits} as {self.double})")
        return _signed(digits if "e" in digits else digits + "e0")


def _signed(digits: str) -> Sql:
    # Without brackets, `1 -` before `-2` could start a comment.
    return Sql(f"({digits})" if digits.startswith("-") else digits)


DIALECTS = {
    dialect.name: dialect
    for dialect in (
        Dialect("duckdb"),
        Dialect("postgres", double="double precision", text="text"),
        Dialect("spark", text="string", quote_mark="`", backslash_escapes=True),
        Dialect("snowflake", backslash_escapes=True, splits_text=False),
        Dialect(
            "bigquery",
            double="float64",
            text="string",
            quote_mark="`",
            backslash_escapes=True,
            splits_text=False,
        ),
    )
}
#: No build runs in it. It holds the journal, and runs the small steps of a live answer.
SQLITE = Dialect("sqlite", splits_text=False)
