"""The Python API. Each method is the command of that name, and returns its rows as a frame."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from sqlrec import settings as parsing
from sqlrec.commands import forget, query, rollback, status
from sqlrec.commands.answers import audience, explain, predict, rank, recommend, similar
from sqlrec.commands.answers.options import ListOptions
from sqlrec.commands.builds import planning
from sqlrec.commands.builds.command import load_and_build
from sqlrec.commands.embed import embed
from sqlrec.commands.experiment import DEFAULT_GAIN
from sqlrec.commands.live.memory import Memory
from sqlrec.commands.load import loader
from sqlrec.commands.load.frames import with_integer_ids
from sqlrec.commands.load.unload import unload
from sqlrec.commands.mine import mine
from sqlrec.commands.session import Session
from sqlrec.commands.tune import DEFAULT_TRIALS, tune
from sqlrec.engines import needing_extra
from sqlrec.errors import unknown
from sqlrec.ingest.options import Kind, ReadOptions
from sqlrec.pipeline.mining.settings import Measure, RuleFilters, Search
from sqlrec.pipeline.split_options import Split, Task
from sqlrec.rows import Rows

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")


class Recommender(Session):
    """A connection to one database. Make it with `connect`; close it, or use it in a `with` block."""

    def load(
        self, source: Any, as_: Kind = "events", *, accept: bool = False, **options: Any
    ) -> "pd.DataFrame":
        """Store a path, a frame, a PostgreSQL URL or a list of them, with the options of `sqlrec load`.

        Returns one row: how many rows were read, loaded, already there and skipped, and the reasons.
        """
        return loader.load(self, _as_list(source), _read_options(options), as_, accept=accept).rows().frame()

    def unload(self, load_id: int) -> "pd.DataFrame":
        """Take back one load of events, by its id in `loads`. Returns one row: how many events have gone."""
        return unload(self, load_id).frame()

    def embed(
        self, *, model: str | None = None, column: str | Sequence[str] = (), download: bool = False
    ) -> "pd.DataFrame":
        """Give each item a vector for the meaning of its text. Returns how many have one, and how many are new."""
        return embed(self, model, _as_list(column), download).frame()

    def build(
        self,
        source: Any = None,
        *,
        model: str | Sequence[str] = (),
        settings: Mapping[str, Any] | None = None,
        n: int | None = None,
        repeats: bool | None = None,
        default: bool = False,
        drop: str | Sequence[str] = (),
        sql_only: bool = False,
        publish: str | Path | None = None,
        accept: bool = False,
        **options: Any,
    ) -> "pd.DataFrame":
        """Load `source` if there is one, with `options` as for `load`; then build. Returns the new `runs`."""
        reading = _read_options(options)
        request = planning.Request(
            _as_list(model), settings, n, repeats, default, _as_list(drop), sql_only, reading, accept
        )
        return load_and_build(self, _as_list(source), reading, request, publish).frame()

    def rollback(self, *, to: int | None = None) -> "pd.DataFrame":
        """Serve the build before this one, or the one that made the run `to`. Returns the served `runs`."""
        return rollback.rollback(self, to).frame()

    def tune(
        self, *, model: str = "auto", trials: int = DEFAULT_TRIALS, seed: int = 0, write: bool = False
    ) -> "pd.DataFrame":
        """Search for the settings of `auto` and build with the winner. Returns the trials, from the best."""
        return tune(self, model, trials, seed, write).frame()

    def recommend(
        self,
        user: Any = None,
        *,
        item: Any = None,
        histories: Any = None,
        n: int | None = None,
        model: str | None = None,
        where: str | None = None,
        repeats: bool | None = None,
        placement: str | None = None,
        params: Mapping[str, Any] | None = None,
        reasons: bool = True,
        **options: Any,
    ) -> "pd.DataFrame":
        """The list for `user`, which is one id or several, or for the cart `item`, which is too.

        With both, the items are that user's newest events, in order. `histories` is a path or a frame of
        events, whose users or sessions each get a list; `options` say how to read it, as in `load`.
        """
        asked, users = ListOptions(n, model, where, repeats, placement, params or {}, reasons), _as_ids(user)
        if histories is None and not options and len(users) < 2:
            return self._one_list(recommend.recommend, users, _as_ids(item), asked)
        found = recommend.recommend(
            self, users, _as_ids(item), asked, _as_list(histories), _read_options(options)
        )
        return self._typed(found.frame())

    def rank(
        self,
        user: Any,
        item: Any,
        *,
        model: str | None = None,
        where: str | None = None,
        placement: str | None = None,
        params: Mapping[str, Any] | None = None,
    ) -> "pd.DataFrame":
        """All the ids in `item`, best first for `user`, or with None for a new visitor."""
        asked = ListOptions(None, model, where, None, placement, params or {})
        return self._one_list(rank.rank, user, _as_ids(item), asked)

    def audience(
        self, item: Any, *, n: int | None = None, model: str | None = None, repeats: bool | None = None
    ) -> "pd.DataFrame":
        """The `n` users likeliest to want `item`, which may be new."""
        return self._typed(audience.audience(self, item, n, model, repeats).frame())

    def similar(
        self,
        item: Any = None,
        *,
        user: Any = None,
        together: bool = False,
        n: int | None = None,
        model: str | None = None,
        where: str | None = None,
        placement: str | None = None,
        params: Mapping[str, Any] | None = None,
    ) -> "pd.DataFrame":
        """The items nearest to `item`, as `user` sees them if that is given; or the users nearest to `user`."""
        asked = ListOptions(n, model, where, None, placement, params or {})
        if item is None:
            return self._typed(similar.similar(self, item, user, asked, together).frame())
        return self._one_list(partial(similar.similar, together=together), item, user, asked)

    def explain(
        self,
        user: Any,
        item: Any,
        *,
        n: int | None = None,
        model: str | None = None,
        where: str | None = None,
        repeats: bool | None = None,
        placement: str | None = None,
        params: Mapping[str, Any] | None = None,
    ) -> "pd.DataFrame":
        """What the score of `item` for `user` is made of, one row per cause, or why it is not listed."""
        asked = ListOptions(n, model, where, repeats, placement, params or {})
        return self._typed(explain.explain(self, user, item, asked).frame())

    def status(self, *, strict: bool = False) -> "pd.DataFrame":
        """Figures about the data and the lists. Each warning has a fix, and with `strict` is an error."""
        rows = status.status(self)
        if strict:
            status.fail_on_warnings(rows)
        return rows.frame()

    def experiment(
        self,
        *,
        goal: str | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        baseline: str | None = None,
        gain: float = DEFAULT_GAIN,
    ) -> "pd.DataFrame":
        """One row per arm of the A/B test: conversion, revenue and clicks, and how each differs from `baseline`."""
        from sqlrec.commands.experiment.command import experiment

        return experiment(self, goal, since, until, baseline, gain).frame()

    def predict(
        self,
        user: Any = None,
        item: Any = None,
        *,
        pairs: Any = None,
        model: str | None = None,
        **options: Any,
    ) -> "pd.DataFrame":
        """The rating that `user` would give `item`, or one for each row of `pairs`: a path or a frame.

        `options` say how to read `pairs`, as in `load`.
        """
        return self._typed(predict.predict(self, user, item, pairs, model, _read_options(options)).frame())

    def itemsets(self, source: Any = None, *, n: int | None = None, **options: Any) -> "pd.DataFrame":
        """Store and return the frequent itemsets, with the options of `sqlrec itemsets`.

        `source` is a path, a frame or a list of them, to mine in place of the stored events.
        """
        _check_names("itemsets", options, Search, ReadOptions)
        search = _take(Search, options, "itemsets")
        return mine(self, _as_list(source), _read_options(options), search, n=n).frame()

    def rules(
        self, source: Any = None, *, n: int | None = None, sort: Measure = "lift", **options: Any
    ) -> "pd.DataFrame":
        """Store and return the association rules, with the options of `sqlrec rules`."""
        if sort not in get_args(Measure):
            raise unknown("measure to sort by", sort, get_args(Measure))
        _check_names("rules", options, Search, RuleFilters, ReadOptions)
        search, filters = _take(Search, options, "rules"), _take(RuleFilters, options, "rules")
        return mine(self, _as_list(source), _read_options(options), search, filters, n, sort).frame()

    def evaluate(
        self,
        model: str | Sequence[str] = (),
        *,
        settings: Mapping[str, Any] | None = None,
        test: Any = None,
        histories: Any = None,
        lists: Any = None,
        task: Task = "ranking",
        cart_size: int | None = None,
        baseline: str | None = None,
        n: int | None = None,
        repeats: bool | None = None,
        metric: str | None = None,
        report: str | Path | None = None,
        sql_only: bool = False,
        **options: Any,
    ) -> "pd.DataFrame":
        """Compare models on held-out events. Returns the new rows of `evaluations`, best first.

        `options` are split, test_share, cut, last, folds, horizon and seed, and those of `load` for reading `test`.
        A list of values in `settings` is a sweep, unless the setting is itself a list.
        """
        from sqlrec.commands.evaluate import evaluating

        split = Split(**{name: options.pop(name) for name in parsing.names(Split) if name in options})
        request = evaluating.Request(
            _as_list(model),
            settings or {},
            split,
            _as_list(test),
            _read_options(options),
            task,
            n,
            repeats,
            metric,
            report,
            sql_only,
            histories=_as_list(histories),
            lists=_as_list(lists),
            baseline=baseline,
            cart_size=cart_size,
        )
        return evaluating.evaluate(self, request).frame()

    def query(self, sql: str) -> "pd.DataFrame":
        """Run SQL on sqlrec's tables."""
        with query.querying(self) as engine:
            frame = engine.frame(query.statement(sql))
        return self._typed(frame)

    def export(self, name: str, to: str | Path, *, table: str | None = None) -> "pd.DataFrame":
        """Write the table `name` to a file, or to `table` at a PostgreSQL URL. Returns how many rows."""
        return query.export(self, name, to, table).frame()

    def compile(
        self,
        dialect: str | None = None,
        *,
        dbt: str | Path | None = None,
        model: str | None = None,
        settings: Mapping[str, Any] | None = None,
        n: int | None = None,
        repeats: bool | None = None,
        catalog_columns: str | None = None,
        **options: Any,
    ) -> str | list[Path]:
        """The script, or with `dbt` the files written. `options` name columns, or what to mine."""
        from sqlrec.commands.compile.command import compile_dbt, compile_script
        from sqlrec.commands.compile.program import Request

        search, filters, store = (
            _take(Search, options, "compile"),
            _take(RuleFilters, options, "compile"),
            self.store(),
        )
        look = bool(store.table("events") or store.state.source or (self.source and self.db != ":memory:"))
        dialect, columns = dialect or self.engine.dialect.name, _read_options(options)
        request = Request(
            dialect, model, settings, n, repeats, columns, catalog_columns, search, filters, look
        )
        return compile_script(self, request) if dbt is None else compile_dbt(self, request, dbt)

    def forget(self, user: Any, *, undo: bool = False) -> "pd.DataFrame":
        """Erase one user, or several. With `undo`, accept their events again from now on."""
        return (forget.undo if undo else forget.forget)(self, _as_ids(user)).frame()

    def _typed(self, frame: "pd.DataFrame") -> "pd.DataFrame":
        """For any result that holds ids."""
        return with_integer_ids(frame, self.store(copy_will_do=True).state.integer_ids)

    def serve(self, *, host: str = "127.0.0.1", port: int = 8000, api_key: str | None = None) -> None:
        """Answer over HTTP until Ctrl-C. This closes the connection first, so that builds can go on beside it."""
        with needing_extra("serve"):
            from sqlrec.server.running import serve

        self.close()
        serve(self, host, port, api_key)

    @cached_property
    def _memory(self) -> Memory:
        return Memory()

    def _one_list(
        self, command: Callable[..., Rows], first: Any, second: Any, options: ListOptions
    ) -> "pd.DataFrame":
        def ask(session: Session) -> "pd.DataFrame":
            frame = command(session, first, second, options).frame()
            return with_integer_ids(frame, session.store(copy_will_do=True).state.integer_ids)

        # Each new `where` would be planned and kept.
        return ask(self) if options.where else self._memory.answer(self, ask)

    def close(self) -> None:
        vars(self).pop("_memory", Memory()).release()
        super().close()


def connect(
    db: Any = None,
    *,
    schema: str | None = None,
    source: str | None = None,
    items_source: str | None = None,
    users_source: str | None = None,
    follows_source: str | None = None,
    config: str | Path | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
    read_only: bool = False,
    progress: bool = True,
) -> Recommender:
    """Open a DuckDB file (by default SQLREC_DB, or sqlrec.duckdb), ":memory:", a URL or an open connection."""
    recommender = Recommender(
        db,
        schema,
        source,
        config,
        threads,
        memory_limit,
        read_only,
        progress,
        items_source,
        follows_source,
        users_source,
    )
    try:
        recommender.store(copy_will_do=True)
    except BaseException:
        recommender.close()
        raise
    return recommender


def _as_list(given: Any) -> list[Any]:
    """None, one or several sources or names. A frame is one."""
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple) else [given]


def _as_ids(given: Any) -> list[Any]:
    """None, one or several ids. A frame's column is several."""
    return list(given) if hasattr(given, "__iter__") and not isinstance(given, str) else _as_list(given)


def _read_options(options: dict[str, Any]) -> ReadOptions:
    """Keyword arguments as checked options. A list stands for its parts with commas between."""
    given = {
        name: ",".join(map(str, value)) if isinstance(value, list | tuple) else value
        for name, value in options.items()
        if value is not None
    }
    # To `parsing.parse` "none" means the default, but for a column it means that there is none.
    columns: dict[str, Any] = {
        name: "none" for name, value in given.items() if name.endswith("_column") and value == "none"
    }
    return replace(parsing.parse(ReadOptions, given, "load"), **columns)


def _check_names(command: str, options: dict[str, Any], *groups: type) -> None:
    known = [name for group in groups for name in parsing.names(group)]
    for name in options:
        if name not in known:
            raise unknown(f"option of {command}", name, known)


def _take(group: type[T], options: dict[str, Any], command: str) -> T:
    given = {name: options.pop(name) for name in parsing.names(group) if name in options}
    # An id goes on as it came: `parsing.parse` would read an item called "none" as no item.
    ids = {name: given.pop(name) for name in ("item", "antecedent", "consequent") if name in given}
    parsed = parsing.parse(
        group, {name: value for name, value in given.items() if value is not None}, command
    )
    return group(**vars(parsed) | ids)
