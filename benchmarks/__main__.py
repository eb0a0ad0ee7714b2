"""Find the suites, run the chosen rows and print their tables."""

import argparse
import os
import pkgutil
import platform
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks import report, suites
from benchmarks.harness import Bench, BenchmarkError, DataMissing, Row


def parse_arguments() -> argparse.Namespace:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"{', '.join(names)} (default: all)")
    add("--only", nargs="+", metavar="ROW", help="run only these rows")
    add("--data", type=Path, metavar="DIR", default=os.environ.get("SQLREC_DATA"))
    add("--work", type=Path, metavar="DIR", default=Path(tempfile.gettempdir(), "sqlrec-bench"))
    add("--scale", type=float, metavar="F", default=1.0, help="multiply the size of each input")
    add("--repeat", type=int, metavar="N", default=1, help="report the median of N runs")
    arguments = parser.parse_args()

    if not 0 < arguments.scale < float("inf") or arguments.repeat < 1:
        parser.error("--scale must be above 0, and --repeat at least 1")
    for name in arguments.suites:
        if name not in names:
            parser.error(f"there is no suite {name}. There are: {', '.join(names)}")
    arguments.rows = {
        name: import_module(f"{suites.__name__}.{name}").ROWS for name in arguments.suites or names
    }
    known = dict.fromkeys(row for rows in arguments.rows.values() for row in rows)
    for name in arguments.only or []:
        if name not in known:
            parser.error(f"there is no row {name}. There are: {', '.join(known)}")
    return arguments


def run_row(bench: Bench, name: str, row: Row) -> bool:
    """Print the row's lines, and return whether it ran without a fault."""
    try:
        for result in row(bench):
            print(report.line(name, result.cells()), flush=True)
    except DataMissing as error:
        print(report.remark(name, f"not run: {error}"), flush=True)
    except BenchmarkError as error:
        print(report.remark(name, "FAILED"), flush=True)
        print(error, file=sys.stderr)
        return False
    return True


def main() -> int:
    arguments = parse_arguments()
    bench = Bench(arguments.work.resolve(), arguments.data, arguments.scale, arguments.repeat)
    print(
        f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, "
        f"scale {bench.scale:g}, median of {bench.repeat}."
        + (" The goals are set for scale 1." if bench.scale != 1 else "")
    )
    sound = True
    for suite, rows in arguments.rows.items():
        chosen = [name for name in rows if not arguments.only or name in arguments.only]
        if chosen:
            print(f"\n## {suite}\n\n{report.HEADER}", flush=True)
        for name in chosen:
            sound &= run_row(bench, name, rows[name])
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main())
