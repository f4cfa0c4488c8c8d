"""One connection to the broker, with a client of its own, as paho resends on reconnecting."""

import socket
import struct
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from homesvc.home.errors import EquipmentError

ANSWER_SECONDS = 2
EXPIRY_SECONDS = 3
"""A broker keeps a command no longer than this for a device that is away."""
_PROBE = "homesvc/probe"


class SilenceError(Exception):
    """The broker did not answer in time, and the connection has been reset."""


class Connection:
    """`answers` and `deliver` are for one thread at a time. `modern` means MQTT 5, not 3.1.1."""

    def __init__(self, modern: bool, receive: Callable[[str, bytes, bool], None]) -> None:
        self.client = Client(
            CallbackAPIVersion.VERSION2,
            f"homesvc{uuid.uuid4().hex[:16]}",
            protocol=MQTTProtocolVersion.MQTTv5 if modern else MQTTProtocolVersion.MQTTv311,
            reconnect_on_failure=False,
        )
        self.client.connect_timeout = ANSWER_SECONDS
        self.client.on_connect = self._on_connect
        self.client.on_disconnect = self._on_disconnect
        self.client.on_message = self._on_message
        self.client.on_publish = self._on_publish
        self.client.on_unsubscribe = lambda *_: self._probed.set()
        self.verdict: ReasonCode | None = None
        self.ended = threading.Event()
        self._modern = modern
        self._receive = receive
        self._greeted = threading.Event()
        self._probed: threading.Event = threading.Event()
        self._settled = threading.Event()
        self._hung_up = False
        self._receipts: dict[int, ReasonCode] | None = None
        self._awaited: tuple[str, bytes] | None = None

    @property
    def may_be_too_modern(self) -> bool:
        """An older broker says that it does not know MQTT 5, or just hangs up."""
        if self.verdict is None:
            return self._hung_up
        return self.verdict.getName() == "Unsupported protocol version"

    def greet(self) -> bool:
        self._set(socket.TCP_NODELAY, True)
        self.client.loop_start()
        greeted = self._greeted.wait(ANSWER_SECONDS)
        self._hung_up = greeted and self.verdict is None
        return greeted

    def answers(self) -> bool:
        """A round trip that changes nothing. False if the connection turns out to have ended."""
        self._probed.clear()
        self.client.unsubscribe(_PROBE)
        if not self.ended.is_set() and not self._probed.wait(ANSWER_SECONDS):
            raise self._give_up()
        return not self.ended.is_set()

    def deliver(self, topic: str, payload: str, broker: str) -> bool:
        """Returns once the broker has the message: False if it says that nobody is listening.

        A frozen broker keeps what it was sent, and reads it on waking. So the message travels
        behind a request that needs an answer. By then the connection has been reset, the answer
        fails, and the broker drops the connection with the message unread.
        """
        advice = f"Let the box's user read and write \"{topic}\" in the broker's access list."
        if not self._modern:
            if not self._echoes(topic, payload):
                raise EquipmentError(f"{broker} did not pass the message on. {advice}")
            return True
        receipt = self._receipt(topic, payload)
        if receipt.is_failure:
            raise EquipmentError(f"{broker} refused the message ({receipt}). {advice}")
        return receipt.getName() != "No matching subscribers"

    def abandon(self) -> None:
        """Reset the connection, so that the kernel stops retransmitting what is unsent."""
        if isinstance(stream := self.client.socket(), socket.socket):
            with suppress(OSError):
                stream.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                stream.shutdown(socket.SHUT_RDWR)
                # paho's thread sees the end, and closes the socket, which sends the reset.
                if self.client.is_connected():
                    self.ended.wait(ANSWER_SECONDS)
        self.ended.set()

    def _receipt(self, topic: str, payload: str) -> ReasonCode:
        properties = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
        properties.MessageExpiryInterval = EXPIRY_SECONDS
        receipts = self._receipts = {}
        with self._in_one_segment():
            self.client.unsubscribe(_PROBE)
            message = self.client.publish(topic, payload, qos=1, properties=properties)
        deadline = time.monotonic() + ANSWER_SECONDS
        while message.mid not in receipts:
            if self.ended.is_set() or not self._settled.wait(deadline - time.monotonic()):
                raise self._give_up()
            self._settled.clear()
        self._receipts = None
        return receipts[message.mid]

    def _echoes(self, topic: str, payload: str) -> bool:
        """MQTT 3.1.1 acknowledges even what it drops, so the proof is to get the message back.

        It has no expiry either, so this goes at QoS 0, which brokers do not keep for later.
        """
        self._settled.clear()
        self._awaited = (topic, payload.encode())
        with self._in_one_segment():
            self.client.subscribe(topic)
            self.client.publish(topic, payload)
        if not self.answers():
            raise self._give_up()
        self._settled.wait(ANSWER_SECONDS)
        echoed, self._awaited = self._awaited is None, None
        return echoed

    @contextmanager
    def _in_one_segment(self) -> Iterator[None]:
        self._set(socket.TCP_CORK, True)
        yield
        deadline = time.monotonic() + ANSWER_SECONDS
        while self.client.want_write() and time.monotonic() < deadline:
            if self.ended.wait(0.001):
                break
        self._set(socket.TCP_CORK, False)

    def _set(self, option: int, value: bool) -> None:
        if isinstance(stream := self.client.socket(), socket.socket):
            with suppress(OSError):
                stream.setsockopt(socket.IPPROTO_TCP, option, value)

    def _give_up(self) -> SilenceError:
        self.abandon()
        return SilenceError()

    def _on_connect(
        self, _c: Client, _u: None, _f: object, verdict: ReasonCode, _p: object
    ) -> None:
        self.verdict = verdict
        self._greeted.set()

    def _on_disconnect(self, *_: object) -> None:
        for event in (self.ended, self._greeted, self._probed, self._settled):
            event.set()

    def _on_publish(self, _c: Client, _u: None, mid: int, receipt: ReasonCode, _p: object) -> None:
        if (receipts := self._receipts) is not None:
            receipts[mid] = receipt
            self._settled.set()

    def _on_message(self, _c: Client, _u: None, message: MQTTMessage) -> None:
        with suppress(UnicodeDecodeError):
            if not message.retain and (message.topic, message.payload) == self._awaited:
                self._awaited = None
                self._settled.set()
            self._receive(message.topic, bytes(message.payload), message.retain)
