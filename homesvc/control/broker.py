"""Messages to and from the MQTT broker. Nothing waits in a queue for the broker to return."""

import socket
import ssl
import struct
import threading
from contextlib import suppress
from pathlib import Path

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from homesvc.control.states import States
from homesvc.home.config import Mqtt
from homesvc.home.errors import EquipmentError
from homesvc.home.health import Health

ANSWER_SECONDS = 2
RETRY_SECONDS = 1
KEEPALIVE_SECONDS = 15


class _Connection:
    """One client for one connection, as paho would resend old messages on reconnecting."""

    def __init__(self, states: States) -> None:
        self.client = Client(CallbackAPIVersion.VERSION2, reconnect_on_failure=False)
        self.client.connect_timeout = ANSWER_SECONDS
        self.client.on_connect = self._on_connect
        self.client.on_disconnect = self._on_disconnect
        self.client.on_message = self._on_message
        self.client.on_unsubscribe = lambda *_: self._echo.set()
        self.verdict: ReasonCode | None = None
        self.greeted = threading.Event()
        self.ended = threading.Event()
        self._echo = threading.Event()
        self._states = states

    def answers(self) -> bool:
        """A round trip that changes nothing. MQTT acknowledges any unsubscription."""
        self._echo.clear()
        self.client.unsubscribe("homesvc/probe")
        return self._echo.wait(ANSWER_SECONDS) and not self.ended.is_set()

    def abandon(self) -> None:
        """Reset the connection, so that the kernel stops retransmitting what is unsent."""
        if isinstance(stream := self.client.socket(), socket.socket):
            with suppress(OSError):
                stream.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                stream.shutdown(socket.SHUT_RDWR)
        self.ended.set()

    def _on_connect(
        self, _c: Client, _u: None, _f: object, verdict: ReasonCode, _p: object
    ) -> None:
        self.verdict = verdict
        if not verdict.is_failure and self._states.topics:
            self.client.subscribe([(topic, 0) for topic in self._states.topics])
        self.greeted.set()

    def _on_disconnect(self, *_: object) -> None:
        for event in (self.ended, self.greeted, self._echo):
            event.set()

    def _on_message(self, _c: Client, _u: None, message: MQTTMessage) -> None:
        self._states.report(message.topic, message.payload)


class Broker:
    """Keeps a connection up from a thread of its own."""

    def __init__(self, settings: Mqtt, root: Path, states: States, health: Health) -> None:
        self._settings = settings
        self._ca_file = root / settings.ca_file if settings.ca_file else None
        self._port = settings.port or (8883 if settings.tls else 1883)
        self._name = f"The MQTT broker at {settings.host}:{self._port}"
        self._silent = f"{self._name} does not answer. Start it, or correct [mqtt] in config.toml."
        self._problem = self._silent
        self._states = states
        self._health = health
        self._connection: _Connection | None = None
        self._turn = threading.Lock()
        self._tried = threading.Event()
        self._closed = threading.Event()
        threading.Thread(target=self._stay_connected, name="broker", daemon=True).start()

    def publish(self, topic: str, payload: str) -> None:
        """Return once the broker has the message, which it does not retain."""
        connection = self.catch_up()
        receipt = connection.client.publish(topic, payload, qos=1)
        with suppress(RuntimeError, ValueError):
            receipt.wait_for_publish(ANSWER_SECONDS)
            if receipt.is_published():
                return
        connection.abandon()
        raise EquipmentError(self._silent)

    def catch_up(self) -> _Connection:
        """Make sure that the broker is awake, and that its reports so far have been read.

        A frozen broker would keep a command in its socket and deliver it on waking.
        """
        self._tried.wait(2 * ANSWER_SECONDS)
        with self._turn:
            connection = self._connection
            if connection is None or connection.ended.is_set():
                raise EquipmentError(self._problem)
            if not connection.answers():
                connection.abandon()
                raise EquipmentError(self._silent)
        return connection

    def close(self) -> None:
        self._closed.set()
        if connection := self._connection:
            connection.client.disconnect()
            connection.ended.wait(ANSWER_SECONDS)

    def _stay_connected(self) -> None:
        while not self._closed.is_set():
            connection = _Connection(self._states)
            problem = self._connect(connection)
            if problem is None:
                self._connection, self._problem = connection, self._silent
                self._health.report("MQTT broker", None)
                self._tried.set()
                connection.ended.wait()
            self._connection, self._problem = None, problem or self._silent
            if not self._closed.is_set():
                self._health.report("MQTT broker", self._problem)
                connection.abandon()
            self._tried.set()
            connection.client.loop_stop()
            self._states.forget_reports()
            self._closed.wait(RETRY_SECONDS)

    def _connect(self, connection: _Connection) -> str | None:
        """What went wrong, if anything."""
        settings, client = self._settings, connection.client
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
        except (ssl.SSLError, ConnectionResetError):
            return f'{self._name} hung up. Check "tls" and "port" in config.toml.'
        except (OSError, UnicodeError):
            return self._silent
        client.loop_start()
        if not connection.greeted.wait(ANSWER_SECONDS):
            return self._silent
        if connection.verdict is None:
            return f'{self._name} hung up. Check "tls" and "port" in config.toml.'
        if connection.verdict.is_failure:
            return (
                f"{self._name} refused the box ({connection.verdict}). "
                'Check "username" and "password" in config.toml.'
            )
        return None
