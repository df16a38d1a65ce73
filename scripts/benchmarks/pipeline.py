"""Runs Urutau's commands on one spec, and reads their logs."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Protocol

from benchmarks import api, runs, servers
from benchmarks.lake import NAMESPACE, Lake
from benchmarks.runs import Run

COMMIT_LINE = re.compile(
    r"^(?P<time>\d{4}-\d\d-\d\d [\d:.]+) .*?(?P<target>\S+): committed in (?P<millis>\d+) ms$",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Commit:
    ended: float
    millis: int


class Server(Protocol):
    @property
    def port(self) -> int: ...

    @property
    def spec(self) -> dict[str, Any]:
        """The spec's `source`."""

    @property
    def schema(self) -> str:
        """The schema or database that comes before a table's name."""


def commits(run: Run, table: str) -> list[Commit]:
    """The table's commits, which a run logs at the debug level."""
    return [
        Commit(
            datetime.fromisoformat(line["time"]).replace(tzinfo=UTC).timestamp(),
            int(line["millis"]),
        )
        for line in COMMIT_LINE.finditer(run.log.read_text())
        if line["target"] == f"{NAMESPACE}.{table}"
    ]


def _takes_key(table: str, keys: dict[str, Any]) -> bool:
    return "*" not in table and keys.get("writeMode") != "append"


class Pipeline:
    def __init__(
        self,
        server: Server,
        lake: Lake,
        tables: dict[str, dict[str, Any]],
        sink: dict[str, Any] | None = None,
        settings: dict[str, Any] | None = None,
        java_options: str = "-Xmx1g",
    ) -> None:
        """`tables`, `sink` and `settings` add keys to each table, the sink and the top level."""
        self._java_options = java_options
        self._spec = lake.folder / "pipeline.yaml"
        iceberg = {
            "type": "iceberg+jdbc",
            "uri": f"jdbc:sqlite:{lake.catalog}",
            "warehouse": str(lake.warehouse),
        }
        sink = sink or {}
        spec = {
            "pipeline": "bench",
            "source": server.spec,
            "sink": {
                **({} if sink.get("type") == "clickhouse" else iceberg),
                "namespace": NAMESPACE,
                **sink,
            },
            "tables": [
                {
                    "source": f"{server.schema}.{name}",
                    **({"primaryKey": ["id"]} if _takes_key(name, keys) else {}),
                    **keys,
                }
                for name, keys in tables.items()
            ],
            **(settings or {}),
        }
        self._spec.write_text(json.dumps(spec, indent=2))

    def command(self, step: str, *arguments: str) -> Run:
        """Runs a command to its end, whatever its exit status. `step` names its log."""
        with self.launched(step, *arguments) as run:
            run.process.wait()
        return run

    def catch_up(self, step: str) -> Run:
        run = self.command(step, "run", "--until-caught-up")
        run.require_success()
        return run

    @contextmanager
    def streaming(self, step: str) -> Iterator[Run]:
        """Starts a run and waits until it reads the source's log. SIGTERM stops it afterwards."""
        with self.launched(step, "run", "--log-level", "debug") as run:
            servers.await_start(
                "Urutau", run.process, run.log, lambda: "reading the log" in run.log.read_text()
            )
            yield run
            run.require_alive()

    def require_equal(self, *tables: str) -> None:
        """Compares the lake with the source. A recording of the measured run is not overwritten."""
        with self._launched("verify", ["verify", *tables], self._java_options) as verify:
            verify.process.wait()
        verify.require_success()

    def launched(self, step: str, *arguments: str) -> AbstractContextManager[Run]:
        """Starts a run without waiting. SIGTERM stops it afterwards, if it has not ended."""
        options = f"{self._java_options} {os.environ.get('URUTAU_JAVA_OPTS', '')}"
        return self._launched(step, list(arguments), options)

    def _launched(
        self, step: str, arguments: list[str], java_options: str
    ) -> AbstractContextManager[Run]:
        return runs.launched(
            "Urutau",
            [os.environ["URUTAU_LAUNCHER"], *arguments, "-f", self._spec],
            self._spec.with_name(f"{step}.log"),
            {"URUTAU_JAVA_OPTS": java_options} | api.ENVIRONMENT,
        )
