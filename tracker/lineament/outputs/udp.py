"""What the live outputs over UDP share."""

import contextlib
import socket
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import OscMessageBuilder

from lineament.errors import OutputError
from lineament.outputs.base import Entry, Sink, Target


class Sender(Sink):
    """A datagram for each frame. It never waits: what the network cannot take is lost."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        host = target.options.host
        try:
            addresses = socket.getaddrinfo(host, target.port, type=socket.SOCK_DGRAM)
        except (OSError, UnicodeError) as error:
            raise OutputError(f"Cannot send to {host}: there is no such host.") from error
        family, kind, _, _, address = min(addresses, key=lambda found: found[0])  # IPv4 first
        self._address = address
        self._socket = socket.socket(family, kind)
        self._socket.setblocking(False)

    @abstractmethod
    def _datagram(self, entry: Entry) -> bytes | None: ...

    def write(self, entry: Entry) -> None:
        if datagram := self._datagram(entry):
            with contextlib.suppress(OSError):  # a receiver that is not there yet stops nothing
                self._socket.sendto(datagram, self._address)

    def close(self) -> None:
        self._socket.close()


class Message(NamedTuple):
    """Of OSC. Receivers check each value's type, so a float must never be given as an int."""

    address: str
    values: Sequence[float | str] = ()


def osc_bundle(messages: Iterable[Message]) -> bytes:
    bundle = OscBundleBuilder(IMMEDIATELY)
    for address, values in messages:
        message = OscMessageBuilder(address)
        for value in values:
            message.add_arg(value)
        bundle.add_content(message.build())
    return bundle.build().dgram
