"""Forgetting, in the Python API."""

from typing import TYPE_CHECKING, Any

from sqlrec.operations import forgetting
from sqlrec.session import Session

if TYPE_CHECKING:
    import pandas as pd


class Maintaining(Session):
    def forget(self, user: Any, *, undo: bool = False) -> "pd.DataFrame":
        """Erase one user, or several. With `undo`, accept their events again from now on."""
        users = [user] if isinstance(user, str) or not hasattr(user, "__iter__") else list(user)
        return (forgetting.undo if undo else forgetting.forget)(self, users).frame()
