"""Where the events, the catalogue and the follows are: in sqlrec's own tables, or in the user's."""

from dataclasses import dataclass, field, fields, replace

from sqlrec.dialects import Dialect, Sql
from sqlrec.execution.steps import Steps
from sqlrec.relations import Relation

VECTORS_TABLE = "item_vectors"
TITLE_COLUMNS = (
    "title",
    "name",
    "product_name",
    "item_name",
    "product name",
    "prod_name",
    "movie_title",
    "description",
)


@dataclass(frozen=True)
class SourceTable:
    """A table of the user's own, and how it is read."""

    table: str
    #: The name of the column for each role, such as "user".
    columns: dict[str, str]
    #: How it holds times: "timestamp", "date", "text", "yyyymmdd", or "counted" since 1970.
    #: Format 2 has a number for the last.
    time_form: str | int = "timestamp"
    #: For "user" or "item", the column that serves on rows where the first is empty.
    second_columns: dict[str, str] = field(default_factory=dict)
    #: A row with a value in this column is part of another row, and no event.
    part_of: str | None = None
    #: What --null-values said.
    guests: str | None = None
    #: For each column of ids, such as "user_id", the values that stand for none. Only if it has one.
    no_ids: dict[str, list[str]] = field(default_factory=dict)
    #: Whether an order has its user or its time on only some of its lines.
    has_gaps: bool = False


#: The user's own tables, by kind: "events", "items", "users" or "follows".
Location = dict[str, SourceTable]


@dataclass(frozen=True)
class Shape:
    """Which of the events' optional columns may hold a value. Steps leave out the work for the rest."""

    user: bool = True
    time: bool = True
    event: bool = True
    rating: bool = True
    quantity: bool = True
    basket: bool = True
    price: bool = True
    #: Whether the types are known to include no negative one, and to be all targets.
    no_negatives: bool = False
    only_targets: bool = False


@dataclass(frozen=True)
class Source:
    #: (user_id, item_id, timestamp, event, rating, quantity, basket_id, price, load_id)
    events: Relation
    shape: Shape = Shape()
    #: (item_id, and the user's own columns), with the type of each column.
    catalog: Relation | None = None
    catalog_columns: tuple[tuple[str, str], ...] = ()
    #: (user_id, followed_id, weight)
    follows: Relation | None = None
    #: (item_id, tag)
    tags: Relation | None = None
    #: (user_id, and the user's own columns)
    users: Relation | None = None
    user_columns: tuple[tuple[str, str], ...] = ()
    #: (item_id, vector), from `sqlrec embed`.
    vectors: Relation | None = None
    #: Where `events` are a fold or a sample, all of them. They decide what the types mean.
    whole: Relation | None = None

    def part(self, events: Relation) -> "Source":
        return replace(self, events=events, whole=self.whole or self.events)

    def with_catalog(self, catalog: Relation, types: dict[str, str]) -> "Source":
        return replace(self, catalog=catalog, catalog_columns=tuple(types.items()))

    def titles(self, steps: Steps) -> Relation | None:
        """(item_id, title), if the catalogue has titles."""
        title = self.catalog_column(*TITLE_COLUMNS)
        return steps.view("titles", "serve/titles", catalog=self.catalog, title=title) if title else None

    def catalog_column(self, *wanted: str) -> str | None:
        """The first of these that the catalogue has, as it spells it."""
        spelled = {name.lower(): name for name, _ in self.catalog_columns}
        return next((spelled[name.lower()] for name in wanted if name.lower() in spelled), None)


def how_to_add_events(dialect: Dialect) -> str:
    """The fix for having none. Files load only into DuckDB."""
    if dialect.name == "duckdb":
        return "Load some with `sqlrec load FILE`, or name a table that has some with --source."
    return "Name a table that has some with `sqlrec build --source TABLE`."


def their_events(steps: Steps, relation: Relation, found: SourceTable) -> tuple[Relation, Shape]:
    events = steps.view("source", "interactions/source", relation=relation, **vars(found))
    if found.has_gaps:
        events = steps.view("whole_orders", "interactions/whole_orders", events=events)
    return events, Shape(*(each.name in found.columns for each in fields(Shape)))


def their_items(
    steps: Steps, relation: Relation, key: str, types: dict[str, str], role: str = "item"
) -> tuple[Relation, tuple[tuple[str, str], ...]]:
    """A table that describes items, or with the `role` "user" users, and the type of each of its columns."""
    own_key = Sql(f"{role}_id")
    others = {name: kind for name, kind in types.items() if name not in (key, own_key)}
    described = steps.view(
        f"source_{role}s",
        "interactions/source_items",
        relation=relation,
        key=key,
        own_key=own_key,
        others=list(others),
    )
    return described, ((own_key, types[key]), *others.items())


def their_follows(steps: Steps, relation: Relation, found: SourceTable) -> Relation:
    return steps.view(
        "source_follows", "interactions/source_follows", relation=relation, columns=found.columns
    )


def measure(steps: Steps, source: Source) -> tuple[int | None, Shape]:
    """How many events there are, and which columns they fill. Before there is data, all that they have may."""
    if not (found := steps.peek("interactions/shape", events=source.events)):
        return None, source.shape
    events, *counts = found.values[0]
    return events, Shape(*map(bool, counts))
