"""What stays of a forgotten user: a salted hash, which keeps them out of later loads and builds."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any

from sqlrec.execution.steps import Steps
from sqlrec.pipeline.source import Location, Source


@dataclass(frozen=True)
class Forgotten:
    salt: str
    hashes: list[str]
    #: Whether one of the ids ends in `.0`. If a later load dropped that, its hash would not match.
    kept_zero: bool = False

    def hash_of(self, user_id: str) -> str:
        """As sql/macros/forgotten.sql has it. MD5 is the one hash that every engine spells alike."""
        return hashlib.md5((self.salt + user_id).encode(), usedforsecurity=False).hexdigest()


def is_forgotten(forgotten: Forgotten | None, user_id: str) -> bool:
    return bool(forgotten and forgotten.hash_of(user_id) in forgotten.hashes)


def without_forgotten(steps: Steps, forgotten: Forgotten | None, source: Source, kinds: Location) -> Source:
    """Leave them out of those `kinds` of table that are the user's own, where sqlrec deletes nothing."""
    for kind, columns in {
        "events": ["user_id"],
        "users": ["user_id"],
        "follows": ["user_id", "followed_id"],
    }.items():
        if forgotten and kind in kinds and (relation := getattr(source, kind)):
            params = {"relation": relation, "columns": columns, "forgotten": forgotten}
            has_baskets = kind == "events" and source.shape.basket
            kept: Any = steps.view(
                f"remembered_{kind}", "forget/remembered", has_baskets=has_baskets, **params
            )
            source = replace(source, **{kind: kept})
    return source
