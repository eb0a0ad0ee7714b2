"""Building, in the Python API."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlrec.api.arguments import as_list, read_options
from sqlrec.builds import building, planning
from sqlrec.session import Session

if TYPE_CHECKING:
    import pandas as pd


class Building(Session):
    def build(
        self,
        source: Any = None,
        *,
        model: str | Sequence[str] = (),
        settings: Mapping[str, Any] | None = None,
        n: int | None = None,
        repeats: bool | None = None,
        default: bool = False,
        drop: str | Sequence[str] = (),
        sql_only: bool = False,
        publish: str | Path | None = None,
        **options: Any,
    ) -> "pd.DataFrame":
        """Load `source` if there is one, with `options` as for `load`; then build. Returns the new `runs`."""
        reading = read_options(options)
        request = planning.Request(
            as_list(model), settings, n, repeats, default, as_list(drop), sql_only, reading
        )
        return building.load_and_build(self, as_list(source), reading, request, publish).frame()
