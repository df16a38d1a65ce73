"""A process that is measured."""

import os
import resource
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks import servers
from benchmarks.errors import BenchmarkError

POLL_SECONDS = 0.25
PATIENCE_SECONDS = 1800


@dataclass
class Run:
    """Its `seconds` and `cpu_seconds` are known once it has ended."""

    name: str
    process: subprocess.Popen
    log: Path
    began: float
    seconds: float = 0
    cpu_seconds: float = 0

    def require_alive(self) -> None:
        if self.process.poll() is not None:
            raise BenchmarkError(f"{self.name} exited with {self.process.returncode}", self.log)

    def await_that[T](self, work: str, outcome: Callable[[], T | None]) -> T:
        """Waits until `outcome` gives a true value, which shows that the run has done `work`."""
        give_up = time.monotonic() + PATIENCE_SECONDS
        while not (result := outcome()):
            self.require_alive()
            if time.monotonic() > give_up:
                message = f"{self.name} did not {work} in {PATIENCE_SECONDS} s"
                raise BenchmarkError(message, self.log)
            time.sleep(POLL_SECONDS)
        return result

    def require_success(self) -> None:
        if self.process.returncode != 0:
            raise BenchmarkError(f"{self.name} exited with {self.process.returncode}", self.log)


@contextmanager
def launched(
    name: str, command: Sequence[str | Path], log: Path, environment: dict[str, str] | None = None
) -> Iterator[Run]:
    """Starts a process. SIGTERM stops it afterwards, if it has not ended."""
    began, clock, cpu = time.time(), time.monotonic(), _cpu_of_ended_children()
    with log.open("w") as output:
        process = subprocess.Popen(
            command,
            env=os.environ | {"TZ": "UTC"} | (environment or {}),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    run = Run(name, process, log, began)
    with servers.owned(process, signal.SIGTERM):
        yield run
    run.seconds = time.monotonic() - clock
    run.cpu_seconds = _cpu_of_ended_children() - cpu


def complete(name: str, command: Sequence[str | Path], log: Path) -> None:
    with launched(name, command, log) as run:
        run.process.wait()
    run.require_success()


def _cpu_of_ended_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
