"""The geometry of the report's charts. report.html draws them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

WIDTH, HEIGHT = 520, 300
LEFT, RIGHT, TOP, BOTTOM = 56, 504, 14, 250


@dataclass(frozen=True)
class Axis:
    """Calling it turns a value into a position."""

    title: str
    ticks: Sequence[tuple[float, str]]
    low: float
    high: float
    start: float
    end: float
    logarithmic: bool = False

    def __call__(self, value: float) -> float:
        scale = math.log if self.logarithmic else float
        share = (scale(value) - scale(self.low)) / (scale(self.high) - scale(self.low))
        return round(self.start + share * (self.end - self.start), 1)


def linear(title: str, values: Iterable[float], style: str, across: bool = False) -> Axis:
    """From zero to a round number at or above the values. `style` formats the ticks."""
    largest = max(values, default=0) or 1
    power = 10 ** math.floor(math.log10(largest / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if largest / (power * factor) <= 5 + 1e-9)
    ticks = [round(step * count, 12) for count in range(math.ceil(largest / step - 1e-9) + 1)]
    ends = (LEFT, RIGHT) if across else (BOTTOM, TOP)
    return Axis(title, [(tick, format(tick, style)) for tick in ticks], 0, ticks[-1], *ends)


def logarithmic(title: str, largest: float) -> Axis:
    ticks = [
        digit * 10**power for power in range(10) for digit in (1, 3) if digit * 10**power <= largest * 1.3
    ]
    return Axis(
        title, [(tick, f"{tick:,}") for tick in ticks], 0.8, largest * 1.3, BOTTOM, TOP, logarithmic=True
    )


def bands(title: str, labels: Sequence[str]) -> Axis:
    """One place for each label, at 0, 1, 2 and so on."""
    return Axis(title, list(enumerate(labels)), -0.5, len(labels) - 0.5, LEFT, RIGHT)
