"""Predicting, in the Python API."""

from typing import TYPE_CHECKING, Any

from sqlrec.answers import predicting
from sqlrec.api.arguments import read_options
from sqlrec.session import Session

if TYPE_CHECKING:
    import pandas as pd


class Predicting(Session):
    def predict(
        self,
        user: Any = None,
        item: Any = None,
        *,
        pairs: Any = None,
        model: str | None = None,
        **options: Any,
    ) -> "pd.DataFrame":
        """The rating that `user` would give `item`, or one for each row of `pairs`: a path or a frame.

        `options` say how to read `pairs`, as in `load`.
        """
        return predicting.predict(self, user, item, pairs, model, read_options(options)).frame()
