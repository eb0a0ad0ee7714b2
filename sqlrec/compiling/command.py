"""All of `sqlrec compile`."""

from pathlib import Path

from sqlrec.compiling.dbt import write_project
from sqlrec.compiling.program import Request, record
from sqlrec.compiling.script import write_script
from sqlrec.session import Session


def compile_script(session: Session, request: Request) -> str:
    # BigQuery has no temporary views.
    return write_script(record(session, request, views=request.dialect != "bigquery"), session.schema)


def compile_dbt(session: Session, request: Request, folder: str | Path) -> list[Path]:
    return write_project(record(session, request), Path(folder).expanduser())
