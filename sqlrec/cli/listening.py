"""sqlrec serve"""

from typing import Annotated

import typer

from sqlrec.cli.options import Database
from sqlrec.engines import needing_extra


def serve(
    database: Database,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback needs a key.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port. 0 picks a free one.")] = 8000,
    api_key: Annotated[
        str | None, typer.Option(envvar="SQLREC_API_KEY", help="The key that requests must bring.")
    ] = None,
) -> None:
    """Answer over HTTP, and take new events."""
    with needing_extra("serve"):
        from sqlrec.server.running import serve

    with database.open(read_only=True) as session:
        serve(session, host, port, (api_key or "").strip() or None)
