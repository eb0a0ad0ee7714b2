"""Kill commands at every step and at random moments, and check what each leaves behind.

    python -m benchmarks.soak [--random 15] [--most N] [--command NAME] [--seed 0]

After each kill the database and its published copy must hold the old state or the new, and the same command
must then run to the new one.
"""

import argparse
import gzip
import io
import multiprocessing
import os
import random
import re
import shutil
import signal
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir, redirect_stderr, redirect_stdout, suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import duckdb

from sqlrec.cli import main as sqlrec
from sqlrec.engines.duckdb.engine import DuckDB

PERSON = "zq7xk-erased"
COMMANDS = {
    "load": ["load", "wednesday.csv.gz"],
    "unload": ["unload", "3"],
    "build": ["build"],
    "publish": ["build", "--publish", "serving.duckdb"],
    "forget": ["forget", "--user", PERSON],
    "rollback": ["rollback"],
    "guard": ["build", "partial.csv", "--replace", "--publish", "serving.duckdb", "--config", "guards.toml"],
    "export": ["export", "events", "--to", "events.json"],
}
#: The guards stop this command after its load.
EXIT_CODES = {"guard": 1}
TABLES = {
    "sqlrec.duckdb": ["events", "follows", "recommendations", "similar_items"],
    "serving.duckdb": ["recommendations", "similar_items"],
}
# A load that is run again has another number.
COLUMNS = "columns(lambda name: name <> 'load_id')"
FILE_CHANGES = {"os.rename", "os.remove", "os.link", "os.symlink", "os.mkdir", "os.rmdir", "os.chmod"}

# Each victim is forked from a process that has imported sqlrec, and has opened no database.
_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(
    [
        f"sqlrec.{name}"
        for name in ("cli.building", "cli.maintaining", "commands.load.loader", "models.item_knn")
    ]
)


def run(folder: Path, *arguments: str) -> tuple[int, str]:
    """A command's exit code and its notices."""
    (temporary := folder / "temporary").mkdir(exist_ok=True)
    with (
        chdir(folder),
        patch("tempfile.tempdir", str(temporary)),
        redirect_stdout(io.StringIO()),
        redirect_stderr(io.StringIO()) as notices,
    ):
        try:
            sqlrec([*arguments, "--threads", "1"])
        except SystemExit as stop:
            return int(stop.code or 0), notices.getvalue()
    return 0, notices.getvalue()


def prepare(folder: Path) -> None:
    """Monday is built twice and published, Tuesday is only loaded, and Wednesday is still a file."""
    folder.mkdir()
    chance, users = random.Random(0), [PERSON, *(f"u{number}" for number in range(23))]
    for day in ("monday", "tuesday", "wednesday"):
        rows = [f"{user},i{chance.randrange(15)}\n" for user in users * 3]
        (folder / f"{day}.csv").write_text("user,item\n" + "".join(rows))
    (folder / "wednesday.csv.gz").write_bytes(gzip.compress((folder / "wednesday.csv").read_bytes()))
    (folder / "follows.csv").write_text(f"user,followed\n{PERSON},u1\nu2,{PERSON}\nu1,u2\n")
    (folder / "partial.csv").write_text("user,item\nu1,i1\nu2,i2\n")
    (folder / "guards.toml").write_text("[guards]\nmin_size = 0\n")
    for arguments in (
        ["load", "follows.csv", "--as", "follows"],
        ["build", "monday.csv", "--model", "item-knn", "-n", "3"],
        ["build", "-n", "5", "--publish", "serving.duckdb"],
        ["export", "runs", "--to", "events.json"],
        ["load", "tuesday.csv"],
    ):
        code, notices = run(folder, *arguments)
        assert code == 0, notices


def state(folder: Path) -> list[Any]:
    """What a reader finds in the database, in the copy and in the export."""
    found: list[Any] = []
    for file, tables in TABLES.items():
        with duckdb.connect(folder / file, read_only=True, config={"threads": 1}) as connection:
            found.append(
                [connection.sql(f"select {COLUMNS} from {table} order by all").fetchall() for table in tables]
            )
    return [*found, (folder / "events.json").read_text()]


def drafts(folder: Path) -> list[Path]:
    """What is left of temporary folders. The victims' system folder is inside `folder` too."""
    return list(folder.rglob(".sqlrec-*/*"))


def files_naming_the_person(folder: Path) -> list[str]:
    files = [path for path in folder.rglob("*") if path.is_file() and path.suffix != ".csv"]
    return [path.name for path in files if PERSON.encode() in path.read_bytes()]


def _victim(folder: Path, command: str, how: int, step: int | None, delay: float | None, tally: Any) -> None:
    """Run a command, and send `how` to this process before that step, or after that many seconds."""

    def count() -> None:
        tally[0] += 1
        if tally[0] == step:
            os.kill(os.getpid(), how)

    def counted(method: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*arguments: Any) -> Any:
            count()
            return method(*arguments)

        return wrapper

    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    for name in ("execute", "close"):
        setattr(DuckDB, name, counted(getattr(DuckDB, name)))
    sys.addaudithook(lambda event, _: count() if event in FILE_CHANGES else None)
    if delay is not None:
        threading.Timer(delay, os.kill, (os.getpid(), how)).start()
    started = time.perf_counter()
    try:
        code, _ = run(folder, *COMMANDS[command])
        tally[1] = time.perf_counter() - started
    except KeyboardInterrupt:
        code = 130
    os._exit(code)


class Trial:
    """One command, with the states before and after it."""

    def __init__(self, prepared: Path, command: str) -> None:
        self.prepared, self.command, self.folder = prepared, command, prepared.with_name(command)
        self.old = state(prepared)
        code, steps, self.seconds = self._start(signal.SIGKILL, None, None)
        self.steps, self.new = int(steps), state(self.folder)
        self.code = EXIT_CODES.get(command, 0)
        assert code == self.code, f"{command} ended with {code}"
        assert not self.code or self.new[0][2:] + self.new[1] == self.old[0][2:] + self.old[1], "it went live"
        assert self.new != self.old, f"{command} changed nothing"

    def _start(self, how: int, step: int | None, delay: float | None) -> tuple[int | None, float, float]:
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(self.prepared, self.folder)
        tally = _processes.RawArray("d", 2)
        process = _processes.Process(
            target=_victim, args=(self.folder, self.command, how, step, delay, tally)
        )
        process.start()
        process.join()
        return process.exitcode, tally[0], tally[1]

    def kill(self, how: int, *, step: int | None = None, delay: float | None = None) -> str:
        """Whether the database was left "old" or "new", or "finished" if the signal came too late."""
        code, _, _ = self._start(how, step, delay)
        assert code in (self.code, 130, -how), f"exit code {code}"
        assert how == signal.SIGKILL or not drafts(self.folder), "a draft is left"
        left = self.check()
        return "finished" if code == self.code else left

    def check(self) -> str:
        database, copy, exported = state(self.folder)
        assert exported in (self.old[2], self.new[2]), "the export is neither old nor new"
        assert database in (self.old[0], self.new[0]), "the database is neither old nor new"
        is_new = [database, exported] == self.new[::2]
        assert copy == self.old[1] or (is_new and copy == self.new[1]), "the copy is neither old nor new"
        code, notices = run(self.folder, *COMMANDS[self.command])
        assert code == self.code or (
            is_new and re.search("already forgotten|No earlier run|No load of", notices)
        ), notices
        assert state(self.folder) == self.new, "the next run did not reach the new state"
        assert not drafts(self.folder), "the next run left a draft"
        if self.command == "forget":
            assert not files_naming_the_person(self.folder), "the id is still in a file"
        return "new" if is_new else "old"


def soak(prepared: Path, moments: int, seed: int, commands: Iterable[str]) -> Iterator[tuple[str, str, str]]:
    """(command, signal, outcome) for each kill. They are shuffled, so a short soak is a fair sample."""
    chance = random.Random(seed)
    plans: list[tuple[Trial, signal.Signals, dict[str, Any]]] = []
    for trial in [Trial(prepared, command) for command in commands]:
        # Ctrl-C and SIGTERM run the same few handlers from most steps, so a sample of them will do.
        for how, stride in ((signal.SIGKILL, 1), (signal.SIGINT, 7), (signal.SIGTERM, 5)):
            plans += [(trial, how, {"step": step}) for step in range(1, trial.steps + 1, stride)]
            plans += [(trial, how, {"delay": chance.uniform(0, trial.seconds)}) for _ in range(moments)]
    chance.shuffle(plans)
    print(f"{len(plans)} kills are planned.", flush=True)
    for trial, how, when in plans:
        try:
            outcome = trial.kill(how, **when)
        except (AssertionError, duckdb.Error) as error:
            outcome = "failed"
            print(f"FAILED {trial.command} {how.name} {when}: {error}", flush=True)
        yield trial.command, how.name, outcome


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    parser = argparse.ArgumentParser(description="Kill commands, and check what each leaves behind.")
    parser.add_argument("--random", type=int, default=15, help="random moments for each command and signal")
    parser.add_argument("--most", type=int, help="stop after this many")
    parser.add_argument("--command", action="append", choices=COMMANDS, help="only this one")
    parser.add_argument("--seed", type=int, default=0)
    options, tally = parser.parse_args(), Counter[tuple[str, str, str]]()
    with TemporaryDirectory() as folder, suppress(KeyboardInterrupt):
        prepare(prepared := Path(folder, "prepared"))
        for kill in islice(
            soak(prepared, options.random, options.seed, options.command or COMMANDS), options.most
        ):
            tally[kill] += 1
            if tally.total() % 25 == 0:
                print(f"{tally.total()} done", flush=True)
    for (command, how, outcome), count in sorted(tally.items()):
        print(f"{command:8} {how:8} {outcome:9} {count:4}")
    outcomes = Counter(outcome for _, _, outcome in tally.elements())
    print(f"{outcomes.total() - outcomes['finished']} kills, {outcomes['failed']} failures.")
    sys.exit(1 if outcomes["failed"] else 0)


if __name__ == "__main__":
    main()
