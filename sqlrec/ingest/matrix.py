"""--layout matrix: one user or basket a row, and one item a column."""

from sqlrec.errors import SqlrecError
from sqlrec.ingest.baskets import NO, YES, moved, stretches
from sqlrec.ingest.delimited import Delimited
from sqlrec.ingest.headers import Roles, find_positions, plain
from sqlrec.ingest.options import ReadOptions
from sqlrec.ingest.table import Table, Workspace

# Larger numbers are counts, such as plays.
_HIGHEST_RATING = 10


def unpivot(workspace: Workspace, table: Table, options: ReadOptions) -> Table:
    """A table with a row for each cell that is not empty, 0 or false."""
    rows, names = workspace.whole(table), table.names
    # Past the first two columns, `book` or `date` is an item.
    named = [name if at < 2 or name in vars(options).values() else "" for at, name in enumerate(names)]
    found = find_positions(named, options, "events", table.label)

    def survey(positions: list[int]) -> dict[str, float]:
        return workspace.record("ingest/survey_cells", rows=rows, positions=positions, marks=NO + YES)

    if "time" in found and not survey(found["time"])["others"]:
        del found["time"]
    roles: Roles = {role: found[role] for role in ("user", "basket", "time") if role in found}
    kept = [position for positions in roles.values() for position in positions]
    first, rest = survey([0]), survey([at for at in range(1, len(names)) if at not in kept])
    is_index = plain(names[0]) in ("", "unnamed0", "index", "id", "tid")
    if not roles.keys() & {"user", "basket"} and 0 not in kept and options.user_column is None:
        if first["words"] or (is_index and rest["others"]):
            roles["user"] = [0]
        elif first["others"] and rest["others"]:
            raise SqlrecError(
                f'{table.label}: "{names[0]}" could be an item or the ids of the rows. Say which with '
                "--user-column 1, --basket-column 1, or --user-column none if each row is a basket with no id."
            )
        kept += [0] * bool(is_index or first["others"])
    items = [at for at, name in enumerate(names) if name and at not in kept]
    if not items:
        raise SqlrecError(f"{table.label} has no column that names an item. Leave out --layout matrix.")
    cells, own = survey(items), {"item": [0]} | ({} if "user" in roles else {"basket": [1]})
    if cells["others"]:
        own["rating" if "user" in roles and (cells["most"] or 0) <= _HIGHEST_RATING else "quantity"] = [2]
    if isinstance(table, Delimited):
        lines = [(last - table.skip, name) for last, name in stretches(workspace, table.file)]
    else:
        lines = [(0, workspace.record("ingest/digest", rows=rows)["name"])]
    relation = workspace.subquery(
        "ingest/read_matrix",
        rows=rows,
        items={at: names[at] for at in items},
        kept=kept,
        stretches=lines,
        no=NO,
    )
    return Table(
        label=table.label,
        names=[
            "each column",
            "each row" * ("basket" in own.keys() - roles),
            "each cell" * bool(cells["others"]),
            *(names[at] or "the first column" for at in kept),
        ],
        relation=relation,
        types={3 + place: table.types[at] for place, at in enumerate(kept) if at in table.types},
        guarded=table.guarded,
        separator=table.separator,
        roles=own | moved(roles, kept, 3),
        dropped=table.dropped,
        notes=table.notes,
    )
