"""Dates that users type, in the unit that interactions keep time in."""

import re
from datetime import UTC, datetime

UNIT_SECONDS = {"m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def seconds_of(written: str) -> float:
    """An ISO date or time as seconds since 1970. With no zone, it is in UTC."""
    moment = datetime.fromisoformat(written)
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).timestamp()


def seconds_in(written: str) -> float:
    """A length of time such as 30m, 12h, 1.5d or 2w."""
    found = re.fullmatch(r"(\d{1,6}(?:\.\d{1,6})?) ?([mhdw])", written.strip())
    if not found or not float(found[1]):
        raise ValueError(written)
    return float(found[1]) * UNIT_SECONDS[found[2]]
