"""A throwaway PostgreSQL server on loopback, for the benchmarks and the tests."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])


def program(name: str) -> str:
    # Debian keeps the server's programs off the path.
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin") or max(
        Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None
    )
    if not found:
        raise FileNotFoundError(f"PostgreSQL's {name} is not installed. On Debian, run .ci/servers.")
    return str(found)


@contextmanager
def running_postgres(*settings: str, replica_of: str = "") -> Iterator[str]:
    """The URL of a new server, which asks for a password."""
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
    port, password = free_port(), secrets.token_hex(8)
    with tempfile.TemporaryDirectory() as folder:

        def run(name: str, *arguments: str) -> None:
            command = [program(name), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(folder, user)
        if replica_of:
            password = urlsplit(replica_of).password or ""
            run("pg_basebackup", "-d", replica_of, "-R", "-c", "fast", "--no-sync")
        else:
            Path(folder, "password").write_text(password)
            run(
                "initdb",
                "-U",
                "tester",
                "--pwfile=password",
                "-A",
                "scram-sha-256",
                "-E",
                "UTF8",
                "--no-sync",
            )
        settings = (f"port={port}", "listen_addresses=127.0.0.1", "unix_socket_directories=", *settings)
        run("pg_ctl", "start", "-l", "log", "-o", " ".join(f"-c {setting}" for setting in settings))
        try:
            yield f"postgresql://tester:{password}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
