"""Measurements, goals, and the Markdown lines that show them."""

from collections.abc import Sequence
from dataclasses import dataclass

COLUMNS = ["row", "sqlrec", "time", "peak", "against", "time", "peak", "ratio", "goal", "verdict"]
HEADER = f"| {' | '.join(COLUMNS)} |\n|{'---|' * len(COLUMNS)}"


@dataclass(frozen=True)
class Measurement:
    name: str
    seconds: float
    peak_bytes: int | None = None

    def cells(self) -> list[str]:
        time = f"{self.seconds:.2f} s" if self.seconds >= 0.1 else f"{self.seconds * 1e3:.2f} ms"
        peak = "" if self.peak_bytes is None else f"{self.peak_bytes / 1e6:,.0f} MB"
        return [self.name, time, peak]


@dataclass(frozen=True)
class Speed:
    """A goal: ours is at least this many times as fast as theirs."""

    times: float

    def judge(self, ours: Measurement, theirs: Measurement) -> tuple[str, str, bool]:
        ratio = theirs.seconds / ours.seconds
        return f"{ratio:.2f}x as fast", f"at least {self.times:g}x", ratio >= self.times


@dataclass(frozen=True)
class Within:
    """A goal: ours takes at most this many times as long as theirs."""

    times: float

    def judge(self, ours: Measurement, theirs: Measurement) -> tuple[str, str, bool]:
        ratio = ours.seconds / theirs.seconds
        return f"{ratio:.2f}x the time", f"at most {self.times:g}x", ratio <= self.times


@dataclass(frozen=True)
class PeakUnder:
    """A goal: our whole process stays under this many gigabytes (10^9 bytes)."""

    gigabytes: float

    def judge(self, ours: Measurement, theirs: Measurement) -> tuple[str, str, bool]:
        met = ours.peak_bytes is not None and ours.peak_bytes < self.gigabytes * 1e9
        return speed_ratio(ours, theirs), f"peak under {self.gigabytes:g} GB", met


Goal = Speed | Within | PeakUnder


@dataclass(frozen=True)
class Comparison:
    ours: Measurement
    theirs: Measurement
    goal: Goal | None = None

    def cells(self) -> list[str]:
        sides = [*self.ours.cells(), *self.theirs.cells()]
        if self.goal is None:
            return [*sides, speed_ratio(self.ours, self.theirs), "", ""]
        ratio, goal, met = self.goal.judge(self.ours, self.theirs)
        return [*sides, ratio, goal, "met" if met else "MISSED"]


def speed_ratio(ours: Measurement, theirs: Measurement) -> str:
    return Speed(1).judge(ours, theirs)[0]


def line(row: str, cells: Sequence[str]) -> str:
    return f"| {' | '.join([row, *cells])} |"


def remark(row: str, text: str) -> str:
    return line(row, [""] * (len(COLUMNS) - 2) + [text])
