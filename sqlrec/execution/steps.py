"""A computation is a series of small named SELECTs. Models describe one; each subclass does something with it."""

import copy
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from sqlrec.dialects import Dialect, Sql
from sqlrec.errors import SqlrecError
from sqlrec.execution.capabilities import Capabilities
from sqlrec.execution.product import Credits, Product, RightSide, SparseMatrix, TopK
from sqlrec.relations import Relation, Statement, Subquery, Table
from sqlrec.rows import Rows
from sqlrec.templates import render

if TYPE_CHECKING:
    from numpy.typing import NDArray

# Leaves room for an engine's prefix within PostgreSQL's 63 bytes.
LONGEST_NAME = 44
# What it takes to hold all the columns of a pair, and a pair beside one entry of its user.
BYTES_PER_PAIR = 2_000
BYTES_PER_TERM = 60

#: Cuts a relation down to one share of its rows.
Share = Callable[[Relation], Relation]


def slug(name: str) -> str:
    return re.sub(r"[^a-z0-9_]", "_", name.lower())


def needed_for(steps: Mapping[Table, Statement], selects: Iterable[Statement]) -> dict[Table, Statement]:
    """Those of `steps` that `selects` read, directly or not, in the order in which they run."""
    needed = {read for select in selects for read in select.reads}
    for step in reversed(list(steps)):
        if step in needed:
            needed.update(steps[step].reads)
    return {step: select for step, select in steps.items() if step in needed}


class Steps(ABC):
    #: Whether steps run as they are added, so that `rows`, `arrays` and `upload` work. Only a model that chooses
    #: its settings from the data needs to ask: for the rest, `peek` and `known_count` give None.
    has_data = False
    can = Capabilities()

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.path: tuple[str, ...] = ()
        self._taken: set[str] = set()

    def within(self, name: str) -> Self:
        """The same series, with `name` in front of the names of its steps."""
        inner = copy.copy(self)
        inner.path = (*self.path, name)
        return inner

    def render(self, template: str, /, **params: Any) -> Statement:
        return render(self.dialect, template, **params)

    def table(self, name: str, template: str, /, **params: Any) -> Relation:
        """A step whose rows are kept."""
        return self.add_table(name, self.render(template, **params))

    def view(self, name: str, template: str, /, **params: Any) -> Relation:
        """A step that is worked out wherever it is read. Give it an alias there."""
        return self.add_view(name, self.render(template, **params))

    def derived(
        self, name: str, template: str, tables: dict[str, Relation], /, key: str, **params: Any
    ) -> Relation:
        """A step that is quicker to work out from `tables` than to store. It owns the first one."""
        return self.table(name, template, **tables, key=Sql(key), **params)

    def distinct(
        self, name: str, template: str, keys: tuple[str, str], most: int | None, **params: Any
    ) -> Relation:
        """A step of distinct pairs of `keys`, from at `most` so many rows. A plan may turn its `distinct` off."""
        return self.table(name, template, distinct=True, **params)

    def parameters(self, name: str, values: Mapping[str, str]) -> Relation:
        """One row of a request's values, as text. They reach the database as data, never inside a statement."""
        import numpy as np

        return self.upload(name, {key: np.array([value], object) for key, value in values.items()})

    def columns(self, name: str, relation: Relation, /, **columns: str) -> Relation:
        """A view of some columns of `relation`, each given as new_name="old_name"."""
        pairs = [(Sql(new), Sql(old)) for new, old in columns.items()]
        return self.view(name, "operators/columns", relation=relation, columns=pairs)

    def share(self, key: str, part: int, parts: int, relation: Relation) -> Relation:
        """A view of the rows whose `key` is in one of so many `parts`."""
        if parts == 1:
            return relation
        return self.view("part", "operators/share", relation=relation, key=Sql(key), part=part, parts=parts)

    def top_k(self, name: str, product: Product, top_k: TopK, title: str = "") -> Relation:
        """`title` says what the step means, where its columns alone do not."""
        return self.table(name, "operators/top_k", product=product, top_k=top_k, title=Sql(title))

    def keep_best(self, name: str, candidates: Relation, top_k: TopK, keep: Sequence[str] = ()) -> Relation:
        """The second half of `top_k`, for scores from elsewhere. `keep` names more columns to carry along."""
        return self.table(
            name, "operators/top_k", candidates=candidates, top_k=top_k, keep=list(map(Sql, keep))
        )

    def added_up(self, name: str, parts: Sequence[SparseMatrix]) -> Relation:
        """A table of matrices that share no key, with one row for each pair. Their weights are on the grid."""
        return self.table(name, "operators/added_up", parts=parts)

    def totals(
        self, left: Relation, rights: Sequence[RightSide], pairs: Relation
    ) -> dict[str, "NDArray[Any]"]:
        """The totals of many products of `left`, which is (user_key, inner_key, and weights), as `arrays_by_pair`."""
        return self.arrays_by_pair(
            lambda share: self.render(
                "operators/totals", left=share(left), rights=rights, pairs=share(pairs)
            ),
            pairs,
            beside=left,
        )

    def finds_causes(self) -> bool:
        """Whether there is a plan for `largest_causes`."""
        return False

    def largest_causes(self, name: str, credits: Credits, pairs: Relation) -> Relation:
        """(user_key, item_key, kind_key, cause_key): what is credited with the most, for each of `pairs`."""
        raise NotImplementedError

    def scale(self, name: str, relation: Relation, weight: str, ranked: bool = False) -> Relation:
        """What `Product.scale` takes. Make it when fitting, so that one user and all users share it.

        If the weights are `ranked` by their size, only the rows of rank 1 are read.
        """
        return self.table(name, "operators/scale", relation=relation, weight=Sql(weight), ranked=ranked)

    @abstractmethod
    def add_table(self, name: str, select: Statement) -> Relation: ...

    def add_view(self, name: str, select: Statement) -> Relation:
        return Subquery(select)

    def unique_name(self, name: str) -> str:
        wanted = slug("__".join((*self.path, name)))[-LONGEST_NAME:].lstrip("_0123456789")
        unique, number = wanted, 1
        while unique in self._taken:
            number += 1
            unique = f"{wanted}_{number}"
        self._taken.add(unique)
        return unique

    @contextmanager
    def temporary(self) -> Iterator[None]:
        """Free the tables that are made in the block at its end."""
        yield

    def free(self, relation: Relation) -> None:  # noqa: B027
        """Free a table that no later step reads."""

    def holds(self, relation: Relation) -> bool:
        """Whether this is a table that has been made and not freed."""
        return False

    def rows(self, template: str, /, **params: Any) -> Rows:
        """A small result, in Python."""
        raise self._needs_data()

    def peek(self, template: str, /, **params: Any) -> Rows | None:
        """`rows`, for a warning or a shortcut that can be done without. None where there is no data yet."""
        return self.rows(template, **params) if self.has_data else None

    def known_value(self, relation: Relation) -> Any:
        """The one value in a relation. None where it has no row, or there is no data yet."""
        found = self.peek("store/all_rows", relation=relation)
        return found.value if found and found.values else None

    def known_count(self, relation: Relation) -> int | None:
        return self.count(relation) if self.has_data else None

    def terms(self, left: SparseMatrix, right: SparseMatrix) -> float | None:
        """How many terms their product has, if that is known."""
        found = self.peek("operators/work", left=left, right=right)
        return float(found.value) if found else None

    def arrays(self, template: str, /, **params: Any) -> dict[str, "NDArray[Any]"]:
        """A result with no nulls, as the input of a library call."""
        raise self._needs_data()

    def arrays_by_pair(
        self, select: Callable[[Share], Statement], pairs: Relation, beside: Relation | None = None
    ) -> dict[str, "NDArray[Any]"]:
        """A row for each of `pairs`, in the order of user_key and item_key, for a library to learn from.

        Under a memory limit, a share of the users goes at a time. `select` may join `beside` to each pair.
        """

        def size() -> float:
            terms = beside and self.terms(
                *(SparseMatrix(each, "user_key", "user_key") for each in (pairs, beside))
            )
            return BYTES_PER_TERM * (terms or 0) + BYTES_PER_PAIR * self.count(pairs)

        parts = self.shares_for(size)
        selects = [select(partial(self.share, "user_key", part, parts)) for part in range(parts)]
        with self.temporary():
            # Only DuckDB has a memory limit, and so more than one share.
            if parts > 1:
                tables = [
                    self.add_table("pairs", self.render("duckdb/singles", pairs=Subquery(each)))
                    for each in selects
                ]
                selects = [self.render("store/stacked", relations=tables)]
            found = self.arrays("operators/in_order", pairs=Subquery(selects[0]))
        # A learner needs no more digits, and they would take twice the memory.
        return {
            name: found.pop(name).astype("int32" if name.endswith("_key") else "float32", copy=False)
            for name in list(found)
        }

    def upload(self, name: str, arrays: Mapping[str, "NDArray[Any]"]) -> Relation:
        """The result of a library call, as a table."""
        raise self._needs_data()

    def threads(self) -> int:
        """How many a library call may use."""
        return 1

    def shares_for(self, size: Callable[[], float]) -> int:
        """In how many shares to do a step that would take this many bytes at once."""
        return 1

    def read(self, relation: Relation) -> Rows:
        return self.rows("store/all_rows", relation=relation)

    def count(self, relation: Relation) -> int:
        return int(self.rows("store/count_rows", relation=relation).values[0][0])

    def _needs_data(self) -> SqlrecError:
        return SqlrecError(
            f"{' / '.join(self.path) or 'This model'} needs a step in Python, so it cannot be written as "
            "SQL alone. Run it with `sqlrec build`."
        )
