"""The signals that come from the catalogue: `content`, by words, and `meaning`, by vectors. They read no events."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import cast

from sqlrec.execution.steps import Steps
from sqlrec.models.content import Content
from sqlrec.pipeline.model import Model
from sqlrec.pipeline.source import Source
from sqlrec.relations import Relation


def _models(resolve: Callable[..., Model]) -> dict[str, Content]:
    """The `content` model, once by words and once by vectors. Its settings may rule one of them out."""
    model = cast(Content, resolve("content"))
    if model.settings.vector or model.settings.method == "vectors":
        return {"meaning": model}
    by_words = replace(model, settings=replace(model.settings, method=model.settings.method or "tfidf"))
    return {"content": by_words, "meaning": model}


def usable(steps: Steps, source: Source, resolve: Callable[..., Model]) -> list[str]:
    return [
        signal
        for signal, model in _models(resolve).items()
        if (model.vectors(steps, source) if signal == "meaning" else model.can_describe(steps, source))
    ]


def links(
    steps: Steps, source: Source, items: Relation, signals: Collection[str], resolve: Callable[..., Model]
) -> dict[str, Relation]:
    """(item_key, similar_key, score) for each of those in `signals`."""
    found = {}
    for signal, model in _models(resolve).items():
        if signal in signals:
            own = steps.within(signal)
            found[signal] = model.neighbors(own, model.describe_items(own, source, items))
    if "meaning" in found:
        found["meaning"] = steps.view("meaning", "models/auto/meaning", neighbors=found["meaning"])
    return found
