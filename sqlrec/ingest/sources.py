"""Tell what each source is, from its first bytes and not its name, and open it."""

import glob
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from sqlrec.dialects import Sql
from sqlrec.engines import is_postgres
from sqlrec.errors import EngineError, SqlrecError
from sqlrec.ingest import workbooks
from sqlrec.ingest.baskets import open_baskets
from sqlrec.ingest.delimited import open_delimited
from sqlrec.ingest.options import ReadOptions
from sqlrec.ingest.table import Table, Workspace
from sqlrec.ingest.text import TextFile, literal_path

if TYPE_CHECKING:
    import pandas as pd

_UNREAD = {
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf": "is compressed, and not with gzip. Unpack it first.",
    rb".{8}DUCK|SQLite format": "is a database. Export the table, or for DuckDB use --db and --source.",
}


@dataclass(frozen=True)
class File:
    path: Path
    label: str
    format: Literal["text", "parquet", "workbook"]

    def beginning(self) -> bytes:
        """What stays the same from one export to the next, and can be had without any option."""
        if self.format == "workbook":
            return "/".join(workbooks.sheet_names(self.path, self.label)).encode()
        return TextFile(self.path, self.label).first_line() if self.format == "text" else b""


# Bytes. A larger gzipped file is read in place, to spare the temporary folder.
_MOST_TO_UNPACK = 100_000_000


def resolve(workspace: Workspace, sources: list[Any], options: ReadOptions) -> list[Any]:
    """Each source as a `File` or a frame. A folder or a pattern stands for its files."""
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
    return found


def open_table(workspace: Workspace, source: Any, options: ReadOptions, kind: str) -> Table:
    if options.layout == "baskets" and kind != "events":
        raise SqlrecError(f"--layout baskets reads events, so it does not go with --as {kind}.")
    if isinstance(source, File) and source.format == "text":
        return _open_text(workspace, TextFile(source.path, source.label, options.encoding), options, kind)
    if isinstance(source, File) and source.format == "workbook":
        sheet = workbooks.open_workbook(workspace, source.path, source.label, options, kind)
        return open_baskets(workspace, sheet.file, options) if options.layout == "baskets" else sheet
    if options.layout == "baskets":
        raise SqlrecError("--layout baskets reads text files and workbooks. Give one row an item instead.")
    if not isinstance(source, File):
        return _open_frame(workspace, source)
    parquet = workspace.engine.render("ingest/read_parquet", path=literal_path(source.path))
    return _open_typed(workspace, parquet, source.label)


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
    is_json = re.match(r'\s*(\[\s*)?\{\s*"', with_text)
    if is_json or options.layout == "baskets" or not file.is_utf8:
        file = file.copy_to(workspace.folder())
    elif file.gzipped and file.path.stat().st_size < _MOST_TO_UNPACK:
        # Its start, its end and its rows are each read, and only plain text is read on every core.
        file = file.unpack_to(workspace.folder())
    if options.layout == "baskets":
        return open_baskets(workspace, file, options)
    return _open_json(workspace, file) if is_json else open_delimited(workspace, file, options, kind)


def _open_json(workspace: Workspace, file: TextFile) -> Table:
    engine, path = workspace.engine, literal_path(file.path)
    is_array = next(file.blocks()).lstrip().startswith("[")
    layout = "array" if is_array else "newline_delimited"
    try:
        keys = engine.fetch("ingest/json_keys", path=path, layout=layout).records()
    except EngineError as error:
        cause = re.sub(r' in file ".*?",?', "", str(error).splitlines()[0].partition(": ")[2])
        raise SqlrecError(
            f"{file.label}: {cause} Give one JSON object a line, or an array of them."
        ) from None
    return Table(
        label=file.label,
        names=[key["name"] for key in keys],
        relation=workspace.subquery("ingest/read_json", path=path, layout=layout, keys=keys),
        lists={position for position, key in enumerate(keys) if key["is_list"]},
    )


def _open_frame(workspace: Workspace, frame: Any) -> Table:
    if hasattr(frame, "iloc"):
        frame = _regular(frame)
    table = _open_typed(workspace, workspace.enter_context(workspace.engine.registered(frame)), "The frame")
    if hasattr(frame, "iloc"):
        # DuckDB renames a second column of one name, which would hide that there is a choice.
        table.names = list(map(str, frame.columns))
    return table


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


def _open_typed(workspace: Workspace, relation: Sql, label: str) -> Table:
    try:
        columns = workspace.engine.columns(relation)
    except EngineError as error:
        raise SqlrecError(f"Cannot read {label}: {error}") from None
    return Table(
        label=label,
        names=list(columns),
        relation=workspace.subquery("ingest/by_position", relation=relation, names=list(columns)),
        types=list(columns.values()),
    )
