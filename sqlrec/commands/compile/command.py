"""All of `sqlrec compile`."""

from pathlib import Path

from sqlrec.commands.compile import dbt, script
from sqlrec.commands.compile.program import Request, record
from sqlrec.commands.session import Session
from sqlrec.dialects import DIALECTS, Dialect
from sqlrec.errors import unknown


def compile_script(session: Session, request: Request) -> str:
    dialect = _dialect(request)
    place = script.schema_parts(dialect, session.schema)
    return script.write_script(record(session, request, script.target(dialect, place)), place)


def compile_dbt(session: Session, request: Request, folder: str | Path) -> list[Path]:
    program = record(session, request, dbt.target(_dialect(request)))
    return dbt.write_project(program, Path(folder).expanduser())


def _dialect(request: Request) -> Dialect:
    if request.dialect not in DIALECTS:
        raise unknown("dialect", request.dialect, DIALECTS)
    return DIALECTS[request.dialect]
