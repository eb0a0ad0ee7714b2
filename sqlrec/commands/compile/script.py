"""A program as one SQL script. How each engine publishes is in sql/compile/."""

from sqlrec.commands.compile.columns import RESULT_COLUMNS
from sqlrec.commands.compile.program import Program
from sqlrec.dialects import Sql
from sqlrec.engines.names import DEFAULT_SCHEMA, split_name
from sqlrec.errors import SqlrecError
from sqlrec.execution.engine import OWNER_MARK
from sqlrec.execution.script import Step
from sqlrec.templates import render


def write_script(program: Program, schema: str | None) -> str:
    dialect, schema = program.dialect, schema or DEFAULT_SCHEMA
    if "$sqlrec$" in schema:
        raise SqlrecError("A script cannot quote $sqlrec$ in a name. Choose another --schema.")
    place = [schema] if dialect.name in ("duckdb", "postgres") else split_name(schema)
    names = {kind: dialect.identifier(*parts) for kind, parts in program.inputs.tables().items()}
    for step in program.steps:
        # Spark's temporary objects are all views, and Snowflake's belong to a schema.
        in_schema = dialect.name == "snowflake" or (dialect.name, step.kind) == ("spark", "table")
        names[step.name] = dialect.identifier(*place, f"{step.name}__step") if in_schema else Sql(step.name)
    names |= {result.name: dialect.identifier(*place, result.name) for result in program.results}

    def statement(step: Step) -> dict[str, object]:
        return {
            "name": Sql(step.name),
            "kind": Sql(step.kind),
            "relation": names[step.name],
            "comment": [Sql(line) for line in step.comment],
            "select": step.body(names.__getitem__),
            "columns": Sql(", ".join(RESULT_COLUMNS.get(step.name, ()))),
        }

    return (
        render(
            dialect,
            "compile/script",
            title=Sql(program.title),
            settings=[Sql(line) for line in program.settings],
            parts=place,
            place=dialect.identifier(*place),
            steps=[statement(step) for step in program.steps],
            results=[statement(result) for result in program.results],
            mark=OWNER_MARK,
        )
        + "\n"
    )
