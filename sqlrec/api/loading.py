"""Loading, in the Python API."""

from typing import TYPE_CHECKING, Any

from sqlrec import ingest
from sqlrec.api.arguments import as_list, read_options
from sqlrec.ingest.options import Kind
from sqlrec.session import Session

if TYPE_CHECKING:
    import pandas as pd


class Loading(Session):
    def load(self, source: Any, as_: Kind = "events", **options: Any) -> "pd.DataFrame":
        """Store a path, a frame, a PostgreSQL URL or a list of them, with the options of `sqlrec load`.

        Returns one row: how many rows were read, loaded, already there and skipped, and the reasons.
        """
        return ingest.load(self, as_list(source), read_options(options), as_).rows().frame()
