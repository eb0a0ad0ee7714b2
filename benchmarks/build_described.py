"""Load a log and its titles, and build one model. Usage: python -m benchmarks.build_described MODEL LOG FOLDER"""

import sys
from pathlib import Path

from sqlrec import cli

CONFIG = """
[models.item-knn]
similarity = "cosine"
k = 100
shrink = 0

[models.svd]
factors = 32

[models.nmf]
factors = 32

[models.ensemble]
members = ["item-knn", "svd"]
"""


def sqlrec(*arguments: str) -> None:
    """One command, in this process."""
    try:
        cli.main(list(arguments))
    except SystemExit as stop:
        if stop.code:
            raise


def main(model: str, log: str, folder: Path) -> None:
    (folder / "sqlrec.toml").write_text(CONFIG)
    options = ["--db", str(folder / "sqlrec.duckdb"), "--config", str(folder / "sqlrec.toml")]
    if model in ("content", "switch"):
        sqlrec("load", f"{log}.items.csv", "--as", "items", *options)
    sqlrec("build", log, "--model", model, *options)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
