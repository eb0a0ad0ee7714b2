"""Start the server, and stop it in good order."""

import logging
import socket
from contextlib import closing, suppress

import uvicorn

from sqlrec.commands.session import Session
from sqlrec.errors import SqlrecError
from sqlrec.files import tidy_on_sigterm
from sqlrec.server.app import make_app
from sqlrec.server.guards import check_address
from sqlrec.server.service import Service

log = logging.getLogger("sqlrec")

SECONDS_TO_FINISH = 10


def serve(session: Session, host: str, port: int, api_key: str | None) -> None:
    """Returns on Ctrl-C."""
    check_address(host, api_key)
    with _bound(host, port) as listener, tidy_on_sigterm(), closing(Service(session)) as service:
        # Requests are not logged, since their addresses name people.
        config = uvicorn.Config(
            make_app(service, api_key),
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=SECONDS_TO_FINISH,
        )
        name = f"[{host}]" if ":" in host else host
        log.info(
            "Serving at http://%s:%d, which is also the console. Ctrl-C stops it.",
            name,
            listener.getsockname()[1],
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _bound(host: str, port: int) -> socket.socket:
    """A port that is taken shows before the models are loaded."""
    listener = socket.socket(
        socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP
    )
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
        listener.listen()
    except OSError as error:
        listener.close()
        raise SqlrecError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Change --host or --port."
        ) from None
    return listener
