"""A program as dbt models: one a step, with sources, column docs and tests."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from sqlrec.commands.compile.columns import RESULT_COLUMNS
from sqlrec.commands.compile.program import Program
from sqlrec.dialects import Dialect
from sqlrec.errors import SqlrecError
from sqlrec.execution.script import Step, Target
from sqlrec.relations import Table

# The first line of every model. A file without it is someone else's.
MARK = "Written by `sqlrec compile`, which will replace this file."
PROJECT_FILE = "dbt_project.yml"
PROJECT = {"name": "sqlrec", "profile": "sqlrec"}
NEVER_NULL = ("user_id", "item_id", "similar_id", "rank", "score", "community", "count")
USUAL_SCHEMAS = {"duckdb": "main", "postgres": "public"}


def target(dialect: Dialect) -> Target:
    return Target(
        replace(dialect, for_dbt=True),
        step=lambda name, _: f"{{{{ ref('{name}') }}}}",
        source=lambda kind, _: Table(f"{{{{ source('sqlrec_{kind}', '{kind}') }}}}"),
    )


def write_project(program: Program, folder: Path) -> list[Path]:
    """Returns the files written. A folder inside a dbt project gets only the models."""
    is_inside = any((parent / PROJECT_FILE).exists() for parent in folder.absolute().parents)
    models = folder if is_inside and not (folder / PROJECT_FILE).exists() else folder / "models" / "sqlrec"
    files = {models / f"{result.name}.sql": _model(program, result) for result in program.results}
    files |= {models / "steps" / f"{step.name}.sql": _model(program, step) for step in program.steps}
    files[models / "sqlrec.yml"] = f"# {MARK}\n" + yaml.safe_dump(_properties(program), sort_keys=False)
    if not is_inside and not (folder / PROJECT_FILE).exists():
        files[folder / PROJECT_FILE] = yaml.safe_dump(PROJECT)
    try:
        for path in files:
            if path.exists() and not _is_ours(path):
                raise SqlrecError(
                    f"sqlrec did not write {path}, so nothing was changed. Choose another --dbt."
                )
        earlier = [*models.glob("*.sql"), *models.glob("steps/*.sql")]
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        for path in earlier:
            if path not in files and _is_ours(path):
                path.unlink()
    except OSError as error:
        raise SqlrecError(f"Cannot write {error.filename}: {error.strerror}.") from None
    return list(files)


def _is_ours(path: Path) -> bool:
    return MARK.encode() in path.read_bytes().partition(b"\n")[0]


def _model(program: Program, step: Step) -> str:
    config = f"materialized='{step.kind}'"
    if (program.dialect.name, step.kind) == ("postgres", "table"):
        # The next model's plan depends on it, and autovacuum would come too late.
        config += ", pre_hook='set local jit = off', post_hook='analyze {{ this }}'"
    return f"-- {MARK}\n{{{{ config({config}) }}}}\n\n{step.select}\n"


def _properties(program: Program) -> dict[str, Any]:
    about = program.dialect.verbatim(
        f"{program.title}, with {', '.join(program.settings)}. {program.caveat}".strip()
    )
    steps = [{"name": step.name, "description": " ".join(step.comment)} for step in program.steps]
    return {
        "version": 2,
        "sources": [_source(program, kind, parts) for kind, parts in program.inputs.tables().items()],
        "models": [_result(result, about) for result in program.results] + steps,
    }


def _source(program: Program, kind: str, parts: list[str]) -> dict[str, Any]:
    # dbt puts quotes around a name, but only its DuckDB adapter escapes those inside it.
    dialect = program.dialect
    spelled = [
        str(dialect.verbatim(part)) if dialect.name == "duckdb" else dialect.identifier(part)[1:-1]
        for part in parts
    ]
    place = dict(zip(("schema", "database"), reversed(spelled[:-1]), strict=False))
    return {
        "name": f"sqlrec_{kind}",
        "schema": USUAL_SCHEMAS.get(program.dialect.name, "{{ target.schema }}"),
        **place,
        "quoting": dict.fromkeys((*place, "identifier"), True),
        "tables": [
            {"name": kind, "identifier": spelled[-1], "description": f"The {kind} that sqlrec reads."}
        ],
    }


def _result(result: Step, about: str) -> dict[str, Any]:
    columns = RESULT_COLUMNS[result.name]
    model: dict[str, Any] = {"name": result.name, "description": " ".join([*result.comment, about])}
    model["columns"] = [
        {"name": name, "description": meaning} | ({"data_tests": ["not_null"]} if name in NEVER_NULL else {})
        for name, meaning in columns.items()
    ]
    if "rank" in columns:
        _, owner, _, listed, *_ = columns
        model["data_tests"] = [
            {
                "unique": {
                    "name": f"{result.name}_has_each_{column}_once_in_a_list",
                    "arguments": {"column_name": f"concat({owner}, ' | ', {column})"},
                }
            }
            for column in ("rank", listed)
        ]
    return model
