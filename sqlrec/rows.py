"""A small result, which can be printed without importing pandas."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Rows:
    columns: list[str]
    values: list[tuple[Any, ...]]

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.values]

    @property
    def first(self) -> dict[str, Any]:
        """The first row, by column."""
        return dict(zip(self.columns, self.values[0], strict=True))

    @property
    def value(self) -> Any:
        """The first column of the first row."""
        return self.values[0][0]

    def without(self, *names: str, empty: bool = False) -> "Rows":
        """Less these columns and, with `empty`, those that are null in every row."""
        kept = [
            position
            for position, name in enumerate(self.columns)
            if name not in names and not (empty and {row[position] is None for row in self.values} == {True})
        ]
        return Rows([self.columns[at] for at in kept], [tuple(row[at] for at in kept) for row in self.values])

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.values, columns=self.columns)

    @classmethod
    def of(cls, records: list[dict[str, Any]]) -> "Rows":
        columns = list(dict.fromkeys(name for record in records for name in record))
        return cls(columns, [tuple(record.get(name) for name in columns) for record in records])
