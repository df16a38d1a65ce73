"""Processes that are killed, frozen and started again."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks import servers
from benchmarks.errors import BenchmarkError


class Process:
    """It runs in a process group of its own, so that signals reach its children too."""

    def __init__(self, command: Sequence[str | Path], log: Path, **how: Any) -> None:  # noqa: ANN401
        self.log = log
        with log.open("a") as output:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                process_group=0,
                **how,
            )
        self.pid = self._process.pid

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def await_start(self, ready: Callable[[], bool]) -> None:
        servers.await_start(self.log.stem, self._process, self.log, ready)

    def await_success(self) -> None:
        if status := self._process.wait():
            raise BenchmarkError(f"{self.log.stem} exited with {status}", self.log)

    def end(self, how: signal.Signals = signal.SIGKILL) -> None:
        if self.alive:
            os.killpg(self.pid, how)
            self._process.wait()

    @contextmanager
    def frozen(self) -> Iterator[None]:
        os.killpg(self.pid, signal.SIGSTOP)
        yield
        os.killpg(self.pid, signal.SIGCONT)

    def open_files(self) -> dict[Path, str]:
        """Each descriptor's path under /proc, and what it refers to."""
        return {each: os.path.realpath(each) for each in Path(f"/proc/{self.pid}/fd").iterdir()}


def await_that(what: str, holds: Callable[[], object], pause: float = 0.2) -> None:
    give_up = time.monotonic() + servers.PATIENCE_SECONDS
    while not holds():
        if time.monotonic() > give_up:
            raise BenchmarkError(f"waited {servers.PATIENCE_SECONDS} s in vain until {what}")
        time.sleep(pause)
