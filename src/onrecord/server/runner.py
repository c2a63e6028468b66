"""Validates the address and TLS options of the team server, and runs the server."""

import gc
import logging
import signal
import socket
import ssl
import sys
from collections.abc import Callable

import uvicorn

from onrecord import InputError, Vault
from onrecord.console.connections import BoundedServer, Listener, most_connections
from onrecord.model.value import Value
from onrecord.server.app import create_app
from onrecord.server.repeated_logs import RepeatFilter
from onrecord.team.server_link import is_loopback

_DRAINING_SECONDS = 20
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


class ServerOptions(Value):
    """The server's network options. `rate` is each caller's limit, in requests per minute."""

    host: str
    port: int
    tls_cert: str | None
    tls_key: str | None
    behind_proxy: bool
    rate: int

    def check(self) -> None:
        """Raise `InputError` if the TLS files are unusable, or traffic would be unencrypted.

        Plain HTTP is allowed only on a loopback address or behind a proxy.
        """
        if self.tls_cert:
            _check_certificate(self.tls_cert, self.tls_key)
        elif self.tls_key:
            raise InputError("usage", "--tls-key needs --tls-cert as well.")
        elif not (self.behind_proxy or is_loopback(self.host)):
            raise InputError(
                "needs_tls",
                f"On {self.host!r}, tokens and memory would cross the network in the clear. Give "
                "--tls-cert and --tls-key, or --behind-proxy if a proxy in front provides TLS.",
            )


def serve(vault: Vault, options: ServerOptions, announce: Callable[[str], None]) -> None:
    """Run the server until SIGINT or SIGTERM.

    Args:
        announce: Called with the server's URL once connections are accepted.
    """
    only_loopback = not (options.behind_proxy or options.tls_cert)
    config = uvicorn.Config(
        create_app(vault, per_minute=options.rate, only_loopback=only_loopback),
        ssl_certfile=options.tls_cert,
        ssl_keyfile=options.tls_key,
        proxy_headers=options.behind_proxy,
        # The console's URLs hold what people search for.
        access_log=False,
        log_config=None,
        server_header=False,
        lifespan="on",
        ws="none",
        timeout_graceful_shutdown=_DRAINING_SECONDS,
    )
    log = logging.StreamHandler()
    log.addFilter(RepeatFilter())
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", handlers=[log])
    # What is loaded by now stays, and nearly all that a request makes is freed without a search.
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    with Listener(_listen(options.host, options.port), most_connections()) as listener:
        # Uvicorn finishes its requests and then raises the signal again, which would skip cleanup.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        host = f"[{options.host}]" if ":" in options.host else options.host
        announce(f"{'https' if options.tls_cert else 'http'}://{host}:{listener.getsockname()[1]}")
        BoundedServer(config, listener).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        why = str(getattr(error, "strerror", None) or "not a host's name").partition(" (")[0]
        message = f"Cannot listen on {host!r}, port {port}: {why}. Change --host or --port."
        raise InputError("cannot_listen", message) from error
    # Connections inherit it. Without it, each reply's body waits for its header's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _check_certificate(certificate: str, key: str | None) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise InputError(
            "invalid_certificate",
            "The certificate and key cannot be loaded. Give PEM files that belong together, with "
            "no passphrase on the key.",
        ) from error
