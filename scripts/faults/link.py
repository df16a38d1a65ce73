"""A TCP relay on loopback that can be made to fail."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks.relay import Relay


class Link(Relay):
    def __init__(self, target: int) -> None:
        self._refusing = False
        self._deaf = False
        self._flowing = threading.Event()
        self._flowing.set()
        super().__init__(target)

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

    def _admit(self) -> bool:
        return not self._refusing

    def _carry(self, pieces: Iterator[bytes], target: socket.socket, replies: bool) -> None:
        for piece in pieces:
            self._flowing.wait()
            if not (replies and self._deaf):
                target.sendall(piece)
