"""A text file, which may be gzipped."""

import codecs
import gzip
import hashlib
import re
import shutil
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any

from sqlrec.errors import SqlrecError

MAX_LINE_LENGTH = 2_000_000
_HEAD_LINES = 200
_TAIL_BYTES = 1 << 14
_BLOCK = 1 << 20


@dataclass(frozen=True)
class TextFile:
    path: Path
    label: str
    encoding: str | None = None

    @cached_property
    def gzipped(self) -> bool:
        with self.path.open("rb") as file:
            return file.read(2) == b"\x1f\x8b"

    @cached_property
    def head(self) -> list[str]:
        with closing(self.lines()) as lines:  # type: ignore[type-var]
            return list(islice(lines, _HEAD_LINES))

    def tail(self) -> list[str]:
        """The last lines of UTF-8 text."""
        with self._open("rb") as file:
            if not self.gzipped:
                file.seek(max(self.path.stat().st_size - _TAIL_BYTES, 0))
            blocks = deque(iter(lambda: file.read(_BLOCK), b""), maxlen=2)
            is_cut = file.tell() > _TAIL_BYTES
        return [
            line.decode(errors="replace") for line in b"".join(blocks)[-_TAIL_BYTES:].splitlines()[is_cut:]
        ]

    def first_line(self) -> bytes:
        """Not decoded, so that it can be known before the encoding is."""
        with self._open("rb") as file:
            return re.split(rb"[\r\n]", file.read(4096))[0]

    def lines(self) -> Iterator[str]:
        with self._open("rt") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_LENGTH), ""), 1):
                if "\0" in line:
                    raise self._not_text(number)
                if len(line) == MAX_LINE_LENGTH:
                    raise SqlrecError(
                        f"{self.label}, line {number}: over the limit of {MAX_LINE_LENGTH:,} characters. "
                        "Check that the file has one row a line."
                    )
                yield line

    def blocks(self) -> Iterator[str]:
        with self._open("rt") as file:
            for block in iter(lambda: file.read(_BLOCK), ""):
                if "\0" in block:
                    raise self._not_text()
                yield block

    def decodes(self) -> bool:
        try:
            return all(self.blocks())
        except SqlrecError:
            return False

    def copy_to(self, folder: Path) -> "TextFile":
        """The same text as DuckDB reads it: UTF-8, with one kind of line end."""
        path = folder / "text"
        with path.open("w", encoding="utf-8", newline="") as copy:
            copy.writelines(self.blocks())
        return replace(self, path=path, encoding=None)

    def unpack_to(self, folder: Path) -> "TextFile":
        path = folder / "text"
        with self._open("rb") as packed, path.open("wb") as copy:
            shutil.copyfileobj(packed, copy, _BLOCK)
        return replace(self, path=path)

    def digest(self) -> str:
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    @property
    def is_utf8(self) -> bool:
        return self._codec() == "utf-8-sig"

    def _codec(self) -> str:
        try:
            name = codecs.lookup(self.encoding or "utf-8").name
            "a".encode(name)
        except LookupError:
            raise SqlrecError(
                f'--encoding "{self.encoding}" is not a text encoding. Try cp1252, utf-16 or gbk.'
            ) from None
        return "utf-8-sig" if name == "utf-8" else name

    @contextmanager
    def _open(self, mode: str, errors: str = "strict") -> Iterator[IO[Any]]:
        opener: Any = gzip.open if self.gzipped else open
        decoding = {"encoding": self._codec(), "errors": errors} if mode == "rt" else {}
        try:
            with opener(self.path, mode, **decoding) as file:
                yield file
        except UnicodeError:
            raise self._not_text(self._undecodable_line() if errors == "strict" else 1) from None
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise SqlrecError(f"{self.label} is damaged or cut short ({error}). Copy it again.") from None

    def _undecodable_line(self) -> int | None:
        with self._open("rt", errors="replace") as file:
            return next((number for number, line in enumerate(file, 1) if "\ufffd" in line), None)

    def _not_text(self, line: int | None = None) -> SqlrecError:
        return SqlrecError(
            f"{self.label}{f', line {line}' if line else ''}: not {self.encoding or 'UTF-8'} text. "
            "Name the file's encoding with --encoding, such as cp1252, utf-16 or gbk."
        )


def literal_path(path: Path) -> str:
    """The path for DuckDB, which takes every path as a pattern."""
    return re.sub(r"[*?\[]", r"[\g<0>]", str(path.absolute()))
