"""Functions in PostgreSQL. Replacing one keeps its grants, and takes no lock that a caller waits for."""

from sqlrec.dialects import Sql
from sqlrec.engines.postgres.connection import POSTGRES, Connection
from sqlrec.execution.engine import OWNER_MARK
from sqlrec.execution.functions import CART, LENGTH, USUAL_LENGTH, Function
from sqlrec.templates import render


def statements(connection: Connection, schema: str, name: str, function: Function | None) -> list[str]:
    """What makes `name` be `function`, or with None drops it."""
    target, before = (
        POSTGRES.identifier(schema, name),
        dict(connection.fetch("functions", schema=schema)).get(name),
    )
    if function is None:
        return [f"drop function {target}"] if before else []
    mark = f"{OWNER_MARK}, for ids of type {function.id_type}"
    # Only a new function can return another type.
    is_new = before != mark
    granted = connection.fetch("function_grants", schema=schema, name=name) if is_new else []
    create = render(
        POSTGRES,
        "postgres/function",
        name=target,
        function=function,
        takes_list=function.parameter == CART,
        length=LENGTH,
        usual_length=USUAL_LENGTH,
        path=[schema for (schema,) in connection.fetch("trusted_path")],
        body=POSTGRES.literal(function.select),
        mark=mark,
        is_new=is_new,
        grants=[(Sql(role), may_pass_on) for role, may_pass_on in granted],
    )
    # The tables that it reads may get their names later in this transaction.
    return [
        "set local check_function_bodies = off",
        *([f"drop function {target}"] if before and is_new else []),
        create,
    ]
