"""Every temporary file and every finished output is made here, so that none is half-written or left behind.

Work in progress lies in a private folder that its process keeps locked. The folder goes when the work ends,
on Ctrl-C and SIGTERM too. After SIGKILL nobody holds its lock, which tells the next run to remove it.
"""

import errno
import os
import shutil
import signal
import stat
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from sqlrec.errors import SqlrecError

if sys.platform != "win32":
    import fcntl

DISK_IS_FULL = "The disk is full. Make room, and run this again."
_PREFIX = ".sqlrec-"
_PATTERN = _PREFIX + "[0-9a-f]" * 16


def reason(error: OSError) -> str:
    """Why a file could not be written, as a sentence."""
    is_full = error.errno in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)
    return DISK_IS_FULL if is_full else f"{error.strerror or error}."


@contextmanager
def tidy_on_sigterm() -> Iterator[None]:
    """Let SIGTERM unwind the block as Ctrl-C does, and then end the process. A program's own handler stays."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    received = threading.Event()

    def unwind(*_: object) -> None:
        if not received.is_set():
            received.set()
            raise KeyboardInterrupt

    try:
        signal.signal(signal.SIGTERM, unwind)
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if received.is_set():
            signal.raise_signal(signal.SIGTERM)


@contextmanager
def temporary_folder(inside: Path | None = None) -> Iterator[Path]:
    """A folder that only this user can open, in the system's temporary folder unless `inside` names another."""
    with tidy_on_sigterm(), ExitStack() as held:
        parent = (inside or Path(tempfile.gettempdir())).absolute()
        sweep(parent)
        while True:
            folder = parent / (_PREFIX + os.urandom(8).hex())
            held.callback(_remove, folder)
            folder.mkdir(mode=0o700)
            try:
                held.enter_context(_locked(folder))
                folder.stat()
            except (FileNotFoundError, BlockingIOError):
                continue  # Another run's sweep took it before it was locked.
            except OSError:
                pass  # This disk has no locks, so no sweep can take it.
            break
        if inside:
            # The link leads any later run here, wherever that one works.
            with suppress(OSError):
                _link_to(folder).symlink_to(folder)
        yield folder


def sweep(parent: Path | None = None) -> None:
    """Remove what killed runs left in `parent`. By default, all that the system's temporary folder leads to."""
    if sys.platform == "win32":
        return
    with suppress(OSError):
        for entry in list((parent or Path(tempfile.gettempdir())).glob(_PATTERN)):
            with suppress(OSError), ExitStack() as held:
                folder = entry.resolve()
                if folder.name == entry.name and entry.lstat().st_uid == os.geteuid():
                    if folder.exists():
                        held.enter_context(_locked(folder))
                    _remove(folder)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Raises BlockingIOError if a living process holds the folder."""
    with ExitStack() as held:
        if sys.platform != "win32":
            descriptor = os.open(folder, os.O_RDONLY)
            held.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


def _link_to(folder: Path) -> Path:
    return Path(tempfile.gettempdir(), folder.name)


def _remove(folder: Path) -> None:
    try:
        shutil.rmtree(folder, ignore_errors=True)
    finally:
        # Again, in case a signal cut the first one short.
        shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):
            _link_to(folder).unlink()


@contextmanager
def writing(path: Path, source: Path | None = None) -> Iterator[Path]:
    """Yields a draft to write. If the block ends well, the draft becomes `path`, as in `put_in_place`."""
    with drafting(path) as draft:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        put_in_place(draft, path, source)


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A private place for the next version of `path`, on the same disk. Nothing is there yet."""
    try:
        if path.exists() and not path.is_file():
            raise SqlrecError(f"Cannot write {path}. It is not an ordinary file, so name another.")
        with temporary_folder(_followed(path).parent) as folder:
            yield folder / "draft"
    except OSError as error:
        raise SqlrecError(f"Cannot write {path}: {reason(error)}") from None


def put_in_place(draft: Path, path: Path, source: Path | None = None) -> None:
    """Rename a finished file over `path`, or over the file that it links to. Readers go on with the old one.

    A file that is replaced keeps its owner and permissions. A new one is no more open than `source`.
    """
    path = _followed(path)
    if path.exists():
        old = path.stat()
        with suppress(PermissionError, AttributeError):
            os.chown(draft, -1, old.st_gid)
            os.chown(draft, old.st_uid, -1)
        draft.chmod(_allowed_by(old, draft))
    elif source:
        keep_as_private(draft, source)
    draft.replace(path)


def keep_as_private(path: Path, source: Path) -> None:
    """Take away from `path` any access that other users do not have to `source`."""
    path.chmod(stat.S_IMODE(path.stat().st_mode) & (_allowed_by(source.stat(), path) | stat.S_IRWXU))


@contextmanager
def creating_as_private_as(source: Path) -> Iterator[None]:
    """Whoever cannot read `source` cannot open a file that this process creates, such as DuckDB's log."""
    before = os.umask(stat.S_IRWXG | stat.S_IRWXO)
    try:
        mode = source.stat().st_mode if os.path.isfile(source) else 0o777
        os.umask(
            before
            | (0 if mode & stat.S_IRGRP else stat.S_IRWXG)
            | (0 if mode & stat.S_IROTH else stat.S_IRWXO)
        )
        yield
    finally:
        os.umask(before)


def _allowed_by(model: os.stat_result, path: Path) -> int:
    mode = stat.S_IMODE(model.st_mode)
    if path.stat().st_gid == model.st_gid:
        return mode
    # What the model allows its own group is not meant for another, which gets what everyone does.
    return mode & ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3


def _followed(path: Path) -> Path:
    return Path(os.path.realpath(path))


def stamp(path: str | Path) -> tuple[int, int, int] | None:
    """A value that changes when the file does."""
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns
