"""One fold of the ranking task: who is judged, what their lists should hold, and how a model's lists do."""

from dataclasses import dataclass, replace

from sqlrec.config import EventSettings, Rules
from sqlrec.dialects import Sql
from sqlrec.execution.product import Product, SparseMatrix, TopK
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.interactions import Data, UserBatch, prepare
from sqlrec.pipeline.lists import eligibility, make_lists
from sqlrec.pipeline.model import Fitted, Model
from sqlrec.pipeline.source import Shape
from sqlrec.pipeline.splits import EmptyFold, Fold

#: The head is this share of the items that have users, from the most used.
HEAD_SHARE = 0.2
#: Surprise compares every listed item with every item of the user's, so it is averaged over a sample.
SURPRISE_USERS = 200


@dataclass(frozen=True)
class HeldOut:
    """A fold's test events, netted like any others, under the keys of its training data."""

    #: (user_key, user_id, is_known) and (item_key, item_id, is_known), with ids as text.
    users: Sql
    items: Sql
    #: (user_key, item_key, rating, liked)
    pairs: Sql


def held_out(steps: Steps, data: Data, test: Sql) -> HeldOut:
    events = steps.view("test_events", "evaluation/text_ids", events=data.encoding.in_effect(steps, test))
    _, *counts = steps.rows("interactions/shape", events=events).values[0]
    users, items = _keys(steps, "user", events, data.everyone.users), _keys(steps, "item", events, data.items)
    # Age decides what models learn from, and has no bearing on what is a hit.
    settings = replace(data.encoding.settings, window_days=None, half_life_days=None)
    encoding = replace(data.encoding, items=items, settings=settings, shape=Shape(*map(bool, counts)))
    return HeldOut(
        users, items, encoding.widened(steps, "held_out", encoding.pairs(steps, "test_pairs", events, users))
    )


def _keys(steps: Steps, role: str, events: Sql, known: Sql) -> Sql:
    names = {"id": Sql(f"{role}_id"), "key": Sql(f"{role}_key")}
    return steps.table(f"test_{role}s", "evaluation/keys", events=events, known=known, **names)


class Training:
    """A fold's training data, prepared once for each set of event settings, as a build prepares it."""

    def __init__(self, steps: Steps, fold: Fold, rules: Rules) -> None:
        self.steps, self.fold, self.rules = steps, fold, rules
        self._prepared: dict[str, Data] = {}

    def under(self, settings: EventSettings) -> Data:
        if (key := repr(settings)) not in self._prepared:
            self._prepared[key] = prepare(
                self.steps, self.fold.train, settings, tuple(self.rules.exclude_users)
            )
        return self._prepared[key]


class Trial:
    def __init__(self, steps: Steps, training: Training, events: EventSettings, n: int) -> None:
        """`events` decides what is a hit, for every model alike."""
        self.training, self.n = training, n
        self.data = data = training.under(events)
        test = held_out(steps, data, training.fold.test)
        self.test_items = test.items
        top_k = eligibility(steps, data.source, data.everyone, training.rules, n)
        #: (user_key, item_key, reachable)
        self.truth = steps.table(
            "truth", "evaluation/ranking/truth", pairs=test.pairs, items=test.items, top_k=top_k
        )
        #: (user_key, user_id, test_items, reachable_items, history)
        self.judged = steps.table(
            "judged", "evaluation/ranking/judged", truth=self.truth, users=test.users, seen=data.everyone.seen
        )
        if not steps.count(self.judged):
            raise EmptyFold(
                f"The split ({training.fold.description}) leaves no user with a test item that they "
                "liked and did not have. Hold out more, try another --split, or use --repeats."
            )
        self.catalog = steps.table(
            "catalog",
            "evaluation/ranking/catalog",
            items=data.items,
            population=data.population,
            head_share=HEAD_SHARE,
        )
        self._sample = self.sample(steps, SURPRISE_USERS)
        self._sample_seen = self.of_users(steps, data.everyone.seen, self._sample)

    def sample(self, steps: Steps, size: int) -> Sql:
        return steps.table("sample", "evaluation/ranking/sample", judged=self.judged, size=size)

    def of_users(self, steps: Steps, relation: Sql, users: Sql) -> Sql:
        return steps.table("of_users", "lists/of_users", relation=relation, users=users)

    def lists(self, steps: Steps, model: Model, fitted: Fitted, data: Data) -> Sql:
        """(user_key, item_key, rank, is_fill) for the judged users, from a fit on `data`."""
        has_own_keys = data is not self.data
        judged = _keys(steps, "user", self.judged, data.everyone.users) if has_own_keys else self.judged
        batch = self._batch(steps, data.everyone, judged)
        top_k = eligibility(steps, data.source, batch, self.training.rules, self.n)
        lists = steps.view(
            "served", "evaluation/ranking/served", lists=make_lists(steps, model, fitted, batch, top_k)
        )
        if not has_own_keys:
            return lists
        return steps.table(
            "rekeyed",
            "evaluation/ranking/rekeyed",
            lists=lists,
            own_users=judged,
            own_items=data.items,
            judged=self.judged,
            items=self.data.items,
        )

    def _batch(self, steps: Steps, everyone: UserBatch, judged: Sql) -> UserBatch:
        users = steps.table("batch", "evaluation/ranking/batch", judged=judged, users=everyone.users)
        return self.narrowed(steps, everyone, users)

    def narrowed(self, steps: Steps, everyone: UserBatch, users: Sql) -> UserBatch:
        seen = history = self.of_users(steps, everyone.seen, users)
        if everyone.history != everyone.seen:
            history = self.of_users(steps, everyone.history, users)
        return replace(everyone, users=users, seen=seen, history=history)

    def accuracy(self, steps: Steps, lists: Sql) -> Sql:
        """A SELECT of (user_id, history, and each accuracy metric)."""
        return steps.render(
            "evaluation/ranking/accuracy", lists=lists, truth=self.truth, judged=self.judged, n=self.n
        )

    def beyond_accuracy(self, steps: Steps, lists: Sql) -> dict[str, float | None]:
        return steps.rows(
            "evaluation/ranking/beyond_accuracy",
            lists=lists,
            judged=self.judged,
            catalog=self.catalog,
            surprise=self._surprise(steps, lists),
            n=self.n,
        ).records()[0]

    def _surprise(self, steps: Steps, lists: Sql) -> Sql:
        compared = steps.view(
            "compared",
            "evaluation/ranking/own_and_listed",
            lists=self.of_users(steps, lists, self._sample),
            seen=self._sample_seen,
        )
        pairs = steps.table("compared_pairs", "evaluation/ranking/pairs_of", compared=compared)

        def links(key: str) -> SparseMatrix:
            relation = steps.table(
                "links",
                "evaluation/ranking/links_of",
                interactions=self.data.interactions,
                pairs=pairs,
                key=Sql(key),
            )
            return SparseMatrix(relation, "item_key", "user_key")

        product = Product(links("item_key"), links("own_key"))
        shared = steps.top_k("shared", product, TopK(None, "item_key", "own_key", only=pairs))
        return steps.view(
            "surprise", "evaluation/ranking/surprise", compared=compared, shared=shared, items=self.data.items
        )
