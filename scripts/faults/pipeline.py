"""One source's job on the cluster."""

import json
from pathlib import Path
from typing import Any

from benchmarks.api import RunApi, call
from benchmarks.errors import BenchmarkError
from benchmarks.lake import NAMESPACE
from faults.cluster import Cluster
from faults.model import ADDED, KEYED, TABLES, target_of
from faults.processes import Process, await_that
from faults.traffic import Traffic

ENDED = ("FAILED", "CANCELED", "FINISHED")
DISPLACED = "URU0034"

MAINTENANCE = {
    "compaction": {"interval": "20s"},
    "snapshotExpiry": {"interval": "30s", "maxAge": "2m"},
    "orphanCleanup": {"interval": "5m", "olderThan": "1h"},
}


class Pipeline:
    def __init__(
        self, traffic: Traffic, cluster: Cluster, sink: dict[str, Any], jar: Path, index: Path
    ) -> None:
        self.traffic = traffic
        self.database = traffic.database
        self.parallelism = 2
        self.savepoint = ""
        self._cluster = cluster
        self.api = RunApi()
        name = self.database.name
        tables = [
            {
                "source": f"{self.database.schema}.{table}",
                "target": f"{NAMESPACE}.{target_of(name, table)}",
            }
            | ({"primaryKey": ["id"]} if table in KEYED else {"writeMode": "append"})
            | {"workers": {"number": 2 if table == "items" else 1}}
            for table in TABLES
        ]
        tables.append({"source": f"{self.database.schema}.{name}{ADDED}*"})
        own = {
            "namespace": NAMESPACE,
            "formatVersion": self.database.format_version,
            "maintenance": MAINTENANCE,
        }
        spec = {"pipeline": name, "source": self.database.spec, "sink": sink | own}
        file = index.with_name(f"{name}.yaml")
        file.write_text(json.dumps(spec | {"commitInterval": "3s", "tables": tables}, indent=2))
        self._arguments = [
            *(jar, "-f", file, self.api.option, f"--index-dir={index}"),
            # Use small chunks, so that a fault can fall between two, and allow any number of
            # resets.
            *("--chunk-size=5000", "--max-resets=1000"),
        ]

    def submit(self, *flags: str) -> Process:
        return self._cluster.flink("run", "-d", f"-p{self.parallelism}", *flags, *self._arguments)

    def cancel(self) -> None:
        job = self._jobs()[-1]["jid"]
        self._cluster.flink("cancel", job).await_success()

    def take_savepoint(self, folder: Path) -> None:
        job = self._jobs()[-1]["jid"]
        self._cluster.flink("savepoint", job, folder).await_success()
        self.savepoint = str(next(folder.iterdir()))

    def ask(self, action: str, table: str) -> None:
        target = target_of(self.database.name, table)
        await_that(f"{action} of {target} is accepted", lambda: self.api.accepts(action, target))

    def await_state(self, table: str, *states: str) -> None:
        target = target_of(self.database.name, table)
        await_that(
            f"{target} is {' or '.join(states)}",
            lambda: self.api.state(target) in states or self.require_alive(),
        )

    def require_alive(self) -> None:
        for job in self._jobs()[-1:]:
            if job["state"] in ENDED:
                raise BenchmarkError(f"the job {job['name']} has ended: {self._failure(job)}")

    def await_takeover(self) -> None:
        await_that("the older job ends", lambda: self._jobs()[-2]["state"] in ENDED)
        if DISPLACED not in (failure := self._failure(self._jobs()[-2])):
            raise BenchmarkError(f"a displaced job ended without {DISPLACED}: {failure}")

    def _jobs(self) -> list[dict[str, Any]]:
        return self._cluster.jobs(self.database.name)

    def _failure(self, job: dict[str, Any]) -> str:
        answer = call(self._cluster.port, f"/jobs/{job['jid']}/exceptions")
        entries = answer.get("exceptionHistory", {}).get("entries", [])
        return entries[0]["stacktrace"] if entries else job["state"]
