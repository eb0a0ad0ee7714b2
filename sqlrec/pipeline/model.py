"""The contract of a model: steps that fit, and steps that score any set of histories."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any, ClassVar, Self

from sqlrec.config import EventSettings, Hide, Rules
from sqlrec.dialects import Sql
from sqlrec.errors import SqlrecError
from sqlrec.execution.product import Credits, Product, TopK
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.fallback import wanted_now
from sqlrec.pipeline.interactions import Data, UserBatch
from sqlrec.pipeline.neighbors import SimilaritySettings, item_neighbors
from sqlrec.pipeline.source import Source
from sqlrec.relations import Relation

# How many similar items a model keeps when it has no such notion of its own.
FALLBACK_NEIGHBORS = 20


@dataclass(frozen=True)
class Fitted:
    """All that scoring needs. A build publishes it, and `recommend` reads it back."""

    #: By name, each lower case. The table "similar_users" (user_key, similar_key, rank, score, together),
    #: if there is one, is what the result of that name shows.
    tables: dict[str, Relation] = field(default_factory=dict)
    #: What the fit decided, as JSON can hold it.
    notes: dict[str, Any] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Relation:
        return self.tables[name]

    def member(self, name: str) -> "Fitted":
        """The part that `of_members` filed under `name`."""
        prefix = f"{name}__"
        tables = {
            key.removeprefix(prefix): table for key, table in self.tables.items() if key.startswith(prefix)
        }
        return Fitted(tables, self.notes["members"][name])

    @classmethod
    def of_members(cls, members: dict[str, "Fitted"], own: "Fitted") -> "Fitted":
        """The fit of a model that is made of others. Their names must be valid in a table's name."""
        tables = {
            f"{name}__{key}": table for name, part in members.items() for key, table in part.tables.items()
        }
        notes = {name: part.notes for name, part in members.items()}
        return cls(tables | own.tables, own.notes | {"members": notes})


@dataclass(frozen=True)
class NoSettings:
    pass


@dataclass(frozen=True, eq=False)
class Model:
    """Most models define `Settings`, `fit` and `product`, and get the rest from those."""

    #: A frozen dataclass of `setting` fields.
    Settings: ClassVar[type] = NoSettings
    #: What the inner keys of `product` are: "item", "user", or a word of the model's own.
    inner_key: ClassVar[str] = "item"
    #: Whether `rank` gives a `source` column, as a model that is made of others does.
    names_sources: ClassVar[bool] = False
    #: Event settings that it needs, whatever the user's are.
    required_events: ClassVar[dict[str, Any]] = {}
    #: A reason compares each listed item with each of the user's own. Past this many pairs, it must be asked for.
    pairs_for_reasons: ClassVar[int] = 6_000_000
    #: The memory that a build needs for each event, however small its pieces, and the number of events from
    #: which its tables fill all of the database's buffers.
    bytes_per_event: ClassVar[int] = 20
    events_to_fill_buffers: ClassVar[int] = 500_000

    name: str
    settings: Any
    events: EventSettings
    #: `resolve(name, overrides={})` makes another model, which starts from this one's event settings.
    resolve: Callable[..., "Model"]
    #: What the lists will be like, for a model that tunes itself.
    n: int = 10
    repeats: bool = False
    hide: Hide = "target"
    #: The notes of this model's last build. Evaluation leaves them empty.
    previous: dict[str, Any] = field(default_factory=dict)

    def under(self, rules: Rules) -> Self:
        """The same model, knowing what its lists will be like."""
        return replace(self, repeats=rules.repeats, hide=rules.hide)

    def check(self) -> None:
        """Raise SqlrecError for settings that do not go together."""

    def fit(self, steps: Steps, data: Data) -> Fitted:
        return Fitted()

    def with_late_items(
        self, steps: Steps, fitted: Fitted, source: Source, items: Relation
    ) -> dict[str, Relation]:
        """Those of the fit's tables that change when `items` has gained some, which have no events yet."""
        return {}

    def product(self, steps: Steps, fitted: Fitted, batch: UserBatch) -> Product:
        """Scores as a product, with user keys on the left and item keys on the right."""
        raise NotImplementedError

    def rank(self, steps: Steps, fitted: Fitted, batch: UserBatch, top_k: TopK) -> Relation:
        """(user_key, item_key, rank, score), through `steps.top_k` or `steps.keep_best`.

        This also runs as one read-only SELECT, so it may not look at data, nor use more of it than `fitted`.
        """
        return steps.top_k("ranked", self.product(steps, fitted, batch), top_k)

    @property
    def source(self) -> str:
        """What the rows of `rank` are labelled as, in a template that calls them `ranked`."""
        return Sql("ranked.source") if self.names_sources else self.name

    def contributions(
        self, steps: Steps, fitted: Fitted, batch: UserBatch, pairs: Relation, top_k: TopK
    ) -> Relation:
        """(user_key, item_key, kind, because_key, label, contribution), for the (user_key, item_key) of `pairs`.

        A pair's contributions add up to its score under `top_k`, before any boost. `because_key` is an item's key
        where `kind` is "item" and a user's where it is "user". Any other cause is named by `label`.
        """
        product = self.product(steps, fitted, batch)
        return steps.view(
            "contributions", "lists/contributions", product=product, pairs=pairs, kind=self.inner_key
        )

    def leading_causes(
        self, steps: Steps, fitted: Fitted, batch: UserBatch, pairs: Relation, top_k: TopK
    ) -> Relation:
        """`contributions`, less any that cannot be the largest of its pair, if leaving those out saves work."""
        return self.contributions(steps, fitted, batch, pairs, top_k)

    def main_causes(self, steps: Steps, fitted: Fitted, batch: UserBatch, pairs: Relation) -> Relation | None:
        """The rows of sql/lists/main_causes.sql, by `steps.largest_causes`. None if it cannot find them."""
        if not self.terms_are_causes:
            return None
        product = self.product(steps, fitted, batch)
        left = replace(product.left, relation=steps.view("credits", "lists/credits", left=product.left))
        largest = steps.largest_causes("largest_causes", Credits(left, product.right), pairs)
        return steps.view("causes", "lists/credited", largest=largest, kinds=[self.inner_key])

    @property
    def reads_only_source(self) -> bool:
        """Whether it is known that the same `Source` and settings always give the same tables."""
        return False

    @property
    def terms_are_causes(self) -> bool:
        """Whether the contributions are just the terms of `product`."""
        return type(self).contributions is Model.contributions

    def similar_items(self, steps: Steps, fitted: Fitted, data: Data) -> Relation:
        """(item_key, similar_key, rank, score, together). `neighbors.with_together` adds the last."""
        settings = SimilaritySettings(k=FALLBACK_NEIGHBORS)
        return data.once("cosine_neighbors", lambda: item_neighbors(steps.within("cosine"), data, settings))

    @property
    def similar_source(self) -> str:
        """What the rows of `similar_items` are labelled as."""
        return "cosine" if type(self).similar_items is Model.similar_items else self.name

    def fallback(self, steps: Steps, fitted: Fitted, data: Data) -> Relation | None:
        """(item_key, users, popularity), for new visitors and short lists. None stands for `data.items`."""
        return wanted_now(steps, data)

    @property
    def predicts(self) -> bool:
        return type(self).predict is not Model.predict

    def predict(self, steps: Steps, fitted: Fitted, batch: UserBatch, pairs: Relation) -> Relation:
        """(user_key, item_key, prediction): ratings for those of `pairs` that the model has evidence about."""
        raise SqlrecError(f"{self.name} does not predict ratings. Use item-knn, user-knn or svd.")

    def describe(self, fitted: Fitted | None = None) -> dict[str, Any]:
        """The model's own settings, and the event settings that are not at their defaults.

        Given its fit, a model that tunes itself adds what it chose.
        """
        return asdict(self.settings) | changed(
            asdict(self.events), asdict(EventSettings()) | self.required_events
        )


def changed(values: dict[str, Any], usual: dict[str, Any]) -> dict[str, Any]:
    """`values`, less those that are as `usual` has them."""
    return {name: value for name, value in values.items() if name not in usual or value != usual[name]}
