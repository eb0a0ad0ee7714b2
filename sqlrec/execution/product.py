"""The top-k product, which does all the heavy work. This is what it is given; the plans are beside it."""

from dataclasses import dataclass, replace
from typing import Literal

from sqlrec.dialects import Sql
from sqlrec.relations import Relation


def _mark_as_sql(instance: object, *fields: str) -> None:
    # Column names come from sqlrec's own code, never from users.
    for field in fields:
        if (name := getattr(instance, field)) is not None:
            object.__setattr__(instance, field, Sql(name))


@dataclass(frozen=True)
class SparseMatrix:
    """A sparse matrix: a relation and the names of its columns. Keys are small whole numbers from 0."""

    relation: Relation
    key: str
    inner_key: str
    #: None when every entry is 1. Never null.
    weight: str | None = None

    def __post_init__(self) -> None:
        _mark_as_sql(self, "key", "inner_key", "weight")

    def transposed(self) -> "SparseMatrix":
        return replace(self, key=self.inner_key, inner_key=self.key)


@dataclass(frozen=True)
class Product:
    """For each left key and right key, reduce left weight * right weight over the inner keys that they share.

    Only positive totals are candidates.
    """

    left: SparseMatrix
    right: SparseMatrix
    reduce: Literal["sum", "max"] = "sum"
    #: A pair needs this many shared inner keys.
    min_count: int = 1
    #: The result of `Steps.scale`, where terms may be far from 1.
    scale: Relation | None = None
    #: Both sides are full matrices, as factors are, so a matrix library multiplies them faster.
    #: Round their weights to multiples of 2^-18, and every plan still gives the same totals.
    dense: bool = False


@dataclass(frozen=True)
class TopK:
    """Which candidates to keep. The result has the columns `row`, `col`, rank and score.

    Scores are rounded to 26 binary digits, and the smaller `col` wins a tie.
    """

    #: How many to keep for each row, or None for all. In a SQL function it is an expression.
    k: int | Sql | None
    row: str = "user_key"
    col: str = "item_key"
    #: Relations of distinct (`row`, `col`) pairs: those to leave out, and the only ones to consider.
    excluded: Relation | None = None
    only: Relation | None = None
    not_self: bool = False
    #: (item_key, boost, category): the columns that may be kept. A category is a whole number, or null.
    allowed: Relation | None = None
    boosted: bool = False
    per_category: int | None = None
    #: (node_key, as_row, as_col). Rank by total / (as_row of the row + as_col of the column).
    #: The score is then the total itself.
    divisors: Relation | None = None

    def __post_init__(self) -> None:
        _mark_as_sql(self, "row", "col")

    @property
    def number(self) -> int | None:
        """`k`, where it is known before the steps run."""
        return None if isinstance(self.k, Sql) else self.k


@dataclass(frozen=True)
class RightSide:
    """One of the right sides of `Steps.totals`: (inner_key, item_key, and weights that no other side names)."""

    relation: Relation
    #: For each total, the columns of the left weight and of the right weight.
    weights: dict[Sql, tuple[Sql, Sql]]


#: The kind_key of an entry whose terms are shared out among several causes.
SHARED = -1


@dataclass(frozen=True)
class Credits:
    """The two sides of a product, and which cause each of its terms is credited to.

    The left relation also has kind_key and cause_key, which name the cause of an entry's terms and break ties.
    A term of the kind `SHARED` goes to the causes of kind 0, in proportion to the user's `own` weight for each,
    times the weight that the entry's cause_key has `offered` for it.
    """

    left: SparseMatrix
    right: SparseMatrix
    own: SparseMatrix | None = None
    offered: SparseMatrix | None = None
    #: What rounds the terms, as in sql/macros/exact.sql. With one term to a cause, nothing needs to.
    grid: float = 0.0
