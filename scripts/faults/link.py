"""A TCP relay on loopback that can be made to fail."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from benchmarks.servers import LOOPBACK


class Link:
    def __init__(self, target: int) -> None:
        self.target = target
        self._listener = socket.create_server((LOOPBACK, 0))
        self.port: int = self._listener.getsockname()[1]
        self._sockets: set[socket.socket] = set()
        self._refusing = False
        self._deaf = False
        self._flowing = threading.Event()
        self._flowing.set()
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self) -> None:
        """Ends the connections that are open."""
        _shut(*self._sockets.copy())

    @contextmanager
    def gone(self) -> Iterator[None]:
        """Every connection ends at once."""
        self._refusing = True
        self.cut()
        yield
        self._refusing = False

    @contextmanager
    def stalled(self) -> Iterator[None]:
        """What is sent arrives afterwards, even if its sender has given up by then."""
        self._flowing.clear()
        yield
        self._flowing.set()

    @contextmanager
    def losing_replies(self) -> Iterator[None]:
        """Requests take effect, and their senders never hear of it."""
        self._deaf = True
        yield
        self.cut()
        self._deaf = False

    def _accept(self) -> None:
        while True:
            client, _ = self._listener.accept()
            threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client, suppress(OSError):
            if self._refusing:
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
            while data := source.recv(1 << 18):
                self._flowing.wait()
                if not (replies and self._deaf):
                    target.sendall(data)
        _shut(source, target)


def _shut(*sockets: socket.socket) -> None:
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
