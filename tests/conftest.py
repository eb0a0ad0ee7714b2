import gc
import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest

import sqlrec
from sqlrec.cli import main

SAMPLE = Path(__file__).parent.parent / "data"
NEEDS_MORE = ("real_data", "peers", "postgres", "spark", "dbt", "emulators", "browser", "slow")


# As in the command line, since Python's default looks for garbage far too often.
gc.set_threshold(100_000)


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the tests that need data, peers or servers")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--all") or config.getoption("-m"):
        return
    needy = [item for item in items if any(item.get_closest_marker(name) for name in NEEDS_MORE)]
    config.hook.pytest_deselected(items=needy)
    items[:] = [item for item in items if item not in needy]


def pytest_terminal_summary(terminalreporter, config):
    if not (config.getoption("--all") or config.getoption("-m")):
        terminalreporter.write_line(
            f"Left out: the tests marked {', '.join(NEEDS_MORE)}. .ci/run runs them too."
        )


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SQLREC_DB", raising=False)


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets."""
    if not Path(os.environ.get("SQLREC_DATA", "/nowhere")).is_dir():
        pytest.fail("Set SQLREC_DATA to the folder of public data sets.")
    return Path(os.environ["SQLREC_DATA"])


@pytest.fixture(scope="session")
def sample():
    """The folder of the generated recipe site."""
    return SAMPLE


@pytest.fixture
def rec():
    """A recommender on an empty database in memory."""
    with sqlrec.connect(":memory:") as recommender:
        yield recommender


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def rows(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Runs a command in this process, and checks that it succeeds, or with ok=False that it fails."""

    def run(*arguments, ok=True):
        capsys.readouterr()
        code = 0
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code or 0
        outcome = Outcome(code, *capsys.readouterr())
        assert (code == 0) == ok, outcome.err
        return outcome

    return run
