"""Urutau's commands on one spec, and what their logs tell."""

import json
import os
import re
import resource
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from benchmarks import servers
from benchmarks.errors import BenchmarkError
from benchmarks.lake import NAMESPACE, Lake
from benchmarks.postgres import Postgres

COMMIT_LINE = re.compile(
    r"^(?P<time>\d{4}-\d\d-\d\d [\d:.]+) .*?(?P<target>\S+): committed in (?P<millis>\d+) ms$",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Commit:
    ended: float
    millis: int


@dataclass
class Run:
    """One process of Urutau. Its times are known once it has ended."""

    process: subprocess.Popen
    log: Path
    seconds: float = 0
    cpu_seconds: float = 0

    def require_alive(self) -> None:
        if self.process.poll() is not None:
            raise BenchmarkError(f"Urutau exited with {self.process.returncode}", self.log)

    def require_success(self) -> None:
        if self.process.returncode != 0:
            raise BenchmarkError(f"Urutau exited with {self.process.returncode}", self.log)

    def commits(self, table: str) -> list[Commit]:
        return [
            Commit(
                datetime.fromisoformat(line["time"]).replace(tzinfo=UTC).timestamp(),
                int(line["millis"]),
            )
            for line in COMMIT_LINE.finditer(self.log.read_text())
            if line["target"] == f"{NAMESPACE}.{table}"
        ]


class Pipeline:
    def __init__(
        self,
        postgres: Postgres,
        lake: Lake,
        tables: dict[str, dict[str, Any]],
        sink: dict[str, Any] | None = None,
        settings: dict[str, Any] | None = None,
    ) -> None:
        """`tables`, `sink` and `settings` add keys to each table, the sink and the top level."""
        self._spec = lake.folder / "pipeline.yaml"
        spec = {
            "pipeline": "bench",
            "source": {"kind": "postgres", "uri": postgres.uri, "slotName": "bench"},
            "sink": {
                "type": "iceberg+jdbc",
                "uri": f"jdbc:sqlite:{lake.catalog}",
                "warehouse": str(lake.warehouse),
                "namespace": NAMESPACE,
                **(sink or {}),
            },
            "tables": [
                {"source": f"public.{name}", "primaryKey": ["id"], **keys}
                for name, keys in tables.items()
            ],
            **(settings or {}),
        }
        self._spec.write_text(json.dumps(spec, indent=2))

    def command(self, step: str, *arguments: str) -> Run:
        """Runs a command to its end, whatever its exit status. `step` names its log."""
        with self._launched(step, *arguments) as run:
            run.process.wait()
        return run

    def catch_up(self, step: str) -> Run:
        run = self.command(step, "run", "--until-caught-up")
        run.require_success()
        return run

    @contextmanager
    def streaming(self, step: str) -> Iterator[Run]:
        """Enters once the source's log is being read, and leaves by SIGTERM."""
        with self._launched(step, "run", "--log-level", "debug") as run:
            servers.await_start(
                "Urutau", run.process, run.log, lambda: "reading the log" in run.log.read_text()
            )
            yield run
            run.require_alive()

    @contextmanager
    def _launched(self, step: str, *arguments: str) -> Iterator[Run]:
        log = self._spec.with_name(f"{step}.log")
        options = f"-Xmx1g {os.environ.get('URUTAU_JAVA_OPTS', '')}"
        start, cpu = time.monotonic(), _cpu_of_ended_children()
        with log.open("w") as output:
            process = subprocess.Popen(
                [os.environ["URUTAU_LAUNCHER"], *arguments, "-f", self._spec],
                env=os.environ | {"URUTAU_JAVA_OPTS": options, "TZ": "UTC"},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        run = Run(process, log)
        with servers.owned(process, signal.SIGTERM):
            yield run
        run.seconds = time.monotonic() - start
        run.cpu_seconds = _cpu_of_ended_children() - cpu


def _cpu_of_ended_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
