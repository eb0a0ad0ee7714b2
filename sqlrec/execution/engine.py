"""What sqlrec needs from a database."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from sqlrec.dialects import Dialect
from sqlrec.execution.capabilities import Capabilities
from sqlrec.execution.functions import Function
from sqlrec.execution.planner import Planner
from sqlrec.execution.product import Product, TopK
from sqlrec.relations import Relation, Statement, Subquery
from sqlrec.rows import Rows
from sqlrec.templates import render

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray

STATE_TABLE = "sqlrec_state"
# The comment on every table and view that sqlrec makes. It changes no others.
OWNER_MARK = "Made by sqlrec"

#: Gives the relation for a published table's name.
Find = Callable[[str], Relation]
#: A SELECT of published tables. Each engine has it rendered with the names that it needs.
Definition = Callable[[Find], Statement]


class Engine(ABC):
    """One schema of published tables, and a scratch space for work in progress.

    Every method raises `EngineError` when the database refuses.
    """

    dialect: Dialect
    #: The database as messages may show it, with no password.
    label: str
    #: Whether it runs inside this process. A server has other writers, and readers to keep waiting.
    in_process: ClassVar[bool] = False
    can: ClassVar[Capabilities] = Capabilities()

    def render(self, template: str, /, **params: Any) -> Statement:
        return render(self.dialect, template, **params)

    def subquery(self, template: str, /, **params: Any) -> Relation:
        return Subquery(self.render(template, **params))

    def fetch(self, template: str, /, **params: Any) -> Rows:
        return self.rows(self.render(template, **params))

    def all_rows(self, relation: Relation) -> Statement:
        return self.render("store/all_rows", relation=relation)

    def count(self, relation: Relation) -> int:
        return int(self.fetch("store/count_rows", relation=relation).value)

    def file(self) -> Path | None:
        """The database's file, if it is one."""
        return None

    # Running

    def planner(self, sql_only: bool, sweep: bool = False) -> Planner:
        """`sweep` says that the same products will come again, with other settings."""
        return Planner()

    def run_whole(self, name: str, product: Product, top_k: TopK) -> Relation:
        """The top-k product as one statement."""
        return self.create_scratch(name, self.render("operators/top_k", product=product, top_k=top_k))

    def terms(self, product: Product) -> float:
        return float(self.fetch("operators/work", left=product.left, right=product.right).value)

    def threads(self) -> int:
        """How many a library call may use."""
        return 1

    def shares_for(self, size: Callable[[], float]) -> int:
        """In how many shares to do work that would take this many bytes at once."""
        return 1

    # Reading

    @abstractmethod
    def rows(self, select: str) -> Rows: ...

    def frame(self, select: str) -> "pd.DataFrame":
        return self.rows(select).frame()

    def arrays(self, select: str) -> dict[str, "NDArray[Any]"]:
        """The result as one array a column. No value may be null."""
        return {str(name): column.to_numpy() for name, column in self.frame(select).items()}

    def library_input(self, select: str) -> dict[str, "NDArray[Any]"]:
        """`arrays`, leaving room within the user's memory limit for the library call that reads them."""
        return self.arrays(select)

    @abstractmethod
    def columns(self, relation: Relation) -> dict[str, str]:
        """Each column's name and type, as the engine spells it."""

    @abstractmethod
    def source(self, name: str) -> Relation:
        """A table of the user's, from its name as they typed it."""

    def in_own_schema(self) -> AbstractContextManager[None]:
        """For the user's own queries: sqlrec's tables need no schema in front of their names."""
        return nullcontext()

    # Scratch space

    @abstractmethod
    def create_scratch(self, name: str, select: str) -> Relation: ...

    @abstractmethod
    def upload(self, name: str, arrays: Mapping[str, "NDArray[Any]"]) -> Relation:
        """A scratch table from the result of a library call."""

    @abstractmethod
    def drop_scratch(self, relation: Relation) -> None: ...

    @abstractmethod
    def scratch_space(self) -> AbstractContextManager[None]:
        """Hold the scratch space, which is empty before and after. Nested uses share the outermost."""

    # Published tables

    @abstractmethod
    def objects(self) -> dict[str, bool]:
        """The tables and views in the schema, by lower-case name, and whether sqlrec made each."""

    @abstractmethod
    def published(self, name: str) -> Relation:
        """How a statement names a published table.

        Inside a transaction, that may be a stand-in for what has been put there. So ask again after each change.
        """

    @abstractmethod
    def published_in_view(self, name: str) -> Relation:
        """How the definition of a published view names a published table. It is never a stand-in."""

    @abstractmethod
    def transaction(self) -> AbstractContextManager[None]:
        """Commit all that is published inside the block, or none of it."""

    def writing_keys(self) -> AbstractContextManager[None]:
        """For tables of keys and scores, which only some kinds of compression can shrink."""
        return nullcontext()

    @abstractmethod
    def put_table(self, name: str, select: str) -> None:
        """Make `name` hold the rows of `select`, which may read the table that it replaces."""

    def put_step(self, name: str, step: Relation) -> None:
        """Make `name` hold the rows of a finished step."""
        self.put_table(name, self.all_rows(step))

    @abstractmethod
    def put_view(self, name: str, definition: Definition) -> None: ...

    def put_result(self, name: str, definition: Definition) -> None:
        """Publish a documented result. As a view of several tables, it would be slow to look up, or show a mix."""
        self.put_table(name, definition(self.published))

    def move(self, name: str, to: str) -> bool:
        """Make `to` hold the rows of `name`. Returns whether `name` is gone. Here it stays, with its grants."""
        self.put_table(to, self.all_rows(self.published(name)))
        return False

    @abstractmethod
    def append(self, name: str, select: str) -> None: ...

    @abstractmethod
    def drop(self, name: str) -> None: ...

    # Functions

    def inside_functions(self) -> Self | None:
        """This engine, naming tables as the body of a function must. None if it keeps no functions."""
        return None

    def functions(self) -> dict[str, bool]:
        """The functions in the schema, by lower-case name, and whether sqlrec made each."""
        return {}

    def put_function(self, name: str, function: Function | None) -> None:
        """Make `name` be `function`, or with None drop it."""
        raise NotImplementedError

    @abstractmethod
    def close(self) -> None: ...
