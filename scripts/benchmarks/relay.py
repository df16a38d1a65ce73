"""TCP relays on loopback."""

import socket
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from queue import Queue

from benchmarks.servers import LOOPBACK

PIECE_BYTES = 1 << 18
MOST_PIECES_IN_FLIGHT = 256


class Relay(ABC):
    """Passes each connection to `port` on to the port `target`."""

    def __init__(self, target: int) -> None:
        self.target = target
        self._listener = socket.create_server((LOOPBACK, 0))
        self.port: int = self._listener.getsockname()[1]
        self._sockets: set[socket.socket] = set()
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self) -> None:
        """Ends the connections that are open."""
        _shut(*self._sockets.copy())

    @abstractmethod
    def _admit(self) -> bool:
        """Whether a new connection goes through."""

    @abstractmethod
    def _carry(self, pieces: Iterator[bytes], target: socket.socket, replies: bool) -> None:
        """Sends on what one side of a connection sends. `replies` is true for the server's side."""

    def _accept(self) -> None:
        while True:
            client, _ = self._listener.accept()
            threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client, suppress(OSError):
            if not self._admit():
                return
            with socket.create_connection((LOOPBACK, self.target)) as server:
                for each in client, server:
                    each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._sockets |= {client, server}
                replies = threading.Thread(
                    target=self._pump, args=[server, client, True], daemon=True
                )
                replies.start()
                self._pump(client, server, False)
                replies.join()
                self._sockets -= {client, server}

    def _pump(self, source: socket.socket, target: socket.socket, replies: bool) -> None:
        with suppress(OSError):
            self._carry(iter(lambda: source.recv(PIECE_BYTES), b""), target, replies)
        _shut(source, target)


class DelayingRelay(Relay):
    """Makes a server seem far away. Data keeps flowing meanwhile, as it does on a long wire."""

    def __init__(self, target: int, round_trip_seconds: float) -> None:
        self.request_bytes = 0
        self._round_trip = round_trip_seconds
        self._counting = threading.Lock()
        super().__init__(target)

    def _admit(self) -> bool:
        # TCP's handshake takes one round trip.
        time.sleep(self._round_trip)
        return True

    def _carry(self, pieces: Iterator[bytes], target: socket.socket, replies: bool) -> None:
        wire = Queue[tuple[float, bytes] | None](MOST_PIECES_IN_FLIGHT)
        delivery = threading.Thread(target=_deliver, args=[wire, target], daemon=True)
        delivery.start()
        try:
            for piece in pieces:
                wire.put((time.monotonic() + self._round_trip / 2, piece))
                if not replies:
                    with self._counting:
                        self.request_bytes += len(piece)
        finally:
            wire.put(None)
            delivery.join()


def _deliver(wire: Queue[tuple[float, bytes] | None], target: socket.socket) -> None:
    for due, piece in iter(wire.get, None):
        time.sleep(max(0, due - time.monotonic()))
        # The thread that reads from a broken socket ends the connection.
        with suppress(OSError):
            target.sendall(piece)


def _shut(*sockets: socket.socket) -> None:
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
