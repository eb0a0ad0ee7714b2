"""Take people out of runs that are not refitted: their ids, their lists, their histories and their rules."""

from dataclasses import replace

from sqlrec.commands.forget import traces
from sqlrec.config import Rules
from sqlrec.storage.record import ModelRecord
from sqlrec.storage.store import Store


def erase(store: Store, user_ids: list[str]) -> None:
    """From the runs that are served. Call it while publishing."""
    engine = store.engine
    for record in store.state.models.values():
        tables = {role: name for role, name in record.tables.items() if name not in record.views}
        found = engine.fetch("forget/keys", users=engine.published(tables["users"]), user_ids=user_ids)
        keys = [key for (key,) in found.values]
        for name in sorted(set(tables.values())):
            table = engine.published(name)
            columns = list(engine.columns(table))
            # A placement may have a list for someone with no events, and so no key.
            by_id = [column for column in columns if column in traces.USER_COLUMNS]
            if by_id + (by_key := _key_columns(record, columns) if keys else []):
                naming = {"id_columns": by_id, "user_ids": user_ids, "key_columns": by_key, "user_keys": keys}
                store.put_table(
                    name, engine.render("forget/kept_rows", table=table, columns=columns, **naming)
                )


def _key_columns(record: ModelRecord, columns: list[str]) -> list[str]:
    # Where baskets are counted, user_key is a basket's number in all but the lists.
    counts_users = record.shape.user and record.model().events.count_by == "users"
    if "user_key" not in columns or not (counts_users or "rank" in columns):
        return []
    return [column for column in columns if column in ("user_key", "similar_key")]


def unlist(store: Store, user_ids: list[str]) -> None:
    """Take them out of `exclude_users`, wherever the state has a copy of the rules."""

    def without(rules: Rules) -> Rules:
        return replace(rules, exclude_users=[each for each in rules.exclude_users if each not in user_ids])

    state = store.state
    state.rules = without(state.rules)
    state.models = {
        name: replace(record, rules=without(record.rules)) for name, record in state.models.items()
    }
    state.kept_runs = [replace(record, rules=without(record.rules)) for record in state.kept_runs]
    state.kept_builds = [replace(build, rules=without(build.rules)) for build in state.kept_builds]
