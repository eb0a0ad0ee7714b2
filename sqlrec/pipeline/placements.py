"""A placement's rules as steps: its filter and greatest age before the ranking, its pins and slots after it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from sqlrec.config import Rules
from sqlrec.dialects import Sql
from sqlrec.errors import EngineError, SqlrecError, unknown
from sqlrec.execution.product import TopK
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.encoding import Encoding
from sqlrec.pipeline.lists import followed_by, narrowed, present
from sqlrec.pipeline.neighbors import among
from sqlrec.pipeline.source import Source
from sqlrec.placement import Placement
from sqlrec.relations import Relation

# Spelling out this many pairs of a list and an item costs about as much as one more pass of a model.
PAIRS_WORTH_A_PASS = 3_000_000
PAIRS_AT_ONCE = 10_000_000
MOST_PAIRS = 5_000_000_000

#: Makes the lists of some owners, or with None of all: (owner's key, listed item's key, rank, score, source).
Ranker = Callable[[Relation | None, TopK], Relation]


@dataclass(frozen=True)
class Page:
    """All that some lists must obey: the standing rules, a placement, and the options of one question."""

    source: Source
    encoding: Encoding
    standing: Rules
    n: int
    where: str | None = None
    #: The placement's name.
    name: str | None = None
    #: What `Placement.arguments` gave.
    arguments: Mapping[str, str] = field(default_factory=dict)

    @property
    def placement(self) -> Placement:
        return self.standing.placements[self.name] if self.name else Placement()

    @property
    def rules(self) -> Rules:
        cap = self.placement.max_per_category
        return self.standing if cap is None else replace(self.standing, max_per_category=cap or None)

    @property
    def is_narrow(self) -> bool:
        """Whether a filter or a cap may leave a list with few of the model's own items."""
        rules, placement = self.rules, self.placement
        filters = (self.where, rules.where, rules.max_per_category, placement.where, placement.new_slots)
        return any(filters) or placement.max_age_days is not None


@contextmanager
def blaming_placement(page: Page) -> Iterator[None]:
    """Name the placement's own SQL if the block, which runs it, fails."""
    try:
        yield
    except EngineError as error:
        placement, source = page.placement, page.source
        written = {"where": placement.where, "date_column": placement.date_column}
        if not (suspects := [f"{name} = {text}" for name, text in written.items() if text]):
            raise
        columns: dict[str, Mapping[str, str]] = {
            "items": dict(source.catalog_columns),
            "users": dict(source.user_columns),
            "params": placement.params,
        }
        known = "".join(f" `{name}` has: {', '.join(each)}." for name, each in columns.items() if each)
        raise SqlrecError(
            f"{' or '.join(suspects)} of the placement {page.name} failed. {error.cause}{known}"
        ) from error


def owners_of(steps: Steps, relation: Relation, key: str, user: str | None, viewed: str | None) -> Relation:
    """(key, user_id, viewed_id): whose each list is, and the item that it is shown beside.

    Each id is a column of `relation` if it is `Sql`, and else the same for all.
    """
    return steps.view(
        "owners", "placements/owners", relation=relation, key=Sql(key), user=user, viewed=viewed
    )


def placed(steps: Steps, page: Page, top_k: TopK, owners: Relation, make: Ranker) -> Relation:
    """The lists that `make` gives, under the placement's filter and greatest age."""
    # A live answer, which cannot count anything beforehand, is one list.
    if not page.placement.where or (items := steps.known_count(page.encoding.items)) is None:
        return make(None, for_one_list(steps, page, top_k, owners))
    top_k = _young_enough(steps, page, top_k)
    parts = [make(*part) for part in _parts(steps, page, top_k, owners, items)]
    return steps.table("placed", "store/stacked", relations=parts) if parts else make(owners, top_k)


def for_one_list(steps: Steps, page: Page, top_k: TopK, owner: Relation) -> TopK:
    """What one owner's list may hold, under the placement's filter and greatest age."""
    top_k = _young_enough(steps, page, top_k)
    if not page.placement.where:
        return top_k
    return narrowed(steps, top_k, page.encoding, _passing(steps, page, top_k, owner))


def _young_enough(steps: Steps, page: Page, top_k: TopK) -> TopK:
    days = page.placement.max_age_days
    return top_k if days is None else _no_older(steps, page, top_k, days)


def _described(steps: Steps, page: Page) -> Relation:
    return steps.view(
        "described", "placements/described", items=page.encoding.items, catalog=page.source.catalog
    )


def _columns_read(page: Page) -> dict[str, list[str]]:
    """The columns of the user and of the viewed item that the filter may read."""
    source, placement = page.source, page.placement

    def read(relation: str, columns: tuple[tuple[str, str], ...]) -> list[str]:
        text = (placement.where or "").lower()
        return [name for name, _ in columns if placement.reads(relation) and name.lower() in text]

    return {
        "user_columns": read("users", source.user_columns),
        "viewed_columns": read("viewed", source.catalog_columns or (("item_id", ""),)),
    }


def _passing(steps: Steps, page: Page, top_k: TopK, owners: Relation) -> Relation:
    source, placement = page.source, page.placement
    if placement.reads("users") and not source.users:
        raise SqlrecError(
            f"The placement {page.name} reads the user's columns, and there are none. "
            "Load them with `sqlrec load FILE --as users`."
        )
    return steps.table(
        "passing",
        "placements/passing",
        owners=owners,
        key=top_k.row,
        items=page.encoding.items,
        described=_described(steps, page),
        users=source.users if placement.reads("users") else None,
        viewed=placement.reads("viewed"),
        arguments=steps.parameters("arguments", page.arguments) if page.arguments else None,
        types=placement.params,
        condition=steps.dialect.verbatim(placement.where or ""),
        **_columns_read(page),
    )


def _parts(
    steps: Steps, page: Page, top_k: TopK, owners: Relation, items: int
) -> Iterator[tuple[Relation, TopK]]:
    """Some owners at a time, with what their lists may hold.

    Owners who look the same to the filter, such as all vegans, are a segment, and it is tested once for them.
    A large segment is ranked by itself. Small ones share a pass, which is told each pair that it may list.
    """
    source, key = page.source, top_k.row
    segments = steps.table(
        "segments",
        "placements/segments",
        owners=owners,
        key=key,
        users=source.users,
        described=_described(steps, page),
        **_columns_read(page),
    )
    parts = steps.table(
        "parts",
        "placements/parts",
        segments=segments,
        items=items,
        large=PAIRS_WORTH_A_PASS,
        at_once=PAIRS_AT_ONCE,
    )
    sizes = steps.rows("placements/part_sizes", parts=parts).values
    if (pairs := sum(pairs for _, shared, pairs in sizes if shared)) > MOST_PAIRS:
        raise SqlrecError(
            f"The placement {page.name} would test {pairs:,} pairs of a list and an item, and the limit is "
            f'{MOST_PAIRS:,}. Filter on columns with fewer values, or set stored = "never".'
        )
    for part, shared, _ in sizes:
        members = steps.table("members", "placements/members", segments=segments, parts=parts, part=part)
        examples = steps.columns("examples", members, **{key: "segment"})
        passing = _passing(steps, page, top_k, among(steps, owners, key, examples))
        only = None
        if shared:
            only = steps.view("only", "placements/pairs", members=members, passing=passing, top_k=top_k)
        yield members, replace(narrowed(steps, top_k, page.encoding, passing), only=only)
        steps.free(passing)


def arranged(
    steps: Steps, page: Page, top_k: TopK, owners: Relation, rank: Callable[[TopK], Relation]
) -> Relation:
    """The lists that `rank` gives, with the pinned items on top and new items in their slots."""
    placement, lists = page.placement, rank(top_k)
    slots = [slot for slot in placement.new_slots if slot <= page.n]
    ahead = None
    if placement.pinned:
        pins = steps.view(
            "pins",
            "placements/pins",
            owners=owners,
            items=page.encoding.items,
            pinned=placement.pinned,
            top_k=top_k,
        )
        eligible = steps.keep_best("eligible_pins", pins, replace(top_k, boosted=False))
        ahead = steps.view("pinned", "lists/unscored", lists=eligible, top_k=top_k, source="pinned")
    if slots:
        new = steps.view(
            "new",
            "placements/new",
            new_lists=rank(_no_older(steps, page, top_k, placement.new_days)),
            lists=lists,
            before=slots[0] - len(placement.pinned),
            top_k=top_k,
        )
        ahead = followed_by(steps, ahead, new, top_k, most=len(slots))
    if not ahead:
        return lists
    merged = followed_by(steps, ahead, lists, top_k)
    if not slots:
        return merged
    return steps.table("slotted", "placements/slotted", lists=merged, slots=slots, top_k=top_k)


def _no_older(steps: Steps, page: Page, top_k: TopK, days: float) -> TopK:
    source, wanted = page.source, page.placement.date_column
    column = wanted and source.catalog_column(wanted)
    if wanted and not column:
        raise unknown(f"date_column of the placement {page.name}", wanted, dict(source.catalog_columns))
    if not (column or page.encoding.shape.time):
        raise SqlrecError(
            f"The placement {page.name} needs the items' ages, and the events have no times. "
            "Set its date_column, or load the events with --time-column."
        )
    young = steps.table(
        "young",
        "placements/young",
        items=page.encoding.items,
        source=source,
        column=column,
        facts=present(steps, source, page.encoding),
        days=days,
    )
    return narrowed(steps, top_k, page.encoding, young)
