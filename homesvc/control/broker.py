"""Messages to and from the MQTT broker. Nothing waits in a queue for the broker to return."""

import logging
import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from paho.mqtt.client import topic_matches_sub

from homesvc.control.connection import ANSWER_SECONDS, Connection, SilenceError
from homesvc.home.config import Mqtt
from homesvc.home.errors import EquipmentError
from homesvc.home.health import Health

log = logging.getLogger(__name__)

RETRY_SECONDS = 1
KEEPALIVE_SECONDS = 15

Handler = Callable[[str, bytes, bool], None]
"""Takes a topic, a payload, and whether the broker had retained it. It must not wait."""


class Broker:
    """Keeps a connection up from a thread of its own, once it has been started."""

    def __init__(self, settings: Mqtt, root: Path, health: Health) -> None:
        self.will: tuple[str, str] | None = None
        """The topic and text that the broker publishes, and retains, if the box vanishes."""
        self.on_connect: list[Callable[[], None]] = []
        self.on_loss: list[Callable[[], None]] = []
        self._settings = settings
        self._ca_file = root / settings.ca_file if settings.ca_file else None
        self._port = settings.port or (8883 if settings.tls else 1883)
        self._name = f"The MQTT broker at {settings.host}:{self._port}"
        self._silent = f"{self._name} does not answer. Start it, or correct [mqtt] in config.toml."
        self._problem = self._silent
        self._health = health
        self._handlers: list[tuple[str, Handler]] = []
        self._connection: Connection | None = None
        self._turn = threading.Lock()
        self._tries = 0
        self._tried = threading.Condition()
        self._wanted = threading.Event()
        self._closed = False

    def start(self) -> None:
        threading.Thread(target=self._stay_connected, name="broker", daemon=True).start()

    def listen(self, topic: str, handler: Handler) -> None:
        """Subscribe, now and on every new connection."""
        with self._tried:
            self._handlers.append((topic, handler))
            if self._connection:
                self._connection.client.subscribe(topic)

    def publish(self, topic: str, payload: str) -> bool:
        """Send a command, never late or retained. False if the broker knows of no listener."""
        connection = self.catch_up()
        with self._turn:
            try:
                return connection.deliver(topic, payload, self._name)
            except SilenceError:
                raise EquipmentError(self._silent) from None

    def tell(self, topic: str, payload: str, retain: bool = False) -> None:
        """Send what does no harm if it is lost or late. It never waits."""
        if connection := self._connection:
            connection.client.publish(topic, payload, retain=retain)

    def catch_up(self) -> Connection:
        """Make sure that the broker is awake, and that its reports so far have been read."""
        # A broker whose machine has restarted is found out only by the first try.
        for _ in range(2):
            connection = self._current()
            with self._turn:
                try:
                    if connection.answers():
                        return connection
                except SilenceError:
                    break
        raise EquipmentError(self._silent)

    def close(self) -> None:
        self._closed = True
        self._wanted.set()
        if connection := self._connection:
            connection.client.disconnect()
            if not connection.ended.wait(ANSWER_SECONDS):
                connection.abandon()

    def _current(self) -> Connection:
        """If there is no connection, try for one at once."""

        def live() -> Connection | None:
            connection = self._connection
            return connection if connection and not connection.ended.is_set() else None

        with self._tried:
            if not live():
                tries = self._tries
                self._wanted.set()
                patience = ANSWER_SECONDS if tries else 2 * ANSWER_SECONDS
                self._tried.wait_for(lambda: self._tries > tries, patience)
            if connection := live():
                return connection
        raise EquipmentError(self._problem)

    def _stay_connected(self) -> None:
        while not self._closed:
            for modern in (True, False):
                connection = Connection(modern, self._dispatch)
                problem = self._connect(connection)
                if problem is None:
                    self._attend(connection)
                connection.abandon()
                with suppress(AttributeError):  # paho forgets its thread as that thread ends.
                    connection.client.loop_stop()
                if problem is None or not connection.may_be_too_modern:
                    break
            self._problem = problem or self._silent
            if not self._closed:
                self._health.report("MQTT broker", self._problem)
            if problem:
                self._count_try()
            self._wanted.wait(RETRY_SECONDS)

    def _attend(self, connection: Connection) -> None:
        with self._tried:
            self._connection, self._problem = connection, self._silent
            for topic in {topic for topic, _ in self._handlers}:
                connection.client.subscribe(topic)
        if not self._closed:
            self._health.report("MQTT broker", None)
            for greet in self.on_connect:
                greet()
            self._count_try()
            connection.ended.wait()
        self._connection = None
        for forget in self.on_loss:
            forget()

    def _count_try(self) -> None:
        with self._tried:
            self._tries += 1
            if not self._closed:
                self._wanted.clear()
            self._tried.notify_all()

    def _dispatch(self, topic: str, payload: bytes, retained: bool) -> None:
        for wanted, handler in self._handlers:
            has_wildcard = "#" in wanted or "+" in wanted
            if topic_matches_sub(wanted, topic) if has_wildcard else wanted == topic:
                try:
                    handler(topic, payload, retained)
                except Exception as error:  # It would end paho's thread, and so the connection.
                    log.warning("A message on %r was skipped (%s).", topic, type(error).__name__)

    def _connect(self, connection: Connection) -> str | None:
        """What went wrong, if anything."""
        settings, client = self._settings, connection.client
        hung_up = f'{self._name} hung up. Check "tls" and "port" in config.toml.'
        if self.will:
            client.will_set(*self.will, retain=True)
        if settings.username:
            password = settings.password.get_secret_value() if settings.password else None
            client.username_pw_set(settings.username, password)
        if settings.tls:
            try:
                client.tls_set_context(ssl.create_default_context(cafile=self._ca_file))
            except OSError:
                return f'config.toml: "ca_file" ({self._ca_file}) is missing, or is no certificate.'
        try:
            client.connect(settings.host, self._port, KEEPALIVE_SECONDS)
        except ssl.SSLCertVerificationError as error:
            return (
                f"{self._name} has a certificate that cannot be trusted "
                f'({error.verify_message}). Check "host" and "ca_file" in config.toml.'
            )
        except ssl.SSLError, ConnectionResetError:
            return hung_up
        except OSError, UnicodeError:
            return self._silent
        if not connection.greet():
            return self._silent
        if connection.verdict is None:
            return hung_up
        if connection.verdict.is_failure:
            return (
                f"{self._name} refused the box ({connection.verdict}). "
                'Check "username" and "password" in config.toml.'
            )
        return None
