"""Whatever stops a command, the database is as before or as after, and the next run works."""

import random
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

import sqlrec
from benchmarks import soak
from sqlrec.engines.duckdb import file as duckdb_file
from sqlrec.errors import SqlrecError
from tests.file_helpers import held_open
from tests.helpers import events, random_events

DB = Path("sqlrec.duckdb")


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults") / "prepared"
    soak.prepare(folder)
    return folder


@pytest.fixture
def here(prepared, tmp_path):
    shutil.copytree(prepared, tmp_path, dirs_exist_ok=True)
    return tmp_path


def command(*arguments, **options):
    # Without -B, a limit on file size would leave cut-off bytecode in the checkout.
    return subprocess.run(
        [sys.executable, "-B", "-m", "sqlrec", *arguments], capture_output=True, text=True, **options
    )


def assert_one_clear_error(outcome):
    assert outcome.returncode == 1
    assert "Traceback" not in outcome.stderr
    assert outcome.stderr.splitlines()[-1].startswith("Error: "), outcome.stderr


@pytest.mark.slow
@pytest.mark.parametrize("name", soak.COMMANDS)
def test_a_killed_command_leaves_the_old_state_or_the_new(prepared, name):
    trial = soak.Trial(prepared, name)
    late = trial.steps - (8 if name in ("publish", "forget", "rollback") else 0)
    assert trial.kill(signal.SIGKILL, step=late) == "new"
    early = {"build": signal.SIGINT, "load": signal.SIGTERM}.get(name, signal.SIGKILL)
    assert trial.kill(early, step=trial.steps // (12 if name == "guard" else 3)) == "old"


@pytest.mark.parametrize(
    ("name", "size"), [("load", 100), ("publish", 2000), ("forget", 200_000), ("export", 100)]
)
def test_a_full_disk_is_one_message_and_loses_nothing(here, name, size):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    old = soak.state(here)
    outcome = command(*soak.COMMANDS[name], preexec_fn=fill_the_disk)
    assert_one_clear_error(outcome)
    assert "The disk is full" in outcome.stderr
    if name == "forget":
        # The erasure fits in the log, and the new files do not.
        assert "run this `forget` again" in outcome.stderr
    else:
        assert soak.state(here) == old
    assert soak.run(here, *soak.COMMANDS[name])[0] == 0
    assert soak.state(here) != old
    assert (soak.files_naming_the_person(here) == []) == (name == "forget")


@pytest.mark.parametrize("name", ["load", "build", "publish", "forget"])
def test_a_tiny_memory_limit_names_the_option_and_loses_nothing(here, cli, name):
    old = soak.state(here)
    assert "--memory-limit" in cli(*soak.COMMANDS[name], "--memory-limit", "600KB", ok=False).err
    assert soak.state(here) == old


def test_a_second_run_at_the_same_time_gets_one_line(here, cli):
    with held_open(DB, read_only=False):
        for arguments in soak.COMMANDS.values():
            assert cli(*arguments, ok=False).err == (
                "Error: sqlrec.duckdb is in use by another process. Try again when that has finished.\n"
            )
    cli("build")


def test_a_second_connection_in_one_process_keeps_the_lock(here):
    with sqlrec.connect(), sqlrec.connect():
        assert "in use by another process" in command("build").stderr


def test_a_new_database_never_replaces_one_that_another_run_has_just_made(here):
    before = DB.read_bytes()
    duckdb_file.create_file(DB)
    assert DB.read_bytes() == before


@pytest.mark.slow
def test_thirty_rebuilds_do_not_grow_the_file():
    sizes = []
    for night in range(31):
        with sqlrec.connect(threads=1) as rec:
            rec.build(None if night else random_events(0, users=500, items=60, rows=4000), model="popular")
        sizes.append(DB.stat().st_size)
    # The old tables and the new are in the file together for a moment, so it settles in the first few nights.
    assert max(sizes[5:]) <= max(sizes[:5]), sizes
    assert not Path("sqlrec.duckdb.wal").exists()


def scrambled(data, start, end):
    return data[:start] + random.Random(0).randbytes(len(data[start:end])) + data[end:]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "is not a DuckDB database"),
        (lambda data: b"user,item\nu1,a\n", "is not a DuckDB database"),
        (lambda data: b"SQLite format 3\0" + bytes(4080), "is not a DuckDB database"),
        (lambda data: data[:5000], "is damaged"),
        (lambda data: data[: len(data) // 2], "is damaged"),
        (lambda data: scrambled(data, 4096, 12288), "is damaged"),
        (lambda data: scrambled(data, 12288, None), "is damaged"),
    ],
    ids=["empty", "csv", "sqlite", "cut early", "cut in half", "headers", "blocks"],
)
def test_a_damaged_or_foreign_file_is_refused_and_left_alone(here, cli, damage, message):
    data = damage(DB.read_bytes())
    Path("other.db").write_bytes(data)
    for arguments in (*soak.COMMANDS.values(), ["recommend", "--user", "u1"]):
        assert message in cli(*arguments, "--db", "other.db", ok=False).err
    assert Path("other.db").read_bytes() == data


def test_a_damaged_block_is_named_when_it_is_read(cli):
    with sqlrec.connect() as rec:
        rec.load(random_events(0, users=50_000, items=50_000, rows=100_000))
    with duckdb.connect(DB, read_only=True) as connection:
        [(block,)] = connection.sql("select max(block_id) from pragma_storage_info('events')").fetchall()
    start = 12288 + block * 262144 + 100
    DB.write_bytes(data := scrambled(DB.read_bytes(), start, start + 50))
    assert "is damaged" in cli("build", "--model", "popular", ok=False).err
    assert DB.read_bytes() == data


def test_a_newer_format_is_refused_and_left_alone(here, cli):
    with duckdb.connect(DB) as connection:
        connection.execute("update sqlrec_state set value = '999' where name = 'format_version'")
    data = DB.read_bytes()
    for arguments in (*soak.COMMANDS.values(), ["status"]):
        assert "Upgrade sqlrec" in cli(*arguments, ok=False).err
    assert DB.read_bytes() == data


def test_a_database_in_a_missing_folder_is_one_message():
    with pytest.raises(SqlrecError, match=r"Cannot open nowhere/a\.duckdb: No such file"):
        sqlrec.connect("nowhere/a.duckdb").load(events("u1:a"))
