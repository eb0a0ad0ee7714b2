"""One fold of the ranking task: who is judged, what their lists should hold, and how a model's lists do."""

from dataclasses import dataclass, replace

from sqlrec.config import EventSettings, Rules
from sqlrec.dialects import Sql
from sqlrec.execution.product import Product, SparseMatrix, TopK
from sqlrec.execution.steps import Steps
from sqlrec.pipeline import batches
from sqlrec.pipeline.interactions import Data, UserBatch, prepare
from sqlrec.pipeline.lists import eligibility, make_lists, with_fallback
from sqlrec.pipeline.model import Fitted, Model
from sqlrec.pipeline.notices import quiet
from sqlrec.pipeline.source import Source, measure
from sqlrec.pipeline.splits import EmptyFold, Fold
from sqlrec.relations import Relation, Statement

#: The head is this share of the items that have users, from the most used.
HEAD_SHARE = 0.2
#: Surprise compares every listed item with every item of the user's, so it is averaged over a sample.
SURPRISE_USERS = 200


@dataclass(frozen=True)
class HeldOut:
    """A fold's test events, netted like any others, under the keys of its training data."""

    #: (user_key, user_id, is_known) and (item_key, item_id, is_known), with ids as text.
    users: Relation
    items: Relation
    #: (user_key, item_key, rating, liked, is_target)
    pairs: Relation


def held_out(
    steps: Steps, data: Data, test: Relation, known_users: Relation | None = None, by_baskets: bool = False
) -> HeldOut:
    """`known_users` are those with a history, if they are not the users of `data`."""
    events = data.encoding.uncancelled(steps, test)
    events = steps.view("test_events", "evaluation/text_ids", events=events, by_baskets=by_baskets)
    _, shape = measure(steps, Source(events))
    users = _keys(steps, "user", events, known_users or data.everyone.users)
    items = _keys(steps, "item", events, data.items)
    # Age decides what models learn from, and has no bearing on what is a hit.
    settings = replace(data.encoding.settings, window_days=None, half_life_days=None)
    encoding = replace(data.encoding, items=items, settings=settings, shape=shape)
    pairs = encoding.pairs(steps, "test_pairs", encoding.interpreted(steps, events), users)
    return HeldOut(users, items, encoding.widened(steps, "held_out", pairs))


def _keys(steps: Steps, role: str, events: Relation, known: Relation) -> Relation:
    names = {"id": Sql(f"{role}_id"), "key": Sql(f"{role}_key")}
    return steps.table(f"test_{role}s", "evaluation/keys", events=events, known=known, **names)


class Training:
    """A fold's training data, prepared once for each set of event settings, as a build prepares it."""

    def __init__(self, steps: Steps, fold: Fold, rules: Rules) -> None:
        self.steps, self.fold, self.rules = steps, fold, rules
        self._prepared: dict[str, Data] = {}

    def under(self, settings: EventSettings) -> Data:
        if (key := repr(settings)) not in self._prepared:
            self._prepared[key] = prepare(self.steps, self.fold.train, settings, self.rules)
        return self._prepared[key]


class Trial:
    def __init__(self, steps: Steps, training: Training, events: EventSettings, n: int) -> None:
        """`events` decides what is a hit, for every model alike."""
        self.training, self.n = training, n
        self.data = data = training.under(events)
        self.fold, self.rules = training.fold, training.rules
        if self.fold.cart_size:
            test = self._divide(steps, held_out(steps, data, self.fold.test, by_baskets=True))
            # Whatever the rule on repeats, what is in a cart needs no recommending.
            self.rules = self.rules.with_repeats(False)
            #: All who may be asked about, judged or not: users, or else the fold's histories or carts.
            self.askers = self._askers(steps, data)
        else:
            self.askers = self._askers(steps, data)
            test = held_out(steps, data, self.fold.test, self.askers.users)
        self.test_users, self.test_items = test.users, test.items
        self.top_k = top_k = eligibility(steps, data.source, self.askers, self.rules, n)
        #: (user_key, item_key, reachable, is_touched)
        self.truth = steps.table(
            "truth",
            "evaluation/ranking/truth",
            pairs=test.pairs,
            items=test.items,
            seen=self.askers.seen,
            top_k=top_k,
        )
        #: (user_key, user_id, test_items, reachable_items, history)
        self.judged = steps.table(
            "judged", "evaluation/ranking/judged", truth=self.truth, users=test.users, seen=self.askers.seen
        )
        if not steps.count(self.judged):
            wanted = (
                "no basket with two items or more. Hold out more, or try another --split"
                if self.fold.cart_size
                else "no user with a test item that they liked and did not have. "
                "Hold out more, try another --split, or use --repeats"
            )
            raise EmptyFold(f"The split ({self.fold.description}) leaves {wanted}.")
        self.catalog = steps.table(
            "catalog",
            "evaluation/ranking/catalog",
            items=data.items,
            population=data.population,
            head_share=HEAD_SHARE,
        )
        self._sample = self.sample(steps, SURPRISE_USERS)
        self._sample_seen = self.of_users(steps, self.askers.seen, self._sample)

    def _divide(self, steps: Steps, test: HeldOut) -> HeldOut:
        """Move some items of each basket from the test to its cart."""
        self._baskets = test.users
        self._divided = steps.table(
            "divided", "evaluation/cart/divided", test=test, cart_size=self.fold.cart_size
        )
        return replace(test, pairs=steps.view("rest", "evaluation/cart/rest", divided=self._divided))

    def _askers(self, steps: Steps, data: Data) -> UserBatch:
        if self.fold.histories:
            return batches.histories(steps, data.encoding, data.everyone.users, self.fold.histories)
        if not self.fold.cart_size:
            return data.everyone
        carts = _keys(steps, "user", self._baskets, data.everyone.users)
        lines = steps.view(
            "lines", "evaluation/cart/lines", divided=self._divided, carts=carts, items=data.items
        )
        return batches.carts(steps, data.encoding, carts, lines)

    def sample(self, steps: Steps, size: int) -> Relation:
        return steps.table("sample", "evaluation/ranking/sample", judged=self.judged, size=size)

    def of_users(self, steps: Steps, relation: Relation, users: Relation) -> Relation:
        return steps.table("of_users", "lists/of_users", relation=relation, users=users)

    def lists(self, steps: Steps, model: Model, fitted: Fitted, data: Data) -> Relation:
        """(user_key, item_key, rank, is_fill) for the judged users, from a fit on `data`."""
        has_own_keys = data is not self.data
        askers = self._askers(steps, data) if has_own_keys else self.askers
        judged = _keys(steps, "user", self.judged, askers.users) if has_own_keys else self.judged
        batch = self._batch(steps, askers, judged)
        with quiet():
            # What a cache held would be freed with these lists.
            batch = with_fallback(steps, model, fitted, replace(data, cache={}), batch)
        top_k = eligibility(steps, data.source, batch, self.rules, self.n)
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

    def given(self, steps: Steps, lists: Relation) -> Relation:
        """The same for lists from elsewhere: (user_id, item_id, place), with ids as text."""
        keys = {"judged": self.judged, "items": self.data.items, "test_items": self.test_items}
        return steps.table("given", "evaluation/ranking/given", lists=lists, n=self.n, **keys)

    def batch(self, steps: Steps) -> UserBatch:
        """The judged users, as a model that was fitted on `self.data` takes them."""
        return self._batch(steps, self.askers, self.judged)

    def _batch(self, steps: Steps, everyone: UserBatch, judged: Relation) -> UserBatch:
        users = steps.table("batch", "evaluation/ranking/batch", judged=judged, users=everyone.users)
        seen = history = self.of_users(steps, everyone.seen, users)
        if everyone.history != everyone.seen:
            history = self.of_users(steps, everyone.history, users)
        return replace(everyone, users=users, seen=seen, history=history)

    def accuracy(self, steps: Steps, lists: Relation) -> Statement:
        """A SELECT of (user_id, history, and each accuracy metric)."""
        return steps.render(
            "evaluation/ranking/accuracy", lists=lists, truth=self.truth, judged=self.judged, n=self.n
        )

    def beyond_accuracy(self, steps: Steps, lists: Relation) -> dict[str, float | None]:
        return steps.rows(
            "evaluation/ranking/beyond_accuracy",
            lists=lists,
            judged=self.judged,
            catalog=self.catalog,
            surprise=self._surprise(steps, lists),
            n=self.n,
        ).first

    def _surprise(self, steps: Steps, lists: Relation) -> Relation:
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
