"""Neighbours by content, for the items that too few people have had. They need no fit of the model."""

import logging
from dataclasses import replace

from sqlrec.errors import EngineError, SqlrecError
from sqlrec.execution.steps import Steps
from sqlrec.models.content import Content
from sqlrec.pipeline.model import FALLBACK_NEIGHBORS, Model
from sqlrec.pipeline.notices import quiet
from sqlrec.pipeline.source import Source
from sqlrec.relations import Relation

log = logging.getLogger("sqlrec")

# Nobody asked for this work, so a common word must not make it slow.
MOST_TERM_ITEMS = 1_000


def by_content(
    steps: Steps, model: Model, source: Source, items: Relation, wanted: Relation
) -> Relation | None:
    """(item_key, similar_key, rank, score), for those of `items` whose keys are in `wanted`."""
    steps = steps.within("new_items")
    if not (content := _content_model(steps, model, source)):
        return None
    if steps.known_count(wanted) == 0:
        return None
    most = min(content.settings.max_term_items, MOST_TERM_ITEMS)
    content = replace(content, settings=replace(content.settings, k=FALLBACK_NEIGHBORS, max_term_items=most))
    with quiet():
        return content.neighbors(steps, content.describe_items(steps, source, items), only=wanted)


def _content_model(steps: Steps, model: Model, source: Source) -> Content | None:
    if not (source.catalog or source.tags):
        return None
    try:
        content = model if isinstance(model, Content) else model.resolve("content")
        return content if isinstance(content, Content) and content.can_describe(steps, source) else None
    except EngineError:
        raise
    except SqlrecError as error:
        # A fault in the settings of content must not stop another model.
        log.warning("New items get no similar items from their descriptions. %s", error)
        return None
