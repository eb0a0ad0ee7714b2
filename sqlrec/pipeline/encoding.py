"""How one build reads events: its keys, its types and its weights."""

from dataclasses import dataclass, replace
from typing import Any

from sqlrec.config import EventSettings
from sqlrec.dialects import Sql
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.exclusions import follows_in_effect, uncancelled
from sqlrec.pipeline.roles import types_of
from sqlrec.pipeline.source import Shape, Source
from sqlrec.relations import Relation


@dataclass(frozen=True)
class Encoding:
    """What turns anyone's events into pairs. A build fixes it, and `recommend` uses it again."""

    settings: EventSettings
    shape: Shape
    #: (item_key, item_id, users, popularity, in_catalog). The smaller key wins a tie.
    items: Relation
    #: One row: (latest, min_rating, max_rating, like_threshold).
    facts: Relation
    excluded_users: tuple[str, ...] = ()
    #: (item_key, users, popularity): what fills short lists, where that is not the popularity in `items`.
    fallback: Relation | None = None
    #: The event types of the build, as `roles.types_of` gives them.
    types: Relation | None = None
    #: One row: (code), the rating that stands for none.
    unrated: Relation | None = None
    #: (user_key, user_id): the users over max_history.
    crawlers: Relation | None = None

    def meanings(self) -> dict[str, Relation]:
        """What a build keeps of `types`, `unrated` and `crawlers`."""
        tables = {"types": self.types, "unrated": self.unrated, "crawlers": self.crawlers}
        return {name: table for name, table in tables.items() if table}

    @property
    def typed(self) -> bool:
        """Whether the types of events can differ in what they mean."""
        return self.shape.event and not self.shape.only_targets

    @property
    def weighted(self) -> bool:
        """Whether a weight can be other than 1."""
        settings = self.settings
        return bool(settings.weighting != "presence" or settings.event_weights or settings.half_life_days)

    @property
    def extras(self) -> list[Sql]:
        """The columns of a pair that are worth storing. The others are the same in every row."""
        needed = {
            "weight": self.weighted,
            "rating": self.shape.rating,
            "time": self.shape.time,
            "liked": self.shape.rating or self.settings.event_weights or self.typed,
            "is_target": self.typed,
            "target_time": self.typed and self.shape.time,
            "occasions": self.settings.occasions,
            "recent": self.settings.window_days,
        }
        return [Sql(name) for name, is_needed in needed.items() if is_needed]

    def in_effect(self, steps: Steps, events: Relation, types: Relation | None = None) -> Relation:
        """The events that still stand, with what they mean. Give their `types` if those are at hand."""
        return self.interpreted(steps, self.uncancelled(steps, events), types)

    def follows(self, steps: Steps, source: Source) -> Relation | None:
        return follows_in_effect(steps, source, self.settings, self.excluded_users)

    def uncancelled(self, steps: Steps, events: Relation) -> Relation:
        return uncancelled(steps, events, self.settings, self.excluded_users)

    def interpreted(self, steps: Steps, events: Relation, types: Relation | None = None) -> Relation:
        """Events that are `typed` gain role, is_target and action. Those that are undone have no quantity left."""
        if not (self.typed or self.unrated):
            return events
        return steps.view(
            "meanings",
            "interactions/meanings",
            events=events,
            types=self.typed and (types or types_of(steps, events, self.settings, self.types)),
            has_negatives=not self.shape.no_negatives,
            unrated=self.unrated,
            settings=self.settings,
        )

    def with_catalog(self, steps: Steps, catalog: Relation | None) -> "Encoding":
        """With keys for the items that have joined the catalogue since the build."""
        if not catalog:
            return self
        return replace(
            self, items=steps.table("items", "new_items/with_catalog", items=self.items, catalog=catalog)
        )

    def under(self, settings: EventSettings) -> "Encoding":
        """Other settings may give the types other roles."""
        return replace(
            self, settings=settings, shape=replace(self.shape, no_negatives=False, only_targets=False)
        )

    def pairs(
        self, steps: Steps, name: str, events: Relation, users: Relation, event_count: int | None = None
    ) -> Relation:
        if not (self.extras or self.shape.quantity or self.settings.event_types):
            keys, params = ("user_key", "item_key"), {"events": events, "users": users, "items": self.items}
            return steps.distinct(name, "interactions/coded", keys, event_count, **params)
        return steps.table(
            name, "interactions/pairs", events=events, users=users, encoding=self, extras=self.extras
        )

    def widened(self, steps: Steps, name: str, pairs: Relation, **options: Any) -> Relation:
        return steps.view(name, "interactions/widened", pairs=pairs, extras=self.extras, **options)
