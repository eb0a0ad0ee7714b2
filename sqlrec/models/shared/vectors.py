"""Items compared by the cosine of their vectors: a column of the catalogue, or what `sqlrec embed` made."""

import logging
import re
from dataclasses import dataclass

from sqlrec.dialects import Sql
from sqlrec.errors import SqlrecError, unknown
from sqlrec.execution.product import TopK
from sqlrec.execution.steps import Steps
from sqlrec.models.shared.dense import dot_products
from sqlrec.pipeline.source import VECTORS_TABLE, Source
from sqlrec.relations import Relation

log = logging.getLogger("sqlrec")

_NUMBER_LIST = re.compile(r"(float|double|decimal\(.*\)|u?(tiny|small|big)?int(eger)?)\[\d*\]", re.IGNORECASE)
_NAME = re.compile("embed|vector", re.IGNORECASE)
# Under any other name, a shorter list is more likely to hold sizes or prices.
LEAST_DIMENSIONS = 16


@dataclass(frozen=True)
class Vectors:
    #: It has item_id, and `column`.
    relation: Relation
    column: str
    label: str


def find_vectors(steps: Steps, source: Source, named: str | None) -> Vectors | None:
    """The column that is `named`; or else a column that holds vectors; or else those of `sqlrec embed`."""
    types = dict(source.catalog_columns)
    if named and not source.catalog_column(named):
        raise unknown("item column", named, types)
    if not steps.can.vectors:
        return None
    for name in [source.catalog_column(named) or ""] if named else types:
        is_list = _NUMBER_LIST.fullmatch(types[name])
        if named and not is_list:
            raise SqlrecError(f'A vector is a list of numbers, but the column "{name}" holds {types[name]}.')
        if is_list and source.catalog:
            found = Vectors(source.catalog, name, name)
            is_named, (shortest, longest) = named or _NAME.search(name), _lengths(steps, found)
            if is_named and shortest != longest:
                raise SqlrecError(
                    f'The vectors in "{name}" have from {shortest} to {longest} numbers. Make them all with one '
                    "model, or compare items by their words with --set method=tfidf."
                )
            if longest and (is_named or shortest == longest >= LEAST_DIMENSIONS):
                return found
    return Vectors(source.vectors, "vector", VECTORS_TABLE) if source.vectors else None


def _lengths(steps: Steps, vectors: Vectors) -> tuple[int, ...]:
    return steps.rows("models/content/vector_lengths", vectors=vectors).values[0]


def directions(steps: Steps, vectors: Vectors, items: Relation) -> Relation:
    """(item_key, factor, weight): each vector with length 1, on the grid that `dot_products` needs."""
    unit = steps.view("unit_vectors", "models/content/directions", vectors=vectors, items=items)
    table = steps.table("directions", "models/shared/factors/on_grid", factors=unit, key=Sql("item_key"))
    if without := steps.rows("models/content/without_vector", items=items, directions=table).value:
        fix = " `sqlrec embed` makes them." if vectors.label == VECTORS_TABLE else ""
        log.warning(f"{without:,} item(s) of the catalogue have no vector, so no item is like them.{fix}")
    return table


def nearest_by_cosine(steps: Steps, items: Relation, candidates: Relation, k: int) -> Relation:
    """(item_key, similar_key, rank, score). Both are rows of `directions`."""
    top_k = TopK(k, "item_key", "similar_key", not_self=True)
    return steps.top_k("nearest", dot_products(items, candidates, "item_key"), top_k)
