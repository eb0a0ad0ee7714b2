"""User-based neighbours: score an item by the similarity of the users who have it.

Resnick et al. (1994) for ratings; Aiolli (2013) for lists. Inside this model a neighbour goes by a
peer key, which numbers the users in the order that ties between them are broken.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal

from sqlrec.dialects import Sql
from sqlrec.errors import SqlrecError
from sqlrec.execution.product import Product, SparseMatrix, TopK
from sqlrec.execution.steps import Steps
from sqlrec.models.shared.baseline import current, known_ratings
from sqlrec.models.shared.knn import Knn
from sqlrec.models.shared.knn_settings import SOCIAL, UNMEASURED, KnnSettings, Recipe
from sqlrec.models.shared.means import every_pair
from sqlrec.models.user_knn.communities import local_communities, louvain
from sqlrec.pipeline.interactions import Data, UserBatch
from sqlrec.pipeline.model import Fitted
from sqlrec.pipeline.neighbors import Comparison, SimilaritySettings, among, with_together
from sqlrec.relations import Relation
from sqlrec.settings import setting

CommunityGraph = Literal["projected", "follows"]
COMMUNITY_GRAPH = "The graph that communities are found in: similar users, or follows."


@dataclass(frozen=True)
class UserKnnSettings(KnnSettings):
    links: Literal["directed", "mutual", "undirected"] = setting(
        "directed",
        "Which follows count: the user's own, those that are returned, or those in either direction.",
    )
    hops: int = setting(1, "With 2, the people whom they follow count too.", low=1, high=2)
    community_graph: CommunityGraph = setting("projected", COMMUNITY_GRAPH)
    graph_k: int = setting(
        20, "The projected graph joins each user to this many, by cosine.", low=1, high=1000
    )
    resolution: float = setting(
        1.0, "Louvain's resolution. A higher one gives smaller communities.", low=0.001
    )
    seed: int = setting(0, "Seeds Louvain.", low=0)
    local_size: int = setting(50, "The most members that a local community can have.", low=1, high=1000)


class UserKnn(Knn):
    Settings: ClassVar[type] = UserKnnSettings
    settings: UserKnnSettings
    by = "user"
    inner_key = "user"

    @property
    def _by_popularity(self) -> bool:
        """Whether a community's members all get its best-sellers, so that no pair of users is needed."""
        recipe = self.for_lists
        choices = (recipe.neighborhood, recipe.measure.similarity, recipe.aggregation, recipe.measure.k)
        return choices == ("community", "equal", "sum", None)

    def fit(self, steps: Steps, data: Data) -> Fitted:
        self._check(data)
        data, recipe, values = self.by_users(steps, data), self.for_lists, self.value_column(data)
        users, interactions = data.everyone.users, data.opinions
        peers = steps.table("peers", "models/user_knn/peers", users=users, interactions=interactions)
        profiles = steps.table("profiles", "models/user_knn/profiles", interactions=interactions, peers=peers)
        population = steps.table(
            "item_count", "interactions/population", interactions=profiles, key=Sql("item_key"), users=None
        )
        tables = {"users": users, "peers": peers, "profiles": profiles, "population": population}
        if recipe.needs_ratings or values == "rating":
            tables["ratings"] = known_ratings(steps, profiles, values, peer_key=True)
        # Where ratings are not read, a dislike would make a user similar to the item's fans.
        reads_ratings = recipe.needs_ratings or self.events.weighting == "rating"
        notes = {"values": values, "compares_likes": not reads_ratings}
        fitted = Fitted(self.with_baselines(steps, tables, recipe), notes)
        if recipe.neighborhood in ("community", "local-community"):
            fitted = self._with_communities(steps, fitted, data)
        if self._by_popularity:
            popular_items = steps.table(
                "popular_items",
                "models/user_knn/community_popularity",
                likes=_likes(steps, fitted),
                peers=fitted["peers"],
            )
            return replace(fitted, tables=fitted.tables | {"popular_items": popular_items})
        if recipe.neighborhood == "community" and not recipe.measure.k:
            return fitted
        neighbors, counted = self._neighborhood(steps, fitted, data.everyone, recipe)
        # The stored lists come from the same neighbours.
        data.everyone.cache[profiles] = neighbors
        if not counted or reads_ratings:
            # `together` counts likes, as do the sizes that it is set against.
            own = SparseMatrix(data.everyone.history, "user_key", "item_key")
            others = SparseMatrix(_likes(steps, fitted), "peer_key", "item_key")
            neighbors = with_together(steps, neighbors, own, others, few=recipe.neighborhood in SOCIAL)
        similar = steps.view(
            "similar_users", "models/user_knn/as_users", neighbors=neighbors, peers=peers, ranked=True
        )
        own_tables = {"similar_users": similar, "scale": steps.scale("scale", neighbors, "score")}
        return replace(fitted, tables=fitted.tables | own_tables)

    def _check(self, data: Data) -> None:
        if not data.encoding.shape.user:
            raise SqlrecError(
                f"{self.name} compares users, and the events have none. Name them with --user-column."
            )
        neighborhood = self.for_lists.neighborhood
        on_follows = neighborhood == "follows" or (
            neighborhood in SOCIAL and self.settings.community_graph == "follows"
        )
        if on_follows and not data.everyone.follows:
            raise SqlrecError(
                f"{self.name} needs to know who follows whom. Run `sqlrec load FILE --as follows`, "
                "or name a table of yours with --follows-source."
            )

    def _with_communities(self, steps: Steps, fitted: Fitted, data: Data) -> Fitted:
        settings, peers = self.settings, fitted["peers"]
        if settings.community_graph == "follows":
            links = self._friends(steps, fitted, data.everyone, hops=1, weighted=True)
        else:
            own, others = (
                SparseMatrix(_likes(steps, fitted), key, "item_key") for key in ("user_key", "peer_key")
            )
            measure = SimilaritySettings(k=settings.graph_k)
            links = Comparison(steps, own, others, fitted["population"], measure, peers).nearest()
        edges = steps.table("edges", "models/user_knn/edges", neighbors=links, peers=peers)
        if self.for_lists.neighborhood == "local-community":
            members = local_communities(steps, edges, peers, settings.local_size)
            return replace(fitted, tables=fitted.tables | {"members": members})
        found, notes = louvain(steps, edges, peers, settings.resolution, settings.seed)
        return Fitted(fitted.tables | {"peers": found, "communities": found}, fitted.notes | notes)

    def _friends(self, steps: Steps, fitted: Fitted, batch: UserBatch, hops: int, weighted: bool) -> Relation:
        if not batch.follows:
            return steps.view("nobody", "models/user_knn/nobody", users=batch.users)
        return steps.table(
            "friends",
            "models/user_knn/friends",
            askers=batch.users,
            links=steps.view(
                "links", "models/user_knn/links", follows=batch.follows, links=self.settings.links
            ),
            users=fitted["users"],
            peers=fitted["peers"],
            hops=hops,
            weighted=weighted,
        )

    def _comparison(self, steps: Steps, fitted: Fitted, batch: UserBatch, recipe: Recipe) -> Comparison:
        if recipe.needs_ratings:
            own = self.rating_matrix(
                steps, fitted, recipe, self.own_ratings(steps, fitted, batch), "user_key", "item_key"
            )
            others = self.rating_matrix(steps, fitted, recipe, fitted["ratings"], "peer_key", "item_key")
        else:
            events = batch.encoding.settings
            # As with items, the weights of types say what to recommend, and not who is similar.
            by_type_alone = events.weighting == "presence" and not events.half_life_days
            weight = "weight" if batch.encoding.weighted and not by_type_alone else None
            mine, theirs = _compared(steps, fitted, batch)
            own = SparseMatrix(mine, "user_key", "item_key", weight)
            others = SparseMatrix(theirs, "peer_key", "item_key", weight)
        within = recipe.neighborhood == "community"
        return Comparison(steps, own, others, fitted["population"], recipe.measure, fitted["peers"], within)

    def _neighborhood(
        self, steps: Steps, fitted: Fitted, batch: UserBatch, recipe: Recipe
    ) -> tuple[Relation, bool]:
        """(user_key, similar_key, rank, score) by peer key, and whether it has `together` too."""
        similarity, people = recipe.measure.similarity, None
        if recipe.neighborhood == "follows":
            people = self._friends(steps, fitted, batch, self.settings.hops, weighted=similarity == "link")
        elif recipe.neighborhood == "local-community":
            people = among(steps, fitted["members"], "user_key", batch.users)
        elif similarity == "equal":
            people = steps.view(
                "members", "models/user_knn/members", askers=batch.users, peers=fitted["peers"]
            )
        top_k = TopK(recipe.measure.k, "user_key", "similar_key")
        if people and similarity in UNMEASURED:
            return steps.keep_best("neighbors", people, top_k), False
        comparison = self._comparison(steps, fitted, batch, recipe)
        measured = comparison.nearest(people)
        if not people:
            return measured, comparison.counted
        unmeasured = steps.view(
            "newcomers", "models/user_knn/newcomers", neighbors=people, own=current(steps, batch)
        )
        parts = {"measured": measured, "unmeasured": steps.keep_best("newcomers", unmeasured, top_k)}
        both = steps.table("neighbors", "models/user_knn/with_newcomers", counted=comparison.counted, **parts)
        return both, comparison.counted

    def _for_lists(self, steps: Steps, fitted: Fitted, batch: UserBatch) -> Relation:
        if self.for_lists.neighborhood == "known":
            return every_pair(self._comparison(steps, fitted, batch, self.for_lists))
        return (
            batch.cache.get(fitted["profiles"]) or self._neighborhood(steps, fitted, batch, self.for_lists)[0]
        )

    def product(self, steps: Steps, fitted: Fitted, batch: UserBatch) -> Product:
        self.require_product()
        if self._by_popularity:
            own = SparseMatrix(
                among(steps, fitted["peers"], "user_key", batch.users), "user_key", "community"
            )
            return Product(own, SparseMatrix(fitted["popular_items"], "item_key", "community", "weight"))
        neighbors = self._for_lists(steps, fitted, batch)
        users = steps.view(
            "neighbors", "models/user_knn/as_users", neighbors=neighbors, peers=fitted["peers"], ranked=False
        )
        return Product(
            SparseMatrix(users, "user_key", "similar_key", "score"),
            SparseMatrix(
                _likes(steps, fitted), "item_key", "user_key", "weight" if batch.encoding.weighted else None
            ),
            "max" if self.for_lists.aggregation == "max" else "sum",
            scale=fitted["scale"],
        )

    def rank(self, steps: Steps, fitted: Fitted, batch: UserBatch, top_k: TopK) -> Relation:
        if not self.for_lists.averages:
            return super().rank(steps, fitted, batch, top_k)
        return self.means(steps, fitted, batch, self.for_lists).rank(
            self._for_lists(steps, fitted, batch), top_k
        )

    def contributions(
        self, steps: Steps, fitted: Fitted, batch: UserBatch, pairs: Relation, top_k: TopK
    ) -> Relation:
        if self.for_lists.averages:
            means = self.means(steps, fitted, batch, self.for_lists)
            return means.contributions(self._for_lists(steps, fitted, batch), pairs, fitted["peers"])
        terms = super().contributions(steps, fitted, batch, pairs, top_k)
        return (
            steps.view("causes", "models/user_knn/community_causes", terms=terms)
            if self._by_popularity
            else terms
        )

    @property
    def terms_are_causes(self) -> bool:
        return not (self.for_lists.averages or self._by_popularity)

    def predict(self, steps: Steps, fitted: Fitted, batch: UserBatch, pairs: Relation) -> Relation:
        fitted, recipe = self.ready_to_predict(steps, fitted), self.for_ratings
        users, seen = (among(steps, relation, "user_key", pairs) for relation in (batch.users, batch.seen))
        batch = replace(batch, users=users, seen=seen)
        means = self.means(steps, fitted, batch, recipe)
        if recipe.neighborhood in SOCIAL:
            return means.predict(self._neighborhood(steps, fitted, batch, recipe)[0], pairs)
        return self.predicted(means, self._comparison(steps, fitted, batch, recipe), pairs)


def _compared(steps: Steps, fitted: Fitted, batch: UserBatch) -> tuple[Relation, Relation]:
    """What these users are compared on, and what their neighbours are."""
    if fitted.notes.get("compares_likes"):
        return batch.history, _likes(steps, fitted)
    return current(steps, batch), fitted["profiles"]


def _likes(steps: Steps, fitted: Fitted) -> Relation:
    return steps.view("likes", "models/user_knn/likes", profiles=fitted["profiles"])


MODEL = UserKnn
