"""Read a table's name as a user types it."""

import re

from sqlrec.errors import SqlrecError

DEFAULT_SCHEMA = "sqlrec"

_PART = r'"(?:[^"]|"")+"|[^."][^.]*'


def split_name(name: str) -> list[str]:
    """The parts of `schema.table`. Double quotes are needed only around a part with a dot in it."""
    if not re.fullmatch(rf"(?:{_PART})(?:\.(?:{_PART})){{0,2}}", name):
        raise SqlrecError(f'"{name}" is not a table name. Write it as table or schema.table.')
    return [part[1:-1].replace('""', '"') if part[0] == '"' else part for part in re.findall(_PART, name)]
