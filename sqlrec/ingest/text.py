"""A text file, which may be gzipped."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any

from sqlrec.errors import SqlrecError

MAX_LINE_LENGTH = 2_000_000
_HEAD_LINES = 200
_BLOCK = 1 << 20
_BYTE_ORDER_MARKS = {
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "utf-32",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "utf-16",
    (codecs.BOM_UTF8,): "utf-8",
}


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
    def first_line(self) -> bytes:
        """Not decoded, so that it can be known before the encoding is."""
        with self._open("rb") as file:
            return re.split(rb"[\r\n]", file.read(4096))[0]

    @cached_property
    def codec(self) -> str:
        marked = (name for marks, name in _BYTE_ORDER_MARKS.items() if self.first_line.startswith(marks))
        try:
            name = codecs.lookup(next(marked, self.encoding or "utf-8")).name
            "a".encode(name)
        except LookupError:
            raise SqlrecError(
                f'--encoding "{self.encoding}" is not a text encoding. Try cp1252, utf-16 or gbk.'
            ) from None
        return "utf-8-sig" if name == "utf-8" else name

    @cached_property
    def head(self) -> list[str]:
        return list(islice(self.lines(), _HEAD_LINES))

    def lines(self) -> Iterator[str]:
        with self._open("rt") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_LENGTH), ""), 1):
                if number == 1 and "\0" in line[:2] + line[-2:-1] and line.count("\0") > 1:
                    raise self._not_text(number)
                if len(line) == MAX_LINE_LENGTH:
                    raise SqlrecError(
                        f"{self.label}, line {number}: over the limit of {MAX_LINE_LENGTH:,} characters. "
                        "Check that the file has one row a line."
                    )
                yield line

    def blocks(self) -> Iterator[str]:
        with self._open("rt") as file:
            yield from iter(lambda: file.read(_BLOCK), "")

    def decodes(self) -> bool:
        try:
            return all("\0" not in block for block in self.blocks())
        except SqlrecError:
            return False

    def copy_to(self, folder: Path) -> "TextFile":
        """The same text as DuckDB reads it: unpacked, in UTF-8, with one kind of line end."""
        with (folder / "text").open("w", encoding="utf-8", newline="") as copy:
            copy.writelines(self.blocks())
        return TextFile(folder / "text", self.label)

    @contextmanager
    def _open(self, mode: str, errors: str = "strict") -> Iterator[IO[Any]]:
        opener: Any = gzip.open if self.gzipped else open
        decoding = {"encoding": self.codec, "errors": errors} if mode == "rt" else {}
        try:
            with opener(self.path, mode, **decoding) as file:
                yield file
        except UnicodeError:
            if errors != "strict":
                raise self._not_text(1) from None
            with self._open("rt", errors="replace") as file:
                raise self._not_text(
                    next((n for n, line in enumerate(file, 1) if "\ufffd" in line), 1)
                ) from None
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise SqlrecError(f"{self.label} is damaged or cut short ({error}). Copy it again.") from None

    def _not_text(self, line: int) -> SqlrecError:
        return SqlrecError(
            f"{self.label}, line {line}: not {self.encoding or 'UTF-8'} text. "
            "Name the file's encoding with --encoding, such as cp1252, utf-16 or gbk."
        )


def literal_path(path: Path) -> str:
    """The path for DuckDB, which takes every path as a pattern."""
    return re.sub(r"[*?\[]", r"[\g<0>]", str(path.absolute()))


def fingerprint(path: Path, part: str) -> str:
    """What tells the same file again from another, at the speed of the disk."""
    checksum = zlib.crc32(part.encode())
    with path.open("rb") as file:
        while block := file.read(_BLOCK):
            checksum = zlib.crc32(block, checksum)
        return f"{file.tell()}-{checksum:08x}"
