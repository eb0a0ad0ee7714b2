"""A program as one SQL script. How each engine publishes is in sql/compile/."""

import textwrap

from sqlrec.commands.compile.columns import RESULT_COLUMNS
from sqlrec.commands.compile.program import Program
from sqlrec.dialects import Dialect, Sql
from sqlrec.engines.names import DEFAULT_SCHEMA, split_name
from sqlrec.errors import SqlrecError
from sqlrec.execution.engine import OWNER_MARK
from sqlrec.execution.script import Step, Target
from sqlrec.relations import Table
from sqlrec.templates import render

CLASH = "The table {} was not made by sqlrec, so it is left alone. Compile with another --schema."


def schema_parts(dialect: Dialect, schema: str | None) -> list[str]:
    schema = schema or DEFAULT_SCHEMA
    if (quote := "$$" if dialect.name == "snowflake" else "$sqlrec$") in schema:
        raise SqlrecError(f"A script cannot quote {quote} in a name. Choose another --schema.")
    return [schema] if dialect.name in ("duckdb", "postgres") else split_name(schema)


def target(dialect: Dialect, place: list[str]) -> Target:
    def step(name: str, kind: str) -> str:
        # Spark's temporary objects are all views, and Snowflake's belong to a schema.
        in_schema = dialect.name == "snowflake" or (dialect.name, kind) == ("spark", "table")
        return dialect.identifier(*place, f"{name}__step") if in_schema else name

    # BigQuery has no temporary views. Snowflake's would look for a bare name in their own schema.
    has_views = dialect.name not in ("bigquery", "snowflake")
    return Target(dialect, step, lambda _, parts: Table(dialect.identifier(*parts)), has_views)


def write_script(program: Program, place: list[str]) -> str:
    dialect = program.dialect
    named = target(dialect, place).step

    def statement(step: Step, name: str) -> dict[str, object]:
        comment = [Sql(line) for line in step.comment]
        return {"kind": Sql(step.kind), "relation": Sql(name), "comment": comment, "select": step.body}

    def result(step: Step) -> dict[str, object]:
        relation = dialect.identifier(*place, step.name)
        return statement(step, relation) | {
            "name": Sql(step.name),
            "listed_as": dialect.stored(step.name),
            "new": Sql(named(f"sqlrec_new_{step.name}", "view")),
            "columns": [Sql(column) for column in RESULT_COLUMNS[step.name]],
            "clash": CLASH.format(relation),
        }

    return (
        render(
            dialect,
            "compile/script",
            title=Sql(program.title),
            settings=[Sql(line) for line in textwrap.wrap(", ".join(program.settings), 105)],
            caveat=[Sql(line) for line in textwrap.wrap(program.caveat, 105)],
            place=dialect.identifier(*place),
            schema=dialect.stored(place[-1]),
            information_schema=dialect.identifier(*place[:-1], "information_schema"),
            steps=[statement(step, named(step.name, step.kind)) for step in program.steps],
            results=list(map(result, program.results)),
            mark=OWNER_MARK,
        )
        + "\n"
    )
