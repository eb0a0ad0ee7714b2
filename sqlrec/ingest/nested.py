"""JSON, and the structs and lists of Parquet files and frames: each value inside gets a column, by its dotted path."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from sqlrec.dialects import Sql
from sqlrec.errors import EngineError, SqlrecError
from sqlrec.ingest.headers import CATALOGUES, chosen_columns
from sqlrec.ingest.options import ReadOptions
from sqlrec.ingest.table import Table, Workspace
from sqlrec.ingest.text import TextFile, literal_path
from sqlrec.relations import Relation

_NESTED = re.compile(r"STRUCT|MAP|JSON|.*\]$")


@dataclass(frozen=True)
class Leaf:
    name: str
    column: int
    #: A JSON pointer into the column, or into each element of the list `within`. None for the column itself.
    path: str | None = None
    within: str | None = None
    #: The type of a list that is kept whole.
    type: Sql | None = None
    #: For --select, what json_transform needs to make structs and lists of it.
    structure: str | None = None


@dataclass(kw_only=True)
class Nested(Table):
    workspace: Workspace
    source: Relation
    leaves: list[Leaf]

    def focus(self, roles: dict[str, list[int]]) -> None:
        """Where a role lies in a list, each element becomes a row."""
        used = [self.leaves[at] for positions in roles.values() for at in positions]
        lists = {(leaf.column, leaf.within): leaf for leaf in used if leaf.within is not None}
        if len(lists) > 1:
            names = " and ".join(f'"{leaf.name}"' for leaf in lists.values())
            raise SqlrecError(f"{self.label} has {names} in different lists. Pair them up with --select.")
        spread = next(iter(lists.values()), None)
        self.relation = self.workspace.subquery(
            "ingest/leaves", source=self.source, leaves=self.leaves, spread=spread
        )


def open_json(workspace: Workspace, file: TextFile, options: ReadOptions, kind: str) -> Table:
    path, is_array = literal_path(file.path), next(file.blocks()).lstrip().startswith("[")
    objects = workspace.subquery("ingest/read_json", path=path, is_array=is_array)
    try:
        return flatten(
            workspace, Table(label=file.label, names=[""], relation=objects, types={0: "JSON"}), options, kind
        )
    except EngineError as error:
        cause = re.sub(r' in file ".*?",?', "", str(error).splitlines()[0].partition(": ")[2])
        raise SqlrecError(
            f"{file.label}: {cause} Give one JSON object a line, or an array of them."
        ) from None


def flatten(workspace: Workspace, table: Table, options: ReadOptions, kind: str) -> Table:
    chosen, leaves = list(chosen_columns(options, kind).values()), []
    for at, name in enumerate(table.names):
        if not _NESTED.match(table.types[at]):
            leaves.append(Leaf(name, at))
            continue
        structure = workspace.record("ingest/structure", source=table.relation, column=at)["structure"]
        top, shape = Leaf(name, at, ""), json.loads(structure or "{}")
        if not name and not isinstance(shape, dict):
            raise SqlrecError(
                f"{table.label} holds more than objects. Give one JSON object a line, or an array of them."
            )
        inside = list(_leaves(top, shape))
        if kind in CATALOGUES or options.select:
            # A catalogue keeps its objects and lists as they are.
            whole = (
                [Leaf(name, at)]
                if name
                else [_whole(_child(top, key), shape[key], options) for key in shape if key]
            )
            inside = whole + [leaf for leaf in inside if leaf.name in chosen and "." in leaf.name]
        leaves += inside
    if all(leaf.path is None for leaf in leaves) and len(leaves) == len(table.names):
        return table
    types = {
        at: table.types[leaf.column] if leaf.path is None else leaf.type for at, leaf in enumerate(leaves)
    }
    nested = Nested(
        label=table.label,
        names=[leaf.name for leaf in leaves],
        relation=table.relation,
        types={at: each for at, each in types.items() if each},
        workspace=workspace,
        source=table.relation,
        leaves=leaves,
    )
    nested.focus({})
    return nested


def _leaves(at: Leaf, shape: Any) -> Iterator[Leaf]:
    """`shape` is what DuckDB's json_group_structure says of the values there."""
    if isinstance(shape, dict):
        for key in filter(None, shape):
            yield from _leaves(_child(at, key), shape[key])
    elif isinstance(shape, list) and at.within is None:
        yield from _leaves(replace(at, path="", within=at.path), shape[0])
    else:
        yield at


def _child(parent: Leaf, key: str) -> Leaf:
    step = key.replace("~", "~0").replace("/", "~1")
    return replace(parent, name=f"{parent.name}.{key}" if parent.name else key, path=f"{parent.path}/{step}")


def _whole(leaf: Leaf, shape: Any, options: ReadOptions) -> Leaf:
    if options.select and isinstance(shape, list | dict):
        return replace(leaf, type=Sql("STRUCT"), structure=json.dumps(shape))
    if not isinstance(shape, list):
        return leaf
    return replace(leaf, type=Sql("DOUBLE[]" if shape == ["DOUBLE"] else "VARCHAR[]"))
