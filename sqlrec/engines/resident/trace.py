"""Steps as a graph: each one's SELECT for the engine and for SQLite, and all that it depends on."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import Any, Self

from sqlrec.dialects import SQLITE, Dialect, Sql
from sqlrec.execution.inline import Inline, Query
from sqlrec.execution.product import Product, TopK
from sqlrec.execution.steps import slug
from sqlrec.templates import render

_STEP = re.compile(r"\bstep_[0-9a-f]{16}_\w+")
_PLACEHOLDER = re.compile(r":(sqlrec_\w+)")
_SLASH = re.compile(r"""'[^']*'|"[^"]*"|--.*|(/)""")


def placeholder(name: str) -> Sql:
    return Sql(f":{name}")


@dataclass(frozen=True)
class Step:
    """Its name is a hash of its SELECT, so questions that have a step in common share its rows."""

    name: Sql
    #: In the engine's dialect, and in SQLite's. One with SQL of the user's has only the first: SQLite would misread it.
    select: Sql
    local: Sql | None
    is_view: bool
    #: The steps that its SELECT names.
    reads: tuple["Step", ...]
    #: The names of all the steps that it depends on, its own too, and of their placeholders.
    lineage: frozenset[str]
    placeholders: frozenset[str]
    template: str = ""
    #: For a top-k product, and for the part of a right side that some pairs need.
    product: Product | None = None
    top_k: TopK | None = None
    pairs: Sql | None = None

    @property
    def is_fixed(self) -> bool:
        """Whether it is the same for every asker."""
        return not self.placeholders


class Trace(Inline):
    def __init__(self, dialect: Dialect, tables: Iterable[Sql], own_sql: Iterable[str | None]) -> None:
        """`tables` are the engine's relations that steps may name, and `own_sql` is what the user has written."""
        super().__init__(dialect)
        self.steps: dict[str, Step] = {}
        self._own_sql = [text for text in own_sql if text]
        #: The names of the steps that hold each of those.
        self.holding: dict[str, set[Sql]] = {text: set() for text in self._own_sql}
        self._before_stock: Sql | None = None
        self._tables = re.compile("|".join(map(re.escape, tables)))

    def __deepcopy__(self, _: object) -> Self:
        """An answer runs only the steps that it reads, so questions need no trace of their own."""
        return self

    def stored(self, relation: Sql) -> Step:
        """The step for one of the engine's relations, or the step of that name."""
        if relation in self.steps:
            return self.steps[relation]
        name = _name("stored", relation)
        return self.steps.setdefault(
            name, Step(name, relation, None, True, (), frozenset([name]), frozenset())
        )

    def table(self, name: str, template: str, /, **params: Any) -> Sql:
        return self._traced(name, template, params, is_view=False)

    def view(self, name: str, template: str, /, **params: Any) -> Sql:
        return self._traced(name, template, params, is_view=True)

    def select(self, template: str, /, **params: Any) -> Query:
        """The name of the step that gives the answer."""
        return Query(self.table("answer", template, **params))

    def parameters(self, name: str, values: Mapping[str, str]) -> Sql:
        return self.table(name, "operators/parameters", values=values)

    def add_table(self, name: str, select: Sql) -> Sql:
        return self._add(name, select, None, is_view=False)

    def add_view(self, name: str, select: Sql) -> Sql:
        return self._add(name, select, None, is_view=True)

    def top_k(self, name: str, product: Product, top_k: TopK, title: str = "") -> Sql:
        best = super().top_k(name, product, top_k, title)
        shared = (product.right.relation, product.scale, top_k.divisors)
        if all(self.stored(relation).is_fixed for relation in shared if relation):
            self.steps[best] = replace(self.steps[best], product=product, top_k=top_k)
        return best

    def _replanned(self, template: str, params: dict[str, Any]) -> dict[str, Any]:
        """Other inputs that give the same answer, for templates that are written for many users at once."""
        if template == "lists/contributions" and self.stored(params["product"].right.relation).is_fixed:
            # The right side is too large to copy into SQLite, and the few entries that matter are in its arrays.
            product, pairs = params["product"], params["pairs"]
            part = self.view(
                "narrowed", "resident/narrowed", left=product.left, right=product.right, pairs=pairs
            )
            self.steps[part] = replace(self.steps[part], product=product, pairs=pairs)
            return {"product": replace(product, right=replace(product.right, relation=part))}
        # Titles need not be copied again after each change of stock.
        if template == "journal/catalog":
            self._before_stock = params["catalog"]
        if template == "serve/titles" and self.stored(params["catalog"]).template == "journal/catalog":
            return {"catalog": self._before_stock}
        # For one user, the kernel goes through the whole catalogue sooner than SQL finds its leaders.
        if template == "popularity/depths":
            return {"top_k": TopK(None)}
        if template == "popularity/leaders":
            anyone = self.view("anyone", "resident/anyone")
            return {"top_k": TopK(None), "depths": self.view("depths", "popularity/depths", users=anyone)}
        # A filter that reads nothing of the asker's is then tested once, and not once for each.
        if template == "placements/passing" and not (params["users"] or params["viewed"]):
            return {"owners": self.view("anyone", "resident/anyone"), "key": Sql("user_key")}
        return {}

    def _traced(self, name: str, template: str, params: dict[str, Any], is_view: bool) -> Sql:
        params, local = params | self._replanned(template, params), None
        is_theirs = any(value in self._own_sql for value in params.values() if isinstance(value, Sql))
        if not is_theirs and files("sqlrec.sql").joinpath(f"{template}.sql").is_file():
            # SQLite types each value and not each column, so it would divide some doubles as whole numbers.
            local = _SLASH.sub(
                lambda found: "* 1.0 /" if found[1] else found[0], render(SQLITE, template, **params)
            )
        return self._add(name, self.render(template, **params), local, is_view, template)

    def _add(self, name: str, select: str, local: str | None, is_view: bool, template: str = "") -> Sql:
        def with_steps(text: str) -> Sql:
            return Sql(self._tables.sub(lambda found: self.stored(Sql(found[0])).name, text))

        holds = [text for text in self._own_sql if text in select]
        select = with_steps(select)
        own = _name(name, select)
        for text in holds:
            self.holding[text].add(own)
        if own not in self.steps:
            reads = tuple(self.steps[each] for each in dict.fromkeys(_STEP.findall(select)))
            lineage = frozenset([own]).union(*(step.lineage for step in reads))
            asked = frozenset(_PLACEHOLDER.findall(select)).union(*(step.placeholders for step in reads))
            self.steps[own] = Step(
                own, select, with_steps(local) if local else None, is_view, reads, lineage, asked, template
            )
        return own

    def for_engine(self, step: Step, template: str, /, **params: Any) -> Sql:
        """One SELECT, as `Inline` writes it: `template` over the `relation` of the step."""
        inline, done = Inline(self.dialect), dict[str, Sql]()

        def relation(step: Step) -> Sql:
            if step.name not in done:
                reads = [name for read in step.reads for name in relation(read).reads]
                select = Sql.reading(_STEP.sub(lambda found: done[found[0]], step.select), reads)
                add = inline.add_view if step.is_view else inline.add_table
                done[step.name] = (
                    select
                    if step.name == _name("stored", select)
                    else add(step.name.split("_", 2)[2], select)
                )
            return done[step.name]

        return inline.select(template, relation=relation(step), **params)

    def bound(self, select: Sql, values: Mapping[str, Any] | None) -> Sql:
        """`select` with these values for its placeholders, or else with nulls."""
        if values is None:
            return Sql(_PLACEHOLDER.sub("null", select))
        names = list(dict.fromkeys(_PLACEHOLDER.findall(select)))
        query = Query(
            _PLACEHOLDER.sub(lambda found: self.dialect.placeholder(names.index(found[1]) + 1), select)
        )
        query.values = [values[name] for name in names]
        return query


def _name(word: str, select: str) -> Sql:
    return Sql(f"step_{hashlib.sha256(select.encode()).hexdigest()[:16]}_{slug(word)}")
