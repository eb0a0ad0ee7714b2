"""The command line: a thin layer over the code that the Python API calls."""

import atexit
import gc
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from sqlrec import files
from sqlrec.cli import output
from sqlrec.cli.options import as_command
from sqlrec.engines.duckdb.engine import is_interrupt
from sqlrec.errors import SqlrecError

# Each command is the function of that name in this module of the package.
COMMANDS = {
    "load": "loading",
    "unload": "loading",
    "embed": "embedding",
    "build": "building",
    "recommend": "serving",
    "similar": "serving",
    "rank": "serving",
    "audience": "serving",
    "explain": "operating",
    "predict": "predicting",
    "itemsets": "mining",
    "rules": "mining",
    "evaluate": "evaluating",
    "tune": "tuning",
    "status": "operating",
    "experiment": "experimenting",
    "rollback": "maintaining",
    "query": "reading",
    "export": "reading",
    "compile": "compiling",
    "serve": "listening",
    "forget": "maintaining",
}


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"sqlrec {version('sqlrec')}")
        raise typer.Exit


def _root(
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """A recommender that lives in the database."""


def make_app(only: str | None = None) -> typer.Typer:
    """The application, with one command or with all. Each one imported adds to the start-up time."""
    app = typer.Typer(
        add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback()(_root)
    for name in [only] if only in COMMANDS else COMMANDS:
        app.command(name)(as_command(getattr(import_module(f"sqlrec.cli.{COMMANDS[name]}"), name)))
    return app


def _flush() -> None:
    """Left until the exit, a failure to write would be a traceback."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        arguments = sys.argv[1:]
        # Importing and exiting would otherwise spend a tenth of their time looking for garbage.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        # While another thread imports numba, each return from DuckDB waits this long for its turn.
        sys.setswitchinterval(0.0002)
        # BLAS starts a thread a core on import, and they spin while they wait.
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
        output.allow_any_text()
    try:
        with files.tidy_on_sigterm(), output.notices_on_stderr():
            try:
                make_app(arguments[0] if arguments else None)(arguments, prog_name="sqlrec")
            finally:
                _flush()
    except SqlrecError as error:
        print(f"Error: {output.printable(str(error), keep_lines=True)}", file=sys.stderr)
        sys.exit(1)
    except RuntimeError as error:
        # The queries that open and copy files run outside an engine, which would have translated this.
        if not is_interrupt(error):
            raise
        sys.exit(130)
    except MemoryError:
        sys.exit(
            "Error: Ran out of memory. Lower the model's size settings, such as k, factors or block_size."
        )
    except OSError as error:
        # A reader such as `head` closes the pipe when it has all that it wants.
        if not isinstance(error, BrokenPipeError):
            place = f"{output.printable(str(error.filename))}: " if error.filename else ""
            sys.exit(f"Error: {place}{files.reason(error)}")
