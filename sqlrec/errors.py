"""The errors that users see."""

from collections.abc import Iterable


class SqlrecError(Exception):
    """Something that the user can put right. The message names the cause and the fix."""


class EngineError(SqlrecError):
    """The database refused a statement."""

    @property
    def cause(self) -> str:
        """The first line of what it said, without the name of the step."""
        return str(self.__cause__ or self).splitlines()[0]


def unknown(what: str, name: str, known: Iterable[str]) -> SqlrecError:
    """The error for a name that is not among the known ones."""
    import difflib

    choices = sorted(known)
    close = difflib.get_close_matches(name, choices, n=1)
    hint = f' Did you mean "{close[0]}"?' if close else ""
    return SqlrecError(f'Unknown {what} "{name}".{hint} Choose from: {", ".join(choices) or "(none)"}.')
