"""Lists, in the Python API."""

from typing import TYPE_CHECKING, Any

from sqlrec.answers import serving
from sqlrec.api.arguments import as_ids
from sqlrec.session import Session

if TYPE_CHECKING:
    import pandas as pd


class Serving(Session):
    def recommend(
        self,
        user: Any = None,
        *,
        item: Any = None,
        n: int | None = None,
        model: str | None = None,
        where: str | None = None,
        repeats: bool | None = None,
    ) -> "pd.DataFrame":
        """The list for `user`, or for a cart: `item` is one id or several."""
        return serving.recommend(self, user, as_ids(item), n, model, where, repeats).frame()

    def similar(
        self,
        item: Any = None,
        *,
        user: Any = None,
        n: int | None = None,
        model: str | None = None,
        where: str | None = None,
    ) -> "pd.DataFrame":
        """The items nearest to `item`, or the users nearest to `user`."""
        return serving.similar(self, item, user, n, model, where).frame()
