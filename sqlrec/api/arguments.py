"""Python's arguments as the commands take them."""

from dataclasses import replace
from typing import Any

from sqlrec import settings
from sqlrec.ingest.options import ReadOptions


def as_list(given: Any) -> list[Any]:
    """None, one or several sources or names. A frame is one."""
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple) else [given]


def as_ids(given: Any) -> list[Any]:
    """None, one or several ids. A frame's column is several."""
    return list(given) if hasattr(given, "__iter__") and not isinstance(given, str) else as_list(given)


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
