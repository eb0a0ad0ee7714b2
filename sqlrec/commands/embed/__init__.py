"""`embed`: give each item a vector for the meaning of its text."""

import logging
from collections.abc import Sequence

from sqlrec.commands.builds.relisting import relist
from sqlrec.commands.embed.sentence_model import DEFAULT_MODEL, SentenceModel
from sqlrec.commands.locating import locate, open_catalog
from sqlrec.commands.session import Session
from sqlrec.engines.duckdb.engine import DuckDB
from sqlrec.errors import SqlrecError, unknown
from sqlrec.execution.runner import Runner, running
from sqlrec.pipeline.source import TITLE_COLUMNS, VECTORS_TABLE
from sqlrec.relations import Relation
from sqlrec.rows import Rows

log = logging.getLogger("sqlrec")

TEXT_COLUMNS = (*TITLE_COLUMNS, "summary", "body", "text")


def embed(session: Session, model: str | None, columns: Sequence[str], download: bool) -> Rows:
    """One row: how many items have a vector, and how many texts were new."""
    engine = session.engine
    if not isinstance(engine, DuckDB):
        raise SqlrecError(f"Vectors are made and used only on DuckDB, not on {engine.label}.")
    with running(engine, progress=session.progress) as steps:
        store = session.store()
        catalog, types = open_catalog(steps, store, locate(session, store))
        if not catalog:
            raise SqlrecError("There are no items to embed. Load them with `sqlrec load FILE --as items`.")
        # What is left out stays as it was, so that a nightly run needs no options.
        stored = store.table(VECTORS_TABLE)
        last = steps.rows("embed/last_options", stored=stored).values if stored else []
        last_model, last_columns = last[0] if last else (DEFAULT_MODEL, [])
        model, columns = model or last_model, list(columns) or last_columns
        chosen = _text_columns(list(dict(types)), columns)
        texts = steps.table("texts", "embed/texts", catalog=catalog, columns=chosen, model=model)
        if not (items := steps.count(texts)):
            raise SqlrecError(f"No item has any text in {', '.join(chosen)}. Name another with --column.")
        missing = steps.rows("embed/missing", texts=texts, stored=stored).values
        log.info("Embedding %s new text(s) from %s, with %s.", f"{len(missing):,}", ", ".join(chosen), model)
        new = None
        if missing:
            new = _vectors(steps, engine, SentenceModel(model, engine.threads(), download), missing)
        with store.publishing():
            merged = steps.render(
                "embed/merged", texts=texts, new=new, stored=stored, model=model, columns=columns
            )
            store.put_table(VECTORS_TABLE, merged)
        if missing and store.state.models:
            # Items that were loaded since the build can now be listed.
            publish_lists = relist(session, store, None)
            with store.publishing():
                publish_lists()
    return Rows(["items", "embedded"], [(items, len(missing))])


def _text_columns(present: list[str], asked: Sequence[str]) -> list[str]:
    spelled = {name.lower(): name for name in present}
    for name in asked:
        if name.lower() not in spelled:
            raise unknown("item column", name, present)
    if found := [spelled[name.lower()] for name in asked or TEXT_COLUMNS if name.lower() in spelled]:
        return found
    raise SqlrecError(
        f"The items have no title or description. They have: {', '.join(present)}. Name one with --column."
    )


def _vectors(steps: Runner, engine: DuckDB, model: SentenceModel, missing: list[tuple[str, str]]) -> Relation:
    import pandas as pd

    hashes, texts = zip(*missing, strict=True)
    vectors = []
    with steps.step("embed"):
        for batch in model.batches(texts):
            vectors += list(batch)
            steps.progress.update(len(vectors), len(texts))
    with engine.registered(pd.DataFrame({"text_hash": hashes, "vector": vectors})) as frame:
        return steps.add_table("new_vectors", engine.all_rows(frame))
