"""Explanations and diagnoses, in the Python API."""

from typing import TYPE_CHECKING, Any

from sqlrec.answers import explaining
from sqlrec.operations import status
from sqlrec.session import Session

if TYPE_CHECKING:
    import pandas as pd


class Operating(Session):
    def explain(
        self,
        user: Any,
        item: Any,
        *,
        n: int | None = None,
        model: str | None = None,
        where: str | None = None,
        repeats: bool | None = None,
    ) -> "pd.DataFrame":
        """What the score of `item` for `user` is made of, one row per cause, or why it is not listed."""
        return explaining.explain(self, user, item, n, model, where, repeats).frame()

    def status(self) -> "pd.DataFrame":
        """Figures about the data and the lists. Each row whose level is "warning" has a fix."""
        return status.status(self).frame()
