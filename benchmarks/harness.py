"""Run whole processes in turn, and measure them."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from benchmarks import logs
from benchmarks.report import Comparison, Measurement

HERE = Path(__file__).resolve().parent
Command = Sequence[str | Path]


class BenchmarkError(Exception):
    """A process failed, or the answers do not agree."""


class DataMissing(Exception):
    """A row needs public data that was not given."""


@dataclass(frozen=True)
class Contender:
    """One way to do a job. `command` takes the input file and an empty folder for the output."""

    name: str
    command: Callable[[Path, Path], Command]
    warm_up: logs.Shape | None = logs.TINY


def sqlrec(*arguments: str | Path) -> Command:
    return [Path(sys.executable).with_name("sqlrec"), *arguments]


def python(module: str, *arguments: str | Path) -> Command:
    return [sys.executable, "-m", module, *arguments]


@dataclass
class Bench:
    work: Path
    data: Path | None = None
    scale: float = 1.0
    repeat: int = 1
    warmed: set[Contender] = field(default_factory=set)
    last_stdout: str = ""

    def __post_init__(self) -> None:
        self.work.mkdir(parents=True, exist_ok=True)

    def log(self, shape: logs.Shape) -> Path:
        """A generated events file, at this run's scale."""
        return logs.cached(shape.scaled(self.scale), self.work)

    def public(self, relative_path: str) -> Path:
        """A file of the public data, whole."""
        if self.data is None or not (self.data / relative_path).exists():
            raise DataMissing(f"give --data a folder that holds {relative_path}")
        return (self.data / relative_path).resolve()

    def public_log(self, relative_path: str) -> Path:
        """A public events file; below scale 1, that share of its users."""
        path = self.public(relative_path)
        return path if self.scale >= 1 else logs.share_of_users(path, self.scale, self.work)

    def output(self, contender: Contender) -> Path:
        """The folder that holds what the contender's last run wrote."""
        return self.work / "output" / "".join(c if c.isalnum() else "-" for c in contender.name)

    def run(self, name: str, command: Command) -> Measurement:
        """Run one process. Its standard output is then in `last_stdout`."""
        words = [str(word) for word in command]
        environment = {
            key: value
            for key, value in os.environ.items()
            if key not in ("PYTHONDONTWRITEBYTECODE", "SQLREC_DB")
        }
        environment["PYTHONPATH"] = str(HERE.parent)
        timing = self.work / "timing.txt"
        # In the work folder, no sqlrec.toml of the caller's changes the job.
        process = subprocess.run(
            [sys.executable, "-S", HERE / "stopwatch.py", timing, *words],
            cwd=self.work,
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )
        if process.returncode:
            # A URL may hold a password.
            shown = shlex.join("URL" if "://" in word else word for word in words)
            raise BenchmarkError(f"{shown} failed:\n{process.stderr[-2000:]}")
        self.last_stdout = process.stdout
        seconds, peak_bytes = timing.read_text().split()
        return Measurement(name, float(seconds), int(peak_bytes))

    def run_afresh(self, contender: Contender, source: Path) -> Measurement:
        """Run a contender once, into an emptied output folder."""
        folder = self.output(contender)
        if folder.exists():
            shutil.rmtree(folder)
        folder.mkdir(parents=True)
        # Or a contender that commits to disk would wait for what the one before it left unwritten.
        os.sync()
        return self.run(contender.name, contender.command(source, folder))

    def race(self, source: Path, *contenders: Contender) -> list[Measurement]:
        """Measure each contender on one input. They take turns, so drift affects all alike."""
        for contender in contenders:
            if contender.warm_up and contender not in self.warmed:
                self.run_afresh(contender, logs.cached(contender.warm_up, self.work))
                self.warmed.add(contender)
        rounds = [[self.run_afresh(c, source) for c in contenders] for _ in range(self.repeat)]
        return [summarise(runs) for runs in zip(*rounds, strict=True)]

    def race_short(self, commands: dict[str, Command], runs: int = 9) -> list[Measurement]:
        """Measure commands that write nothing and are too short for one run to be trusted."""
        rounds = [
            [self.run(name, command) for name, command in commands.items()]
            for _ in range(1 + runs * self.repeat)
        ]
        return [summarise(turns) for turns in zip(*rounds[1:], strict=True)]


Row = Callable[[Bench], Iterable[Comparison]]


def summarise(runs: Sequence[Measurement]) -> Measurement:
    """The median time and the highest peak."""
    seconds = median(run.seconds for run in runs)
    return Measurement(runs[0].name, seconds, max(run.peak_bytes or 0 for run in runs))
