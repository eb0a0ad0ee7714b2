"""Who may ask: on loopback, any program but no other site's page; with a key, whoever has the key."""

import hmac
import ipaddress
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException

from sqlrec.errors import SqlrecError


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


@lru_cache
def _names_loopback(header: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{header}").hostname)
    except ValueError:
        return False


def check_address(host: str, api_key: str | None) -> None:
    if not (api_key or is_loopback(host)):
        raise SqlrecError(
            f'Other machines can reach --host "{host}", so it needs a key. '
            "Put a long random one in the environment variable SQLREC_API_KEY."
        )


def check_key(headers: Headers, api_key: str) -> None:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    given = token.strip() if scheme.lower() == "bearer" else headers.get("x-api-key", "")
    if not hmac.compare_digest(given.encode("latin-1"), api_key.encode()):
        message = 'The API key is missing or wrong. Send it in the header "Authorization: Bearer KEY".'
        raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


def check_site(headers: Headers, is_page: bool) -> None:
    """A browser lets any page send requests to loopback, also under a name that the page's owner has pointed there."""
    host = headers.get("host", "")
    if not _names_loopback(host):
        raise HTTPException(
            403, "The Host must be localhost. To serve under another name, set SQLREC_API_KEY."
        )
    # An image or a link on another site sends no Origin.
    is_foreign = not is_page and headers.get("sec-fetch-site") in ("cross-site", "same-site")
    if is_foreign or headers.get("origin", f"http://{host}") != f"http://{host}":
        raise HTTPException(
            403, "Pages of another Origin may not call this server. Call it from your site's backend."
        )
