"""Forgetting, in the Python API."""

from typing import TYPE_CHECKING, Any

from sqlrec.api.arguments import as_ids
from sqlrec.operations import forgetting
from sqlrec.session import Session

if TYPE_CHECKING:
    import pandas as pd


class Maintaining(Session):
    def forget(self, user: Any, *, undo: bool = False) -> "pd.DataFrame":
        """Erase one user, or several. With `undo`, accept their events again from now on."""
        return (forgetting.undo if undo else forgetting.forget)(self, as_ids(user)).frame()
