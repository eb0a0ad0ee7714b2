"""Options that several commands share."""

import dataclasses
import functools
import inspect
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from sqlrec.commands.session import DEFAULT_DB, Session
from sqlrec.execution.allocator import keep_free_memory
from sqlrec.files import creating_as_private_as
from sqlrec.settings import groups_of, keywords, names, setting

Format = Annotated[Literal["table", "csv", "json"], typer.Option("--format", help="How to print the result.")]
ListLength = Annotated[int | None, typer.Option("-n", help="The length of each list.  [default: 10]")]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A model's setting.")
]
Repeats = Annotated[
    bool | None, typer.Option("--repeats/--no-repeats", help="Allow items that the user already has.")
]
Accept = Annotated[bool, typer.Option("--accept", help="Go on even if what is served would collapse.")]
SqlOnly = Annotated[
    bool, typer.Option("--sql-only", help="Never use the compiled plan. The ranks are the same.")
]


@dataclass(frozen=True)
class Database:
    db: str | None = setting(None, f"A DuckDB file or a URL.  [default: SQLREC_DB, or {DEFAULT_DB}]")
    schema: str | None = setting(None, "The schema for sqlrec's tables, in someone else's database.")
    source: str | None = setting(None, "A table or view of events that is already in that database.")
    items_source: str | None = setting(None, "A table or view of items that is already there.")
    users_source: str | None = setting(None, "A table or view of users that is already there.")
    follows_source: str | None = setting(None, "A table or view of follows that is already there.")
    config: str | None = setting(None, "The settings file.  [default: sqlrec.toml, if there is one]")
    threads: int | None = setting(None, "How many threads to use.  [default: all cores]")
    memory_limit: str | None = setting(None, "How much memory to use, such as 4GB.")

    @contextmanager
    def open(self, *, read_only: bool) -> Iterator[Session]:
        if not (read_only or self.memory_limit):
            # The process is ours, and ends with the command.
            keep_free_memory()
        options = dataclasses.asdict(self)
        session = Session(given_config=options.pop("config"), read_only=read_only, **options)
        with creating_as_private_as(Path(os.path.expanduser(session.db))), session:
            yield session


def as_command(function: Callable[..., None]) -> Callable[..., None]:
    """`function` as typer needs it: each parameter that is a dataclass becomes one option a field."""
    groups = groups_of(function)
    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for name, parameter in inspect.signature(function).parameters.items()
        if name not in groups
    ]
    parameters += [option for group in groups.values() for option in _options(group)]

    @functools.wraps(function)
    def command(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field: values.pop(field) for field in names(group)})
        function(**values)

    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _options(group: type) -> Iterator[inspect.Parameter]:
    for parameter, field in zip(keywords(group), dataclasses.fields(group), strict=True):
        option = typer.Option("--" + field.name.rstrip("_").replace("_", "-"), help=field.metadata["help"])
        yield parameter.replace(annotation=Annotated[parameter.annotation, option])
