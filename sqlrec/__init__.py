"""A recommender that lives in the database."""

from typing import TYPE_CHECKING, Any

from sqlrec.errors import SqlrecError

if TYPE_CHECKING:
    from sqlrec.api import Recommender, connect
    from sqlrec.models.own.python import ItemToItem

__all__ = ["ItemToItem", "Recommender", "SqlrecError", "connect"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that each command pays only for the code that it runs.
    if name in ("Recommender", "connect"):
        from sqlrec import api

        return getattr(api, name)
    if name == "ItemToItem":
        from sqlrec.models.own.python import ItemToItem

        return ItemToItem
    raise AttributeError(name)


def __dir__() -> list[str]:
    return __all__
