"""What stays of a forgotten user: a salted hash, which keeps them out of later loads and builds."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sqlrec.stages.source import Source
    from sqlrec.steps.base import Steps

#: The state's {"salt": text, "hashes": [text]}, while anyone is forgotten.
#: It also has "kept_zero" if such an id ends in `.0`.
FORGOTTEN = "forgotten"


def hashed(salt: str, user_id: str) -> str:
    """As sql/macros/forgotten.sql has it. MD5 is the one hash that every engine spells alike."""
    return hashlib.md5((salt + user_id).encode(), usedforsecurity=False).hexdigest()


def is_forgotten(state: Mapping[str, Any], user_id: str) -> bool:
    return FORGOTTEN in state and hashed(state[FORGOTTEN]["salt"], user_id) in state[FORGOTTEN]["hashes"]


def without_forgotten(
    steps: "Steps", state: Mapping[str, Any], source: "Source", kinds: Mapping[str, Any]
) -> "Source":
    """Leave them out of those `kinds` of table that are the user's own, where sqlrec deletes nothing."""
    for kind, columns in (("events", ["user_id"]), ("follows", ["user_id", "followed_id"])):
        if FORGOTTEN in state and kind in kinds and (relation := getattr(source, kind)):
            params = {"relation": relation, "columns": columns, "forgotten": state[FORGOTTEN]}
            has_baskets = kind == "events" and source.shape.basket
            kept: Any = steps.view(
                f"remembered_{kind}", "forget/remembered", has_baskets=has_baskets, **params
            )
            source = replace(source, **{kind: kept})
    return source
