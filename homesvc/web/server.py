"""Serves the pages from a thread of the daemon. No fault here stops the listening."""

import logging
import socket
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from homesvc.daemon.service import Daemon
from homesvc.home.config import Web
from homesvc.home.errors import SettingsError

log = logging.getLogger(__name__)

RETRY_SECONDS = 2
MOST_CONNECTIONS = 200
LARGEST_MESSAGE = 2_000


@contextmanager
def serve_pages(daemon: Daemon, port: int | None) -> Iterator[None]:
    """`port` overrides the one in config.toml."""
    pages = _Pages(daemon, port)
    thread = threading.Thread(target=pages.run, name="pages", daemon=True)
    thread.start()
    try:
        yield
    finally:
        pages.closed.set()
        thread.join(5)


class _Pages:
    def __init__(self, daemon: Daemon, port: int | None) -> None:
        self.closed = threading.Event()
        self._daemon = daemon
        self._port = port

    def run(self) -> None:
        # Imported in this thread, so that the box listens without waiting for the web framework.
        from homesvc.web.app import make_app
        from homesvc.web.site import Site

        self._app = make_app(Site(self._daemon))
        last_good: Web | None = None
        while not self.closed.is_set():
            wanted = self._wanted()
            try:
                self._serve(wanted, wanted, lambda: self._daemon.health.report("website", None))
                last_good = wanted
            except SettingsError as error:
                self._fall_back(last_good, wanted, str(error))

    def _fall_back(self, last_good: Web | None, wanted: Web, problem: str) -> None:
        report = self._daemon.health.report
        if last_good:
            with suppress(SettingsError):
                kept = f"{problem} The last good settings are in use."
                self._serve(last_good, wanted, lambda: report("website", kept))
                return
        report("website", f"{problem} Spoken commands still work.")
        self.closed.wait(RETRY_SECONDS)

    def _wanted(self) -> Web:
        settings = self._daemon.home.config.web
        return settings.model_copy(update={"port": self._port or settings.port, "names": ()})

    def _serve(self, settings: Web, wanted: Web, started: Callable[[], None]) -> None:
        """Until the daemon stops, or config.toml no longer asks for `wanted`."""
        import uvicorn

        from homesvc.web.addresses import is_loopback, link

        root, pages = self._daemon.home.root, self

        class Server(uvicorn.Server):
            async def on_tick(self, counter: int) -> bool:
                over = pages.closed.is_set() or pages._wanted() != wanted
                return await super().on_tick(counter) or over

        config = uvicorn.Config(
            self._app,
            lifespan="off",
            log_config=None,
            log_level="error",
            proxy_headers=False,
            server_header=False,
            limit_concurrency=MOST_CONNECTIONS,
            timeout_graceful_shutdown=2,
            ws="websockets-sansio",
            ws_max_size=LARGEST_MESSAGE,
            ws_per_message_deflate=False,
            ssl_certfile=root / settings.certificate if settings.certificate else None,
            ssl_keyfile=root / settings.key if settings.key else None,
            ssl_keyfile_password="none",  # Without one, OpenSSL would ask at the terminal.
            ssl_version=ssl.PROTOCOL_TLS_SERVER,
        )
        try:
            config.load()
        except OSError:
            raise SettingsError(
                'config.toml: [web] "certificate" and "key" must be a matching pair of PEM files '
                "that the box can read, with no passphrase."
            ) from None
        with _listen(settings) as listener:
            started()
            local = is_loopback(settings.host) or settings.host in ("0.0.0.0", "::")
            address = link(settings, "localhost" if local else settings.host)
            log.info("The tablet is at %s and the caretaker's pages at %scare", address, address)
            Server(config).run([listener])


def _listen(settings: Web) -> socket.socket:
    try:
        six = ":" in settings.host
        listener = socket.create_server(
            (settings.host, settings.port),
            family=socket.AF_INET6 if six else socket.AF_INET,
            dualstack_ipv6=six,
        )
    except (OSError, ValueError, TypeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (")[0]
        raise SettingsError(
            f"The pages cannot be served at {settings.host}, port {settings.port} ({cause}). "
            'Change "host" or "port" under [web] in config.toml.'
        ) from None
    # Connections inherit this. Without it, a view would wait 40 ms behind the last level.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
