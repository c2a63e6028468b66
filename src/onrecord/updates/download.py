"""Downloads one file from the repository, with size and time limits and no credentials."""

import ssl
import threading
import urllib.request
from concurrent.futures import Future
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse
from urllib.parse import urljoin, urlsplit

from onrecord.model.errors import InputError, OnrecordError, StoreError
from onrecord.updates.repository import CONFIGURATION_FILE, Repository

DEADLINE_SECONDS = 300.0

_SOCKET_TIMEOUT_SECONDS = 30.0
_MOST_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)


def download(repository: Repository, name: str, most: int) -> bytes:
    """Return a file from the repository, of at most `most` bytes.

    It is fetched in a thread with an overall deadline, since a server that sends its reply very
    slowly never trips a socket's timeout.

    Raises:
        InputError: The repository has no such file.
        StoreError: The download fails, is too slow or large, or is redirected elsewhere.
    """
    result = Future[bytes]()

    def fetch() -> None:
        try:
            result.set_result(_follow(repository, f"{repository.url}/{name}", most))
        except OnrecordError as error:
            result.set_exception(error)
        except (OSError, HTTPException, ValueError) as error:
            result.set_exception(_failure(repository, error))

    threading.Thread(target=fetch, daemon=True).start()
    try:
        return result.result(DEADLINE_SECONDS)
    except TimeoutError:
        raise StoreError("download_failed", f"{repository.url} is too slow. Try again.") from None


def _follow(repository: Repository, url: str, most: int) -> bytes:
    """Fetch a URL, following only redirects that the repository's configuration allows."""
    # With only these two handlers, urllib follows no redirect and uses no other scheme.
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.ProxyHandler())
    opener.add_handler(urllib.request.HTTPSHandler(context=ssl.create_default_context()))
    first = url
    for _ in range(_MOST_REDIRECTS + 1):
        with opener.open(url, timeout=_SOCKET_TIMEOUT_SECONDS) as response:
            if response.status not in _REDIRECTS:
                return _body(response, first, most)
            url = urljoin(url, response.headers.get("Location", ""))
        if not repository.allows(url):
            parts = urlsplit(url)
            raise StoreError(
                "redirected",
                f"{first} leads out of the repository, to {parts.scheme}://{parts.hostname}. If "
                f"you trust that place, add it to `redirects` in {CONFIGURATION_FILE}.",
            )
    raise StoreError("redirected", f"{first} redirects without end. Check the repository.")


def _body(response: HTTPResponse, url: str, most: int) -> bytes:
    """Return a successful response's body, refusing one that is too large or cut short."""
    if response.status == HTTPStatus.NOT_FOUND:
        raise InputError("not_found", f"There is no {url}. Check the version and the repository.")
    if response.status != HTTPStatus.OK:
        raise StoreError("download_failed", f"{url} answers {response.status}. Try again later.")
    if (response.length or 0) > most or len(data := response.read(most + 1)) > most:
        raise StoreError("too_large", f"{url} is over {most:,} bytes. Check the repository.")
    if response.length:
        raise StoreError("download_failed", f"{url} was cut short. Try again.")
    return data


def _failure(repository: Repository, error: Exception) -> StoreError:
    if isinstance(getattr(error, "reason", None), ssl.SSLCertVerificationError):
        return StoreError(
            "untrusted_server",
            f"The certificate of {repository.url} is not trusted. Check the address, or name "
            "your own authority's certificate in SSL_CERT_FILE.",
        )
    return StoreError(
        "download_failed", f"Cannot download from {repository.url}. Check it and the network."
    )
