"""A model's lists of items beside an item, with ids: its own, those by baskets, and those by content."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlrec.execution.steps import Steps
from sqlrec.pipeline.model import Fitted, Model
from sqlrec.pipeline.related import Candidates
from sqlrec.relations import Relation


@dataclass(frozen=True)
class Neighbors:
    #: What results/similar_items.sql reads, by role.
    tables: dict[str, Relation]
    source: str
    #: Whether the further neighbours, which fill lists that the rules leave short, are among them.
    has_further: bool = False


def of_model(
    steps: Steps, model: Model, tables: Mapping[str, Relation], together: bool, with_further: bool = False
) -> list[Neighbors]:
    """What `similar_items` shows, or else `bought_together`. No item has neighbours of two kinds."""
    if together:
        return [_by_baskets(steps, tables)]
    own, described = Neighbors(dict(tables), model.similar_source), by_content(steps, tables)
    if with_further and "further" in tables:
        both = steps.view("with_further", "results/with_further", tables=tables)
        own = Neighbors({**tables, "similar": both}, own.source, has_further=True)
    return [own, described] if described else [own]


def candidates(
    steps: Steps, model: Model, fitted: Fitted, tables: Mapping[str, Relation], together: bool
) -> Candidates:
    """What `item_lists` makes these lists from."""
    kinds = of_model(steps, model, tables, together)
    return Candidates(
        steps.view("neighbors", "lists/kinds", kinds=kinds),
        None if together else tables["interactions"],
        model.describe(fitted).get("min_count") or 1,
    )


def _by_baskets(steps: Steps, tables: Mapping[str, Relation]) -> Neighbors:
    """Counted by baskets. A model that was built without any has none."""
    if "together" not in tables:
        none = steps.view("none", "results/no_rows", relation=tables["similar"])
        return Neighbors({**tables, "similar": none}, "baskets")
    roles = {"similar": "together", "items": "basket_items", "population": "basket_population"}
    return Neighbors({**tables, **{role: tables[stored] for role, stored in roles.items()}}, "baskets")


def by_content(steps: Steps, tables: Mapping[str, Relation], even_with_own: bool = False) -> Neighbors | None:
    """Of the items that have no neighbours of their own, such as new ones."""
    if "by_content" not in tables:
        return None
    own = None if even_with_own else tables["similar"]
    pairs = steps.view("by_content", "new_items/neighbors", by_content=tables["by_content"], own=own)
    return Neighbors({**tables, "similar": pairs}, "content")
