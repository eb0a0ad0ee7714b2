"""Loading: files, frames and tables in; `events`, `items`, `follows` and `tags` out."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sqlrec.ingest.loader import load, stage_events

__all__ = ["load", "stage_events"]


def __getattr__(name: str) -> Any:
    # Imported on first use, since `recommend` needs only sqlrec.ingest.ids.
    if name in __all__:
        from sqlrec.ingest import loader

        return getattr(loader, name)
    raise AttributeError(name)
