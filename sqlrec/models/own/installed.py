"""Models that other packages offer, through an entry point. Only a name that is not sqlrec's leads here."""

from typing import TYPE_CHECKING

from sqlrec.errors import SqlrecError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints

    from sqlrec.pipeline.model import Model


def _offered() -> "EntryPoints":
    # Importing this would slow the start of every command.
    from importlib.metadata import entry_points

    return entry_points(group="sqlrec.models")


def names() -> list[str]:
    return sorted(_offered().names)


def load(kind: str) -> type["Model"]:
    from sqlrec.pipeline.model import Model

    entry = _offered()[kind]
    try:
        found = entry.load()
    except (ImportError, AttributeError) as error:
        raise SqlrecError(f"Cannot import the model {kind} from {entry.value}: {error}.") from error
    if not (isinstance(found, type) and issubclass(found, Model)):
        raise SqlrecError(f"{entry.value} is not a model. Make it a subclass of sqlrec.ItemToItem.")
    return found
