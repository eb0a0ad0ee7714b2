"""Loading, in the Python API."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sqlrec import ingest, settings
from sqlrec.ingest.options import Kind, ReadOptions
from sqlrec.session import Session

if TYPE_CHECKING:
    import pandas as pd


class Loading(Session):
    def load(self, source: Any, as_: Kind = "events", **options: Any) -> "pd.DataFrame":
        """Store a path, a frame, a PostgreSQL URL or a list of them, with the options of `sqlrec load`.

        Returns one row: how many rows were read, loaded, already there and skipped, and the reasons.
        """
        return ingest.load(self, as_sources(source), read_options(options), as_).rows().frame()


def as_sources(source: Any) -> list[Any]:
    return list(source) if isinstance(source, list | tuple) else [source]


def read_options(options: dict[str, Any]) -> ReadOptions:
    """Keyword arguments as checked options. A list stands for its parts with commas between."""
    given = {
        name: ",".join(map(str, value)) if isinstance(value, list | tuple) else value
        for name, value in options.items()
        if value is not None
    }
    # To `settings.parse` "none" means the default, but for a column it means that there is none.
    columns: dict[str, Any] = {
        name: "none" for name, value in given.items() if name.endswith("_column") and value == "none"
    }
    return replace(settings.parse(ReadOptions, given, "load"), **columns)
