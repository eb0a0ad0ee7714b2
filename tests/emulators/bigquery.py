"""Run BigQuery scripts in ZetaSQL, Google's reference engine. See run.py.

It evaluates queries and keeps no tables, so this file keeps them. Every other statement is only parsed.
"""

import re
import sys
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import wasmtime
from zetasql import types
from zetasql.core import ZetaSqlLocalService, wasm_client

CREATE = re.compile(r"(?:--.*\n|\s)*create temporary table (\w+) as\n")
KINDS = {
    "text": "STRING",
    "integer": "INT64",
    "double": "DOUBLE",
    "timestamp": "TIMESTAMP",
    "boolean": "BOOL",
}


def compiled_once(engine, path):
    kept = Path(sys.prefix, f"zetasql-{version('zetasql')}-{version('wasmtime')}.compiled")
    if not kept.exists():
        draft = kept.with_suffix(".draft")
        draft.write_bytes(wasmtime.Module.from_file(engine, path).serialize())
        draft.rename(kept)
    return wasmtime.Module.deserialize_file(engine, str(kept))


wasm_client.Module = SimpleNamespace(from_file=compiled_once)
service = ZetaSqlLocalService.get_instance()
language = types.LanguageOptions.maximum_features()
language.product_mode = types.ProductMode.PRODUCT_EXTERNAL
language.supported_statement_kinds = []
language = language.to_proto()
# The package's own wrappers take longer to convert rows than the engine takes to join them.
Request, Response = types.EvaluateQueryRequest._PROTO_CLASS, types.EvaluateQueryResponse._PROTO_CLASS
_answers = {}


def kind(name):
    return getattr(types.TypeKind, f"TYPE_{KINDS[name]}")


def evaluate(select, tables):
    """`tables` and the result are (columns, content)."""
    request = Request(sql=select)
    request.options.language_options.CopyFrom(language)
    request.options.default_timezone = "UTC"
    catalog = request.simple_catalog
    catalog.builtin_function_options.language_options.CopyFrom(language)
    for alias in ("integer", "bigint"):  # BigQuery's other names for int64.
        catalog.named_type.add(name=alias).type.type_kind = kind("integer")
    for name, (columns, content) in tables.items():
        if re.search(rf"\b{name}\b", select):
            table = catalog.table.add(name=name)
            for column, type_ in columns:
                table.column.add(name=column).type.CopyFrom(type_)
            request.table_content[name].CopyFrom(content)
    # Most scripts begin with the same steps.
    if (key := request.SerializeToString(deterministic=True)) not in _answers:
        done = service.wasm_client.call_grpc_func("ZetaSqlLocalService_EvaluateQuery", request, Response)
        _answers[key] = [(column.name, column.type) for column in done.prepared.columns], done.content
    return _answers[key]


def stored(columns, rows):
    content = types.TableContent().to_proto()
    for row in rows:
        cells = content.table_data.row.add().cell
        for value, name in zip(row, columns.values(), strict=True):
            cell = cells.add()
            if value is not None and name == "timestamp":
                cell.timestamp_value.FromDatetime(datetime.fromisoformat(value).replace(tzinfo=UTC))
            elif value is not None:
                setattr(cell, f"{KINDS[name].lower()}_value", value)
    return [
        (column, types.Type(type_kind=kind(name)).to_proto()) for column, name in columns.items()
    ], content


def plain(cell):
    field = cell.WhichOneof("value")
    if field == "array_value":
        return list(map(plain, cell.array_value.element))
    return field and getattr(cell, field)


def run(script, inputs, results):
    tables = {name: stored(**table) for name, table in inputs.items()}
    for statement in script.split(";\n")[:-1]:
        try:
            if create := CREATE.match(statement):
                tables[create[1]] = evaluate(statement[create.end() :], tables)
            else:
                service.parse(sql_statement=statement, options=types.LanguageOptions.from_proto(language))
        except Exception as error:
            raise RuntimeError(f"{error}\nin:\n{statement}") from None
    found = {name: tables[f"sqlrec_new_{name}"] for name in results}
    return {
        name: [
            {column: plain(cell) for (column, _), cell in zip(columns, row.cell, strict=True)}
            for row in content.table_data.row
        ]
        for name, (columns, content) in found.items()
    }
