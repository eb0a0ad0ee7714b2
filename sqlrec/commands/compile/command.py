"""All of `sqlrec compile`."""

from pathlib import Path

from sqlrec.commands.compile.dbt import write_project
from sqlrec.commands.compile.program import Request, record
from sqlrec.commands.compile.script import write_script
from sqlrec.commands.session import Session


def compile_script(session: Session, request: Request) -> str:
    # BigQuery has no temporary views.
    return write_script(record(session, request, views=request.dialect != "bigquery"), session.schema)


def compile_dbt(session: Session, request: Request, folder: str | Path) -> list[Path]:
    return write_project(record(session, request), Path(folder).expanduser())
