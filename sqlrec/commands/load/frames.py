"""Ids are stored as text. Those that came from a frame as integers go back as integers, so that `merge` works."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from sqlrec.storage.transfer import ID_ROLES

if TYPE_CHECKING:
    import pandas as pd


def with_integer_ids(frame: "pd.DataFrame", integer_roles: list[str]) -> "pd.DataFrame":
    roles = ID_ROLES | {"viewed_id": "item", "similar_id": "item" if "item_id" in frame else "user"}
    for name, role in roles.items():
        if role in integer_roles and name in frame:
            # An id of another kind may have been loaded or asked for since.
            with suppress(ValueError, TypeError, OverflowError):
                frame[name] = _as_integers(frame[name])
    return frame


def _as_integers(column: Any) -> Any:
    """Raises ValueError unless each is written as an integer would be. pandas takes a millisecond to find that."""
    import numpy as np
    import pandas as pd

    ids = column.to_numpy(object, na_value=None).tolist()
    numbers = [None if each is None else int(each) for each in ids]
    if list(map(str, numbers)) != list(map(str, ids)):
        raise ValueError
    return pd.array(numbers, "Int64") if None in numbers else np.array(numbers, np.int64)
