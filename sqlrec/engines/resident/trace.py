"""Steps as a graph: each one's SELECT for the engine and for SQLite, and all that it depends on."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from importlib.resources import files
from typing import Any, Self

from sqlrec.dialects import SQLITE, Dialect, Sql
from sqlrec.execution.inline import Inline, Query
from sqlrec.execution.product import Product, TopK
from sqlrec.execution.steps import slug
from sqlrec.relations import Placeholder, Relation, Statement, Subquery, Table
from sqlrec.templates import render_renamed


def placeholder(name: str) -> Placeholder:
    return Placeholder(f":{name}")


@dataclass(frozen=True)
class Step:
    """Its name is a hash of its SELECT, so questions that have a step in common share its rows."""

    name: Table
    #: In the engine's dialect, and in SQLite's. One with SQL of the user's has only the first: SQLite would misread it.
    select: Statement
    local: Statement | None
    is_view: bool
    #: The steps that its SELECT names.
    reads: tuple["Step", ...]
    #: The names of all the steps that it depends on, its own too, and of their placeholders.
    lineage: frozenset[Relation]
    placeholders: frozenset[str]
    #: The engine's relation, for a step that only stands for one.
    stored: Relation | None = None
    #: What the SELECT was rendered from, unless it came finished.
    template: str = ""
    params: Mapping[str, Any] = field(default_factory=dict)
    #: For a top-k product, and for the part of a right side that some pairs need.
    product: Product | None = None
    top_k: TopK | None = None
    pairs: Relation | None = None
    #: For a placement's filter, some small steps. Questions that give them the same rows pass the same items.
    decided_by: tuple["Step", ...] = ()

    @property
    def is_fixed(self) -> bool:
        """Whether it is the same for every asker."""
        return not self.placeholders

    def deciders(self) -> list["Step"] | None:
        """The `decided_by` of the steps in its lineage. None if the question reaches it in another way too."""
        if self.is_fixed or self.decided_by:
            return list(self.decided_by)
        found = [read.deciders() for read in self.reads]
        if None in found or any(isinstance(read, Placeholder) for read in self.select.reads):
            return None
        return [step for some in found for step in some or ()]


class Trace(Inline):
    def __init__(self, dialect: Dialect, tables: Iterable[Relation], own_sql: Iterable[str | None]) -> None:
        """`tables` are the engine's relations that steps may name, and `own_sql` is what the user has written."""
        super().__init__(dialect)
        self.steps: dict[Relation, Step] = {}
        self._own_sql = [text for text in own_sql if text]
        #: The names of the steps that hold each of those.
        self.holding: dict[str, set[Relation]] = {text: set() for text in self._own_sql}
        self._before_stock: Relation | None = None
        self._tables = frozenset(tables)
        self._stored: dict[Relation, Step] = {}

    def __deepcopy__(self, _: object) -> Self:
        """An answer runs only the steps that it reads, so questions need no trace of their own."""
        return self

    def stored(self, relation: Relation) -> Step:
        """The step for one of the engine's relations, or the step of that name."""
        if step := self.steps.get(relation) or self._stored.get(relation):
            return step
        name, select = _name("stored", str(relation)), self.render("store/all_rows", relation=relation)
        step = Step(name, select, None, True, (), frozenset([name]), frozenset(), stored=relation)
        self._stored[relation] = self.steps[name] = step
        return step

    def table(self, name: str, template: str, /, **params: Any) -> Relation:
        return self._traced(name, template, params, is_view=False)

    def view(self, name: str, template: str, /, **params: Any) -> Relation:
        return self._traced(name, template, params, is_view=True)

    def select(self, template: str, /, **params: Any) -> Query:
        """The name of the step that gives the answer."""
        return Query(self.table("answer", template, **params))

    def parameters(self, name: str, values: Mapping[str, str]) -> Relation:
        return self.table(name, "operators/parameters", values=values)

    def add_table(self, name: str, select: Statement) -> Relation:
        step = self._step(name, select, is_view=False)
        return self.steps.setdefault(step.name, step).name

    def top_k(self, name: str, product: Product, top_k: TopK, title: str = "") -> Relation:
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
        # All the neighbours are scored once, for the kernel, and not a history's for each question.
        if template == "neighbors/scored" and self.stored(params["nearest"]).template == "neighbors/among":
            return {"nearest": self.steps[params["nearest"]].params["relation"]}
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

    def _traced(self, name: str, template: str, params: dict[str, Any], is_view: bool) -> Relation:
        params = params | self._replanned(template, params)
        select = render_renamed(self.dialect, template, params, self._step_name)
        step = self._step(name, select, is_view)
        if step.name not in self.steps:
            is_theirs = any(value in self._own_sql for value in params.values() if isinstance(value, Sql))
            is_portable = not is_theirs and files("sqlrec.sql").joinpath(f"{template}.sql").is_file()
            local = render_renamed(SQLITE, template, params, self._step_name) if is_portable else None
            deciding = self._deciding(**params) if template == "placements/passing" else ()
            self.steps[step.name] = replace(
                step, local=local, template=template, params=params, decided_by=deciding
            )
        return step.name

    def _deciding(
        self, user_columns: list[str], viewed_columns: list[str], arguments: Relation | None, **params: Any
    ) -> tuple[Step, ...]:
        """So that a filter is tested once for all vegans, and not once for each."""

        def traits(relation: Relation, key: str, columns: list[str]) -> Relation | None:
            given = {"relation": relation, "key": Sql(key), "columns": columns}
            return self.table("traits", "resident/traits", **given) if columns else None

        owner = self.table(
            "owner_traits",
            "resident/owner_traits",
            owners=params["owners"],
            users=traits(params["users"], "user_id", user_columns),
            items=traits(params["described"], "item_id", viewed_columns),
            user_columns=user_columns,
            viewed_columns=viewed_columns,
        )
        return tuple(self.steps[name] for name in (owner, arguments) if name)

    def _step_name(self, given: Sql | Relation) -> Sql | Relation:
        return self.stored(given).name if isinstance(given, Relation) and given in self._tables else given

    def _step(self, name: str, select: Statement, is_view: bool) -> Step:
        own, named = _name(name, select), dict.fromkeys(select.reads)
        for text in self._own_sql:
            if text in select:
                self.holding[text].add(own)
        reads = tuple(self.steps[each] for each in named if isinstance(each, Table) and each in self.steps)
        lineage = frozenset[Relation]([own]).union(*(step.lineage for step in reads))
        asked = frozenset(each.removeprefix(":") for each in named if isinstance(each, Placeholder))
        return Step(
            own, select, None, is_view, reads, lineage, asked.union(*(step.placeholders for step in reads))
        )

    def for_engine(self, step: Step, template: str, /, *, is_bound: bool = False, **params: Any) -> Query:
        """One SELECT: `template` over the `relation` of the step. Its placeholders are null unless it `is_bound`."""
        numbers = {f":{name}": number for number, name in enumerate(sorted(step.placeholders), 1) if is_bound}
        selects, kept = dict[Table, Statement](), dict[Table, Statement]()

        def select(step: Step) -> Statement:
            if step.name in selects:
                return selects[step.name]
            if step.template:
                found = render_renamed(self.dialect, step.template, step.params, rename)
            else:
                # Finished SQL, such as a model's own, names its steps as they are.
                kept.update({read.name: select(read) for read in step.reads})
                found = step.select
            return selects.setdefault(step.name, found)

        def rename(given: Sql | Relation) -> Sql | Relation:
            if isinstance(given, Placeholder):
                return self.dialect.placeholder(numbers[given]) if given in numbers else Sql("null")
            if isinstance(given, Sql) or given not in step.lineage:
                return given
            if (read := self.steps[given]).stored:
                return read.stored
            if read.is_view:
                return Subquery(select(read))
            kept[read.name] = select(read)
            return read.name

        answer = self.render(template, relation=rename(step.name), **params)
        return Query.of(self.dialect, {name: selects[name] for name in selects if name in kept}, answer)


def bound(select: Statement, step: Step, values: Mapping[str, Any]) -> Query:
    """What `for_engine` gave for the step, with these values for its placeholders."""
    query = Query(select)
    query.values = [values[name] for name in sorted(step.placeholders)]
    return query


def _name(word: str, select: str) -> Table:
    return Table(f"step_{hashlib.sha256(select.encode()).hexdigest()[:16]}_{slug(word)}")
