"""Render the templates in sql/. A parameter becomes a literal, unless it is `Sql` or a `Relation`."""

import dataclasses
from collections.abc import Callable, Mapping, MutableMapping
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, partial
from importlib import import_module
from itertools import chain, repeat
from typing import Any

import jinja2

from sqlrec.dialects import Dialect, Sql
from sqlrec.relations import Placeholder, Relation, Statement, Table, reads_of

Rename = Callable[[Sql | Relation], Sql | Relation]

#: A count since 1970 is in the first unit whose limit it is below: (limit, microseconds in the unit).
#: A limit is in the year 5138 in its own unit, and in 1973 in the next.
EPOCH_UNITS = ((1e11, 1e6), (1e14, 1e3), (1e17, 1.0), (1e20, 1e-3))

#: What the template being rendered has named so far.
_reads: ContextVar[list[Table | Placeholder]] = ContextVar("reads")


class _Text(str):
    """A user's text: it compares as itself, and prints as a quoted literal wherever a template puts it."""

    literal: str

    def __str__(self) -> str:
        return self.literal


def render(dialect: Dialect, template: str, /, **params: Any) -> Statement:
    """The text of sql/<template>.sql."""
    return render_renamed(dialect, template, params, lambda given: given)


def render_renamed(dialect: Dialect, template: str, params: Mapping[str, Any], rename: Rename) -> Statement:
    """`render`, with what `rename` gives in the place of each `Sql` and `Relation` among the parameters."""
    bound = {name: _bind(dialect, value, rename) for name, value in params.items()}
    _reads.set(reads := list[Table | Placeholder]())
    text = _environment(dialect).get_template(f"{template}.sql").render(bound)
    return Statement.reading(text.strip(), reads)


def _bind(dialect: Dialect, value: Any, rename: Rename) -> Any:
    if isinstance(value, Sql | Relation):
        return rename(value)
    if isinstance(value, str):
        text = _Text(value)
        text.literal = dialect.literal(value)
        return text
    if isinstance(value, Mapping):
        return {_bind(dialect, key, rename): _bind(dialect, each, rename) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_bind(dialect, each, rename) for each in value]
    if dataclasses.is_dataclass(value):
        return {
            field.name: _bind(dialect, getattr(value, field.name), rename)
            for field in dataclasses.fields(value)
        }
    return value


class _Environment(jinja2.Environment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        # `data.items` must be the table of that name, and not the method of dict.
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)

    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        # Each render copies these, and jinja's own ChainMap is slow to copy.
        return {**self.globals, **(d or {})}


class _BytecodeCache(jinja2.FileSystemBytecodeCache):
    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        # A full disk must not stop anyone from reading their results.
        with suppress(OSError):
            super().dump_bytecode(bucket)


def _bytecode_cache() -> jinja2.BytecodeCache | None:
    """Compiling templates would be a third of `sqlrec recommend`. jinja keeps them in a private temporary folder."""
    try:
        return _BytecodeCache(pattern=f"sqlrec-{jinja2.__version__}-%s.cache")
    except (OSError, RuntimeError):
        return None


@cache
def _environment(dialect: Dialect) -> jinja2.Environment:
    def literal(value: Any) -> Sql:
        return dialect.literal(str(value) if isinstance(value, Relation) else value)

    def constant(value: Any) -> Any:
        if isinstance(value, Sql | Relation):
            _reads.get().extend(reads_of(value))
        return value if isinstance(value, str | Relation | jinja2.Undefined) else dialect.literal(value)

    # The context argument keeps jinja from folding constants, which would fix one dialect's spelling
    # in the bytecode that all of them share.
    environment = _Environment(
        loader=jinja2.FileSystemLoader(list(import_module("sqlrec.sql").__path__)),
        undefined=jinja2.StrictUndefined,
        finalize=jinja2.pass_context(lambda _, value: constant(value)),
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=_bytecode_cache(),
    )
    environment.filters["literal"] = jinja2.pass_context(lambda _, value: literal(value))
    environment.filters["identifier"] = jinja2.pass_context(lambda _, *parts: dialect.identifier(*parts))
    environment.tests["uuid"] = lambda text: len(text) == 36 and text.count("-") == 4
    environment.tests["list_type"] = lambda name: name.endswith("[]")
    environment.globals.update(
        dialect=dialect.name, double=dialect.double, text=dialect.text, epoch_units=EPOCH_UNITS
    )
    # `{% set where = where_and() %}` makes `{{ where() }}` write "where" once, and "and" from then on.
    environment.globals["where_and"] = lambda: partial(next, chain(["where"], repeat("    and")))
    macros = vars(environment.get_template("macros/dialects.sql").module)
    environment.globals.update({name: macro for name, macro in macros.items() if not name.startswith("_")})
    return environment
