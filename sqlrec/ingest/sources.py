"""Tell what each source is, from its first bytes and not its name, and open it."""

import glob
import logging
import os
import re
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from sqlrec.dialects import Sql
from sqlrec.engines import is_postgres
from sqlrec.errors import EngineError, SqlrecError
from sqlrec.ingest import workbooks
from sqlrec.ingest.baskets import open_baskets
from sqlrec.ingest.delimited import open_delimited
from sqlrec.ingest.headers import listed
from sqlrec.ingest.matrix import unpivot
from sqlrec.ingest.nested import flatten, open_json
from sqlrec.ingest.options import ReadOptions
from sqlrec.ingest.report import LoadReport
from sqlrec.ingest.table import Table, Workspace
from sqlrec.ingest.text import TextFile, literal_path
from sqlrec.relations import Relation

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger("sqlrec")

_ID = re.compile(r"((^|[\W_])(?i:id|no)|Id|ID|No|(?i:sku|code))$")
_UNREAD = {
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf": "is compressed, and not with gzip. Unpack it first.",
    rb".{8}DUCK|SQLite format": "is a database. Export the table, or for DuckDB use --db and --source.",
}


@dataclass(frozen=True)
class File:
    path: Path
    label: str
    format: Literal["text", "parquet", "workbook"]

    @property
    def beginning(self) -> bytes:
        """What stays the same from one export to the next, and can be had without any option."""
        if self.format == "workbook":
            return "/".join(workbooks.sheet_names(self.path, self.label)).encode()
        return TextFile(self.path, self.label).first_line if self.format == "text" else b""


# Bytes. A larger gzipped file is read in place, to spare the temporary folder.
_MOST_TO_UNPACK = 100_000_000


def resolve(
    workspace: Workspace, sources: list[Any], options: ReadOptions, kind: str = "events"
) -> list[Any]:
    """Each source as a `File`, a frame or a relation. A folder or a pattern stands for its files."""
    if not sources:
        raise SqlrecError("There is nothing to load: name a file.")
    if options.table and not any(map(_is_url, sources)):
        raise SqlrecError("--table goes with a PostgreSQL URL. For a table in --db, build with --source.")
    found = []
    for source in sources:
        if _is_url(source):
            found.append(
                _file(workspace, _download(workspace, str(source), options), f"table {options.table}")
            )
        elif isinstance(source, str | os.PathLike):
            found += [_file(workspace, path, str(path)) for path in _paths(Path(source).expanduser())]
        elif hasattr(source, "columns"):
            found.append(source)
        else:
            raise SqlrecError(f"Cannot load a {type(source).__name__}. Give a path or a pandas frame.")
    return [_selected(workspace, found, options, kind)] if options.select else found


def open_table(workspace: Workspace, source: Any, options: ReadOptions, kind: str) -> Table:
    if isinstance(source, Relation):
        # The query has run, and its result is a source like any other.
        options = replace(options, select=None)
    if options.layout != "table" and kind != "events":
        raise SqlrecError(f"--layout {options.layout} reads events, so it does not go with --as {kind}.")
    is_text = isinstance(source, File) and source.format != "parquet"
    if options.layout == "baskets" and not is_text:
        raise SqlrecError(
            "--layout baskets reads text files and workbooks. Name a list with --item-column instead."
        )
    if is_text and source.format == "workbook":
        sheet = workbooks.open_workbook(workspace, source.path, source.label, options, kind)
        table: Table = open_baskets(workspace, sheet.file, options) if options.layout == "baskets" else sheet
    elif is_text:
        table = _open_text(workspace, TextFile(source.path, source.label, options.encoding), options, kind)
    else:
        table = flatten(workspace, _open_typed(workspace, source), options, kind)
    return unpivot(workspace, table, options) if options.layout == "matrix" else table


def stem(source: Any) -> str:
    """A source's name in --select."""
    name = (
        Path(source.label.removeprefix("table ")).name.removesuffix(".gz")
        if isinstance(source, File)
        else "frame"
    )
    return Path(name).stem


def _selected(workspace: Workspace, sources: list[Any], options: ReadOptions, kind: str) -> Relation:
    """The result of --select."""
    tables: dict[str, dict[str, Any]] = {}
    for source in sources:
        if stem(source) in tables:
            raise SqlrecError(f'--select would know two sources as "{stem(source)}". Rename one.')
        table = open_table(workspace, source, replace(options, layout="table"), kind)
        rows = workspace.whole(table)
        # Ids stay text, so that they join whatever they hold.
        untyped = [
            at for at, name in enumerate(table.names) if at not in table.types and not _ID.search(name)
        ]
        types = workspace.record("ingest/lossless_types", rows=rows, positions=untyped)
        columns = [
            (name or f"column{at + 1}", Sql(types.get(f"c{at}") or "")) for at, name in enumerate(table.names)
        ]
        tables[stem(source)] = {"rows": rows, "columns": columns}
        if table.dropped:
            log.warning("%s: skipped %s.", table.label, LoadReport(reasons=table.dropped).explanation())
    try:
        return workspace.table(
            "ingest/selected", tables=tables, query=Sql((options.select or "").rstrip("; \n"))
        )
    except EngineError as error:
        known = "; ".join(
            f'"{name}" ({listed(n for n, _ in each["columns"])})' for name, each in tables.items()
        )
        raise SqlrecError(f"--select failed. {str(error).splitlines()[0]} It can read {known}.") from None


def _is_url(source: Any) -> bool:
    # A Path keeps one slash of the two. It is still no name for a message to repeat.
    return isinstance(source, str | os.PathLike) and bool(re.match(r"[\w+]{2,}:/", str(source)))


def _download(workspace: Workspace, url: str, options: ReadOptions) -> Path:
    # No message repeats the URL, which may hold a password.
    if not is_postgres(url):
        raise SqlrecError(
            "The only URLs that can be loaded start with postgresql://. Download the file first."
        )
    if not options.table:
        raise SqlrecError("Name the table to load from PostgreSQL with --table.")
    from sqlrec.storage.transfer import download

    return download(url, options.table, workspace.folder())


def _paths(path: Path) -> list[Path]:
    if path.is_dir():
        # Spark and others leave markers such as _SUCCESS beside the data.
        inside = [each for each in sorted(path.rglob("*")) if each.is_file()]
        found = [each for each in inside if not any(p[0] in "._" for p in each.relative_to(path).parts)]
    else:
        found = [path] if path.exists() else [Path(each) for each in sorted(glob.glob(str(path)))]
    if not found:
        raise SqlrecError(f"There is no file {'in' if path.is_dir() else 'at'} {path}. Check the path.")
    return found


def _file(workspace: Workspace, path: Path, label: str) -> File:
    try:
        # A pipe can be read only once, and DuckDB takes a backslash in a name for a folder's end.
        if not path.is_file() or "\\" in path.absolute().as_posix():
            pipe, path = path, workspace.folder() / "piped"
            with pipe.open("rb") as stream, path.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        with path.open("rb") as file:
            magic = file.read(16)
    except OSError as error:
        raise SqlrecError(f"Cannot read {label}: {error.strerror}.") from None
    for pattern, advice in _UNREAD.items():
        if re.match(pattern, magic, re.DOTALL):
            raise SqlrecError(f"{label} {advice}")
    if magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return File(path, label, "workbook")
    return File(path, label, "parquet" if magic.startswith(b"PAR1\x15") else "text")


def _open_text(workspace: Workspace, file: TextFile, options: ReadOptions, kind: str) -> Table:
    with_text = next((block for block in file.blocks() if block.strip()), None)
    if with_text is None:
        raise SqlrecError(f"{file.label} is empty.")
    is_json = re.match(r'((```|//|#).*\n)*\s*(\[\s*)?\{\s*"', with_text)
    # Only plain text is read on every core.
    is_packed = file.gzipped and file.path.stat().st_size < _MOST_TO_UNPACK
    if is_json or is_packed or options.layout != "table" or file.codec != "utf-8-sig":
        file = file.copy_to(workspace.folder())
    if options.layout == "baskets":
        return open_baskets(workspace, file, options)
    return (open_json if is_json else open_delimited)(workspace, file, options, kind)


def _regular(frame: "pd.DataFrame") -> "pd.DataFrame":
    from pandas.api.types import infer_dtype

    if any(frame.index.names) and not set(frame.index.names) & set(frame.columns):
        frame = frame.reset_index()
    if frame.columns.empty:
        raise SqlrecError("The frame has no columns.")
    frame = frame.copy(deep=False)
    for position, (_, column) in enumerate(frame.items()):
        # DuckDB types a column of objects from a sample, and fails on a later id such as C536379.
        # Some of pandas' types it does not know at all.
        is_mixed = column.dtype == object and infer_dtype(column) in ("mixed-integer", "integer")
        if is_mixed or str(column.dtype).startswith(("period", "interval", "complex", "Sparse")):
            frame.isetitem(position, column.astype("string").array)
    return frame


def _open_typed(workspace: Workspace, source: Any) -> Table:
    """A Parquet file, a frame or the result of --select."""
    engine, names = workspace.engine, None
    if isinstance(source, File):
        label = source.label
        relation: Relation = workspace.call("ingest/read_parquet", path=literal_path(source.path))
    elif isinstance(source, Relation):
        label, relation = "The result of --select", source
    else:
        if hasattr(source, "iloc"):
            source = _regular(source)
            # DuckDB renames a second column of one name, which would hide that there is a choice.
            names = list(map(str, source.columns))
        label, relation = "The frame", workspace.enter_context(engine.registered(source))
    try:
        columns = engine.columns(relation)
    except EngineError as error:
        raise SqlrecError(f"Cannot read {label}: {error}") from None
    return Table(
        label=label,
        names=names or list(columns),
        relation=workspace.subquery("ingest/by_position", relation=relation, width=len(columns)),
        types=dict(enumerate(columns.values())),
    )
