"""The Python API. Each method is the command of that name, and returns its rows as a frame."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from sqlrec.api.keywords import command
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
from sqlrec.ingest.options import Columns, Kind, ReadOptions
from sqlrec.pipeline.mining.settings import Measure, RuleFilters, Search
from sqlrec.pipeline.split_options import Split, Task
from sqlrec.rows import Rows

if TYPE_CHECKING:
    import pandas as pd


class Recommender(Session):
    """A connection to one database. Make it with `connect`; close it, or use it in a `with` block."""

    @command
    def load(
        self, source: Any, as_: Kind = "events", *, accept: bool = False, reading: ReadOptions
    ) -> "pd.DataFrame":
        """Store `source`: a path, a pandas, Polars or Arrow frame, a PostgreSQL URL, or a list of them.

        `as_` says what it holds. Returns one row: how many rows were read, loaded, already there and skipped.
        """
        return loader.load(self, _as_list(source), reading, as_, accept=accept).rows().frame()

    @command
    def unload(self, load_id: int) -> "pd.DataFrame":
        """Take back one load of events, by its `load_id` in `loads`. Returns how many events have gone."""
        return unload(self, load_id).frame()

    @command
    def embed(
        self, *, model: str | None = None, column: str | Sequence[str] = (), download: bool = False
    ) -> "pd.DataFrame":
        """Give each item a vector for the text in `column`, by default its title and description.

        Here `model` is a sentence model's folder or name on the hub, which is fetched only with `download`.
        """
        return embed(self, model, _as_list(column), download).frame()

    @command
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
        reading: ReadOptions,
    ) -> "pd.DataFrame":
        """Load `source` if there is one, as `load` would; then fit models and store lists. Returns the new `runs`.

        `default` serves the model from now on, `drop` removes models, and `publish` puts a copy at that path.
        """
        request = planning.Request(
            _as_list(model), settings, n, repeats, default, _as_list(drop), sql_only, reading, accept
        )
        return load_and_build(self, _as_list(source), reading, request, publish).frame()

    @command
    def rollback(self, *, to: int | None = None) -> "pd.DataFrame":
        """Serve the build before this one, or the one that made the run `to`. Returns the served `runs`."""
        return rollback.rollback(self, to).frame()

    @command
    def tune(
        self, *, model: str = "auto", trials: int = DEFAULT_TRIALS, seed: int = 0, write: bool = False
    ) -> "pd.DataFrame":
        """Try `trials` settings of `auto`, drawn from `seed`, and build with the best. Returns the trials.

        `write` fixes the winner in the settings file.
        """
        return tune(self, model, trials, seed, write).frame()

    @command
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
        reading: ReadOptions,
    ) -> "pd.DataFrame":
        """The list for `user`, which is one id or several, or for the cart `item`, which is too.

        With both, the items are that user's newest events, in order. `histories` is a path or a frame of
        events, whose users or sessions each get a list. Without `reasons` an answer is quicker.
        """
        asked, users = ListOptions(n, model, where, repeats, placement, params or {}, reasons), _as_ids(user)
        if histories is None and len(users) < 2:
            return self._one_list(recommend.recommend, users, _as_ids(item), asked)
        found = recommend.recommend(self, users, _as_ids(item), asked, _as_list(histories), reading)
        return self._typed(found.frame())

    @command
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

    @command
    def audience(
        self, item: Any, *, n: int | None = None, model: str | None = None, repeats: bool | None = None
    ) -> "pd.DataFrame":
        """The `n` users likeliest to want `item`, which may be new."""
        return self._typed(audience.audience(self, item, n, model, repeats).frame())

    @command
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
        """The items nearest to `item`, as `user` sees them if that is given; or the users nearest to `user`.

        With `together`, the items that share its baskets.
        """
        asked = ListOptions(n, model, where, None, placement, params or {})
        if item is None:
            return self._typed(similar.similar(self, item, user, asked, together).frame())
        return self._one_list(partial(similar.similar, together=together), item, user, asked)

    @command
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

    @command
    def status(self, *, strict: bool = False) -> "pd.DataFrame":
        """Figures about the data and the lists. Each warning has a fix, and with `strict` is an error."""
        rows = status.status(self)
        if strict:
            status.fail_on_warnings(rows)
        return rows.frame()

    @command
    def experiment(
        self,
        *,
        goal: str | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        baseline: str | None = None,
        gain: float = DEFAULT_GAIN,
    ) -> "pd.DataFrame":
        """One row per arm of the A/B test: conversion, revenue and clicks, and how each differs from `baseline`.

        `goal` names the event types that convert, from `since` to `until`. `gain` is the smallest worth detecting.
        """
        from sqlrec.commands.experiment.command import experiment

        return experiment(self, goal, since, until, baseline, gain).frame()

    @command
    def predict(
        self,
        user: Any = None,
        item: Any = None,
        *,
        pairs: Any = None,
        model: str | None = None,
        reading: ReadOptions,
    ) -> "pd.DataFrame":
        """The rating that `user` would give `item`, or one for each row of `pairs`: a path or a frame."""
        return self._typed(predict.predict(self, user, item, pairs, model, reading).frame())

    @command
    def itemsets(
        self, source: Any = None, *, n: int | None = None, search: Search, reading: ReadOptions
    ) -> "pd.DataFrame":
        """Store the frequent itemsets of the events, or of `source`, a path or a frame. Returns the first `n`."""
        return mine(self, _as_list(source), reading, search, n=n).frame()

    @command
    def rules(
        self,
        source: Any = None,
        *,
        n: int | None = None,
        sort: Measure = "lift",
        search: Search,
        filters: RuleFilters,
        reading: ReadOptions,
    ) -> "pd.DataFrame":
        """Store the association rules of the events, or of `source`. Returns the first `n` by the measure `sort`."""
        if sort not in get_args(Measure):
            raise unknown("measure to sort by", sort, get_args(Measure))
        return mine(self, _as_list(source), reading, search, filters, n, sort).frame()

    @command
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
        held_out: Split,
        reading: ReadOptions,
    ) -> "pd.DataFrame":
        """Compare models on held-out events. Returns the new rows of `evaluations`, best first by `metric`.

        `task` says what to judge, with carts of `cart_size` items. `test` is a path or a frame to hold out in
        place of a split, `histories` the sessions that it follows, and `lists` another tool's lists to judge too.
        Gains are over the model `baseline`, and `report` writes an HTML page to that path.
        A list of values in `settings` is a sweep, unless the setting is itself a list.
        """
        from sqlrec.commands.evaluate import evaluating

        request = evaluating.Request(
            _as_list(model),
            settings or {},
            held_out,
            _as_list(test),
            reading,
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

    @command
    def query(self, sql: str, params: Sequence[Any] = ()) -> "pd.DataFrame":
        """Run `sql` on sqlrec's tables. `params` are the values of $1, $2 and so on, or on Spark of :p1, :p2."""
        self._memory.before_query(sql)
        with query.querying(self) as engine:
            frame = engine.frame(query.statement(sql, params))
        return self._typed(frame)

    @command
    def export(self, name: str, to: str | Path, *, table: str | None = None) -> "pd.DataFrame":
        """Write the table `name` to the file `to`, or to `table` at a PostgreSQL URL. Returns how many rows."""
        return query.export(self, name, to, table).frame()

    @command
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
        columns: Columns,
        search: Search,
        filters: RuleFilters,
    ) -> str | list[Path]:
        """A build as a script in `dialect`, or with `dbt` the files that were written to that folder.

        `catalog_columns` lists the items' columns, id first, where there is no database to look at.
        """
        from sqlrec.commands.compile.command import compile_dbt, compile_script
        from sqlrec.commands.compile.program import Request

        store = self.store()
        look = bool(store.table("events") or store.state.source or (self.source and self.db != ":memory:"))
        dialect = dialect or self.engine.dialect.name
        request = Request(
            dialect, model, settings, n, repeats, columns, catalog_columns, search, filters, look
        )
        return compile_script(self, request) if dbt is None else compile_dbt(self, request, dbt)

    @command
    def forget(self, user: Any, *, undo: bool = False) -> "pd.DataFrame":
        """Erase `user`, which is one id or several. With `undo`, accept their events again from now on."""
        return (forget.undo if undo else forget.forget)(self, _as_ids(user)).frame()

    @command
    def serve(self, *, host: str = "127.0.0.1", port: int = 8000, api_key: str | None = None) -> None:
        """Answer over HTTP at `host` and `port` until Ctrl-C. Any address but loopback needs an `api_key`.

        This closes the connection first, so that builds can go on beside it.
        """
        with needing_extra("serve"):
            from sqlrec.server.running import serve

        self.close()
        serve(self, host, port, api_key)

    def _typed(self, frame: "pd.DataFrame") -> "pd.DataFrame":
        """For any result that holds ids."""
        return with_integer_ids(frame, self.store(copy_will_do=True).state.integer_ids)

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


@command
def connect(
    db: Any = None,
    *,
    schema: str | None = None,
    source: str | None = None,
    items_source: str | None = None,
    users_source: str | None = None,
    follows_source: str | None = None,
    config: str | Path | Mapping[str, Any] | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
    read_only: bool = False,
    progress: bool = True,
) -> Recommender:
    """Open `db`: a DuckDB file (by default SQLREC_DB, or sqlrec.duckdb), ":memory:", a URL or an open connection.

    In someone else's database, sqlrec's tables go in `schema`, and `source`, `items_source`, `users_source` and
    `follows_source` name the tables to read. `config` is a settings file, or its contents as a dict.
    `threads` and `memory_limit`, such as "4GB", bound the work. A `read_only` connection lets others read too.
    `progress` draws a bar on a terminal.
    """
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
