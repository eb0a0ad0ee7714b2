"""Dates that users type, in the unit that interactions keep time in."""

from datetime import UTC, datetime


def seconds_of(written: str) -> float:
    """An ISO date or time as seconds since 1970. With no zone, it is in UTC."""
    moment = datetime.fromisoformat(written)
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).timestamp()
