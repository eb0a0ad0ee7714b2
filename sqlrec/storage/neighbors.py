"""A model's lists of items beside an item, with ids: its own, those by baskets, and those by content."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlrec.dialects import Sql
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.model import Model


@dataclass(frozen=True)
class Neighbors:
    #: What results/similar_items.sql reads, by role.
    tables: dict[str, Sql]
    source: str


def of_model(steps: Steps, model: Model, tables: Mapping[str, Sql], together: bool) -> list[Neighbors]:
    """What `similar_items` shows, or else `bought_together`. No item has neighbours of two kinds."""
    if together:
        return [_by_baskets(steps, tables)]
    own, described = Neighbors(dict(tables), model.similar_source), by_content(steps, tables)
    return [own, described] if described else [own]


def _by_baskets(steps: Steps, tables: Mapping[str, Sql]) -> Neighbors:
    """Counted by baskets. A model that was built without any has none."""
    if "together" not in tables:
        none = steps.view("none", "results/no_rows", relation=tables["similar"])
        return Neighbors({**tables, "similar": none}, "baskets")
    roles = {"similar": "together", "items": "basket_items", "population": "basket_population"}
    return Neighbors({**tables, **{role: tables[stored] for role, stored in roles.items()}}, "baskets")


def by_content(steps: Steps, tables: Mapping[str, Sql], even_with_own: bool = False) -> Neighbors | None:
    """Of the items that have no neighbours of their own, such as new ones."""
    if "by_content" not in tables:
        return None
    own = None if even_with_own else tables["similar"]
    pairs = steps.view("by_content", "new_items/neighbors", by_content=tables["by_content"], own=own)
    return Neighbors({**tables, "similar": pairs}, "content")
