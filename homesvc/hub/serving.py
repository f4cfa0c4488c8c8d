"""`homesvc hub serve`: the interface and the dispatcher, in one process."""

import logging
import signal
import socket
import ssl
import sys
from pathlib import Path

import uvicorn

from homesvc.home.addresses import is_loopback
from homesvc.home.errors import HomesvcError
from homesvc.hub.api import make_app
from homesvc.hub.dispatch import Cluster, Processes, dispatching
from homesvc.hub.site import Site, open_hub

log = logging.getLogger(__name__)


def serve(
    site: Site,
    host: str,
    port: int,
    certificate: Path | None,
    key: Path | None,
    workers: int,
    dask: str | None,
) -> None:
    _check_tls(host, certificate, key)
    with open_hub(site) as hub:
        try:
            hub.storage.check()
        except Exception as error:  # Each kind of storage has errors of its own.
            raise HomesvcError(f"The hub's storage cannot be written: {error}") from None
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        with (
            socket.create_server((host, port), family=family, backlog=2048) as door,
            dispatching(hub, Cluster(dask) if dask else Processes(workers)),
        ):
            scheme, port = "https" if certificate else "http", door.getsockname()[1]
            log.info("The hub is listening at %s://%s:%d", scheme, host, port)
            settings = uvicorn.Config(
                make_app(hub),
                ssl_certfile=certificate,
                ssl_keyfile=key,
                log_level="warning",
                timeout_graceful_shutdown=10,
            )
            # uvicorn raises the signal again once it has stopped, and the workers must end too.
            for number in (signal.SIGTERM, signal.SIGINT):
                signal.signal(number, lambda *_: sys.exit())
            uvicorn.Server(settings).run([door])


def _check_tls(host: str, certificate: Path | None, key: Path | None) -> None:
    if bool(certificate) != bool(key):
        raise HomesvcError("--certificate and --key go together. Give both or neither.")
    if certificate:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key)
        except OSError as error:
            raise HomesvcError(
                f"{certificate} and {key} are not a PEM certificate and its key: {error.strerror}."
            ) from None
    elif not is_loopback(host):
        raise HomesvcError(
            f"Voices would travel unencrypted to {host}. Give --certificate and --key, "
            "or keep the hub on 127.0.0.1 behind a proxy that has TLS."
        )
