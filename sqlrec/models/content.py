"""Items that are described like the user's own (Pazzani and Billsus 2007). An item needs no events."""

import logging
from dataclasses import dataclass
from typing import Any

from sqlrec.dialects import Sql
from sqlrec.errors import SqlrecError
from sqlrec.execution.product import Product, SparseMatrix, TopK
from sqlrec.execution.steps import Steps
from sqlrec.models.shared.dense import dot_products, head_of, pulled
from sqlrec.models.shared.properties import Property, PropertySettings, choose_properties
from sqlrec.models.shared.vectors import Vectors, directions, find_vectors, nearest_by_cosine
from sqlrec.pipeline.interactions import Data, UserBatch
from sqlrec.pipeline.model import Fitted, Model
from sqlrec.pipeline.neighbors import among, with_together
from sqlrec.pipeline.source import Source
from sqlrec.relations import Relation
from sqlrec.settings import setting

log = logging.getLogger("sqlrec")

# A term of this many items or fewer is cheap, whatever share of the catalogue they are.
ALWAYS_KEPT = 1_000
# Every pair of vectors has a cosine, so neighbours are sought among this many of the most used items.
NEIGHBOR_CANDIDATES = 50_000
SHORTLIST_PER_NEIGHBOR = 4


@dataclass(frozen=True)
class ContentSettings(PropertySettings):
    k: int = setting(50, "How many similar items to keep.", low=1, high=100_000)
    profile_terms: int = setting(1_000, "For tfidf: a profile keeps its heaviest terms, this many.", low=1)
    max_share: float = setting(
        0.5, "For tfidf: a term of over 1,000 items, and over this share of all, is dropped.", low=0, high=1
    )
    max_term_items: int = setting(10_000, "One term leads to at most this many items.", low=1)


class Content(Model):
    Settings = ContentSettings
    settings: ContentSettings

    def check(self) -> None:
        own = self.settings
        if own.numbers and own.method != "properties":
            raise SqlrecError(f"tf-idf has no use for numbers. Set method=properties for {self.name}.")
        if (own.vector or own.method == "vectors") and self._wants_words:
            raise SqlrecError(
                f"{self.name} compares either vectors or other columns. Leave out one's settings."
            )

    @property
    def _wants_words(self) -> bool:
        own = self.settings
        named = own.text or own.tags or own.paths or own.tag_table or own.weights
        return bool(named) or own.method in ("tfidf", "properties")

    def vectors(self, steps: Steps, source: Source) -> Vectors | None:
        return None if self._wants_words else find_vectors(steps, source, self.settings.vector)

    def can_describe(self, steps: Steps, source: Source) -> bool:
        """Whether there is anything to compare items by, on this engine."""
        has_words = steps.dialect.splits_text and choose_properties(source, self.settings)
        return bool(has_words or self.vectors(steps, source))

    def fit(self, steps: Steps, data: Data) -> Fitted:
        fitted = self.describe_items(steps, data.source, data.items)
        return Fitted(fitted.tables, fitted.notes | {"items": steps.known_count(data.items)})

    def with_late_items(
        self, steps: Steps, fitted: Fitted, source: Source, items: Relation
    ) -> dict[str, Relation]:
        if steps.count(items) == fitted.notes.get("items") or not self.can_describe(steps, source):
            return {}
        tables = self.describe_items(steps, source, items).tables
        # A change from words to vectors waits for a build.
        return tables if tables.keys() == fitted.tables.keys() else {}

    def describe_items(self, steps: Steps, source: Source, items: Relation) -> Fitted:
        """The whole fit, which reads no events."""
        if found := self.vectors(steps, source):
            log.info("%s reads the vectors in %s.", self.name, found.label)
            return Fitted({"directions": directions(steps, found, items)})
        if self.settings.vector or self.settings.method == "vectors":
            raise SqlrecError(
                f"{self.name} needs vectors, and a build in DuckDB. Load items with a column of them, "
                "or make them with `sqlrec embed`."
            )
        properties = self._properties(steps, source)
        notes = {"columns": [[each.name, each.kind] for each in properties]}
        mentions = None
        if written := [each for each in properties if each.kind != "numbers"]:
            cells = steps.table(
                "cells", "models/content/cells", properties=written, source=source, items=items
            )
            mentions = steps.view("mentions", "models/content/mentions", cells=cells)
        if self.settings.method == "properties":
            neighbors = self._alike(steps, source, items, properties, mentions)
            return Fitted({"neighbors": neighbors, "scale": steps.scale("scale", neighbors, "score")}, notes)
        vectors = steps.table(
            "vectors",
            "models/content/vectors",
            mentions=mentions,
            properties=properties,
            settings=self.settings,
            always_kept=ALWAYS_KEPT,
        )
        if steps.known_count(vectors) == 0:
            log.warning(
                "%s found no word or tag to tell items apart, so its lists are popular items.", self.name
            )
        return Fitted({"vectors": vectors}, notes)

    def _properties(self, steps: Steps, source: Source) -> list[Property]:
        if not steps.dialect.splits_text:
            raise SqlrecError(
                f"{self.name} splits text only on DuckDB, PostgreSQL and Spark. Choose another model here."
            )
        properties = choose_properties(source, self.settings)
        if not properties:
            raise SqlrecError(
                f"{self.name} needs text or tags about the items. Load them with `sqlrec load FILE --as items` "
                "or `--as tags`, name a table of yours with --items-source, or name a column with --set text=COLUMN."
            )
        named = [
            each.name if each.name == each.kind else f"{each.name} as {each.kind}" for each in properties
        ]
        log.info("%s reads %s.", self.name, ", ".join(named))
        return properties

    def _alike(
        self,
        steps: Steps,
        source: Source,
        items: Relation,
        properties: list[Property],
        mentions: Relation | None,
    ) -> Relation:
        """Shortlist each item's neighbours by the cosine of their sets, then score the shortlist exactly."""
        numbers = None
        if numeric := [each for each in properties if each.kind == "numbers"]:
            catalog = source.catalog
            numbers = steps.table(
                "numbers", "models/content/numbers", properties=numeric, catalog=catalog, items=items
            )
        known: dict[str, Any] = {"numbers": numbers, "properties": properties}
        members = steps.table("members", "models/content/members", mentions=mentions, **known)
        pairs = self._nearest(steps, members, members, SHORTLIST_PER_NEIGHBOR * self.settings.k)
        alike = steps.view("alike", "models/content/alike", pairs=pairs, members=members, **known)
        neighbors = steps.keep_best("neighbors", alike, TopK(self.settings.k, "item_key", "similar_key"))
        steps.free(pairs)
        return neighbors

    def _postings(self, steps: Steps, vectors: Relation, allowed: Relation | None = None) -> SparseMatrix:
        limit = self.settings.max_term_items
        postings = steps.table(
            "postings", "models/content/postings", vectors=vectors, limit=limit, allowed=allowed
        )
        return SparseMatrix(postings, "item_key", "term_key", "weight")

    def _nearest(self, steps: Steps, vectors: Relation, candidates: Relation, k: int) -> Relation:
        product = Product(
            SparseMatrix(vectors, "item_key", "term_key", "weight"),
            self._postings(steps, candidates),
        )
        top_k = TopK(k, "item_key", "similar_key", not_self=True)
        return steps.top_k("nearest", product, top_k, "Keep the items whose words and tags are most alike.")

    def _profiles(self, steps: Steps, fitted: Fitted, batch: UserBatch) -> Relation:
        terms = Product(batch.matrix(), SparseMatrix(fitted["vectors"], "term_key", "item_key", "weight"))
        top_k = TopK(self.settings.profile_terms, "user_key", "term_key")
        totals = steps.top_k(
            "term_totals", terms, top_k, "Add up the terms of each user's items, and keep the heaviest."
        )
        profiles = steps.table("profiles", "models/content/profiles", totals=totals)
        steps.free(totals)
        return profiles

    def _vector_profiles(self, steps: Steps, items: Relation, batch: UserBatch) -> Relation:
        return steps.view(
            "vector_profiles", "models/content/vector_profiles", history=batch.history, directions=items
        )

    def product(self, steps: Steps, fitted: Fitted, batch: UserBatch) -> Product:
        neighbors = SparseMatrix(fitted["neighbors"], "similar_key", "item_key", "score")
        return Product(batch.matrix(), neighbors, scale=fitted["scale"])

    def rank(self, steps: Steps, fitted: Fitted, batch: UserBatch, top_k: TopK) -> Relation:
        if self.settings.method == "properties":
            return super().rank(steps, fitted, batch, top_k)
        if items := fitted.tables.get("directions"):
            unrounded = self._vector_profiles(steps, items, batch)
            users = steps.table(
                "profiles", "models/shared/factors/on_grid", factors=unrounded, key=Sql("user_key")
            )
            ranked = steps.top_k("ranked", dot_products(users, items, "user_key"), top_k)
            steps.free(users)
            return ranked
        profiles = SparseMatrix(self._profiles(steps, fitted, batch), "user_key", "term_key", "weight")
        ranked = steps.top_k(
            "ranked", Product(profiles, self._postings(steps, fitted["vectors"], top_k.allowed)), top_k
        )
        steps.free(profiles.relation)
        return ranked

    def contributions(
        self, steps: Steps, fitted: Fitted, batch: UserBatch, pairs: Relation, top_k: TopK
    ) -> Relation:
        if self.settings.method == "properties":
            return super().contributions(steps, fitted, batch, pairs, top_k)
        if items := fitted.tables.get("directions"):
            pulls = steps.columns(
                "pulls", batch.history, user_key="user_key", item_key="item_key", amount="weight"
            )
            return steps.view(
                "contributions",
                "models/content/vector_contributions",
                pulled=pulled(steps, pairs, pulls, items),
                profiles=self._vector_profiles(steps, items, batch),
            )
        return steps.view(
            "contributions",
            "models/content/contributions",
            pairs=pairs,
            history=batch.history,
            vectors=fitted["vectors"],
            profiles=self._profiles(steps, fitted, batch),
            postings=self._postings(steps, fitted["vectors"], top_k.allowed).relation,
        )

    def neighbors(
        self, steps: Steps, fitted: Fitted, only: Relation | None = None, within: Relation | None = None
    ) -> Relation:
        """(item_key, similar_key, rank, score): for `only` these items, and from `within` those. Each has item_key."""

        def rows_of(relation: Relation, items: Relation | None) -> Relation:
            return among(steps, relation, "item_key", items) if items else relation

        if stored := fitted.tables.get("neighbors"):
            if within:
                stored = steps.view(
                    "within", "models/content/neighbors_within", neighbors=stored, items=within
                )
            return rows_of(stored, only)
        if items := fitted.tables.get("directions"):
            candidates = rows_of(items, within) if within else head_of(steps, items, NEIGHBOR_CANDIDATES)
            return nearest_by_cosine(steps, rows_of(items, only), candidates, self.settings.k)
        terms = fitted["vectors"]
        return self._nearest(steps, rows_of(terms, only), rows_of(terms, within), self.settings.k)

    def similar_items(self, steps: Steps, fitted: Fitted, data: Data) -> Relation:
        return with_together(steps, self.neighbors(steps, fitted), data.item_users)


MODEL = Content
