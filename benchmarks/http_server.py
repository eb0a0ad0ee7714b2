"""A web server as a process of its own on loopback, for the benchmarks and the tests."""

import http.client
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Self

from benchmarks.postgres_server import free_port

SECONDS_TO_START = 600


class Server:
    def __init__(self, command: Callable[[str], Sequence[str | Path]], folder: Path) -> None:
        """`command` takes the port."""
        self.port, self._command, self._folder = free_port(), command, folder
        self.url, self.log = f"http://127.0.0.1:{self.port}", folder / f"server-{self.port}.log"

    def start(self) -> None:
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).resolve().parent.parent)}
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self._command(str(self.port)), cwd=self._folder, env=environment, stdout=log, stderr=log
            )
        deadline = time.monotonic() + SECONDS_TO_START
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError):
                self.ask("/healthz")
                return
            time.sleep(0.1)
        self.kill()
        raise RuntimeError(f"The server did not start:\n{self.log.read_text()}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def ask(self, path: str, body: Any = None) -> Any:
        """The reply to a GET, or with a body to a POST. Raises OSError unless its status is 200."""
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            try:
                connection.request(
                    "GET" if body is None else "POST", path, None if body is None else json.dumps(body)
                )
                response = connection.getresponse()
                content = response.read()
            except http.client.HTTPException as error:
                raise OSError(error) from error
        if response.status != 200:
            raise OSError(f"{path} gave {response.status}: {content.decode()}")
        return json.loads(content or "null")

    def memory(self) -> int:
        """Resident bytes."""
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * os.sysconf(
            "SC_PAGE_SIZE"
        )

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()


def sqlrec_server(folder: Path, *options: str) -> Server:
    return Server(lambda port: [sys.executable, "-m", "sqlrec", "serve", "--port", port, *options], folder)
