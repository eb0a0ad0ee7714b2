"""Ids are stored as text. Those that came from a frame as integers go back as integers, so that `merge` works."""

from contextlib import suppress
from typing import TYPE_CHECKING

from sqlrec.storage.transfer import ID_ROLES

if TYPE_CHECKING:
    import pandas as pd


def with_integer_ids(frame: "pd.DataFrame", integer_roles: list[str]) -> "pd.DataFrame":
    roles = ID_ROLES | {"viewed_id": "item", "similar_id": "item" if "item_id" in frame else "user"}
    for name, role in roles.items():
        if role in integer_roles and name in frame:
            # An id of another kind may have been loaded or asked for since.
            with suppress(ValueError, TypeError, OverflowError):
                text = frame[name].astype("string")
                numbers = text.astype("Int64")
                if numbers.astype("string").equals(text):
                    frame[name] = numbers if numbers.hasnans else numbers.astype("int64")
    return frame
