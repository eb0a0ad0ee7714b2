"""Run Snowflake scripts in fakesnow, which translates them for DuckDB. See run.py."""

import re

import fakesnow
import snowflake.connector

TYPES = {"timestamp": "timestamp_ntz"}


def run(script, inputs, results):
    with fakesnow.patch(), snowflake.connector.connect(database="shop", schema="public") as connection:
        cursor = connection.cursor(snowflake.connector.DictCursor)
        for name, table in inputs.items():
            columns = ", ".join(
                f"{column} {TYPES.get(kind, kind)}" for column, kind in table["columns"].items()
            )
            cursor.execute(f"create table {name} ({columns})")
            row = f"({', '.join(['%s'] * len(table['columns']))})"
            values = [value for each in table["rows"] for value in each]
            cursor.execute(f"insert into {name} values {', '.join([row] * len(table['rows']))}", values)
        # It has no Snowflake Scripting, which only makes the schema.
        cursor.execute("create schema sqlrec")
        cursor.execute("use schema public")
        for statement in re.sub(r"(?s)execute immediate \$\$.*?\$\$;", "", script).split(";\n")[:-1]:
            try:
                # DuckDB keeps temporary tables outside any schema.
                cursor.execute(statement.replace("replace temporary table", "replace table"))
            except Exception as error:
                raise RuntimeError(f"{error}\nin:\n{statement}") from None
        return {
            name: list(map(plain, cursor.execute(f"select * from sqlrec.{name}").fetchall()))
            for name in results
        }


def plain(row):
    return {name.lower(): value for name, value in row.items()}
