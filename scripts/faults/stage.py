"""Everything that a campaign runs on: both sources under traffic, the cluster, and the lake."""

import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from benchmarks import minio, rest_catalog
from benchmarks.errors import BenchmarkError
from faults.cluster import Cluster
from faults.link import Link
from faults.model import TABLES
from faults.mysql import MySql
from faults.pipeline import Pipeline
from faults.postgres import Postgres
from faults.processes import await_that
from faults.snapshots import Audit
from faults.traffic import Traffic


class Stage:
    def __init__(self, stack: ExitStack, folder: Path, jar: Path, seed: int) -> None:
        self._failures: list[Exception] = []
        self._ending = threading.Event()
        self._stack = stack

        storage = stack.enter_context(minio.started(folder))
        catalog = stack.enter_context(rest_catalog.started(folder, storage))
        self._rest_catalog = catalog
        self.store, self.catalog = Link(storage.port), Link(catalog.port)
        sink = rest_catalog.RestCatalog(self.catalog.port, minio.Minio(self.store.port)).sink

        self.index = folder / "index"
        self.index.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "index", self.index], check=True)
        stack.callback(subprocess.run, ["umount", "--lazy", self.index])

        self.postgres = Postgres(folder)
        databases = [self.postgres, MySql(folder)]
        for database in databases:
            stack.callback(database.close)
            database.start()
        self.cluster = Cluster(folder)
        stack.callback(self.cluster.close)

        self.pipelines = [
            Pipeline(Traffic(database, seed), self.cluster, sink, jar, self.index)
            for database in databases
        ]
        self.audits = [
            Audit(catalog, pipeline.traffic, table)
            for pipeline in self.pipelines
            for table in TABLES
        ]
        for pipeline in self.pipelines:
            self.add_table(pipeline)
            self._repeat(pipeline.traffic.step)
        self._repeat(self._audit)
        self.submit_all()
        self.await_recovery()

    def submit_all(self) -> None:
        self.cluster.start_missing()
        for client in [pipeline.submit() for pipeline in self.pipelines]:
            client.await_success()

    def add_table(self, pipeline: Pipeline) -> str:
        table = pipeline.traffic.add_table()
        self.audits.append(Audit(self._rest_catalog, pipeline.traffic, table))
        return table

    def require_health(self) -> None:
        if self._failures:
            raise self._failures[0]
        for pipeline in self.pipelines:
            pipeline.require_alive()
        for name, member in self.cluster.members.items():
            if not member.alive:
                raise BenchmarkError(f"{name} has died", member.log)

    def await_recovery(self, but: str | None = None) -> None:
        """Waits until every table has a checked snapshot that includes a commit made after now.

        `but` names a target that is meant to stand still.
        """
        coming = {audit: len(audit.traffic.history) for audit in self.audits}

        def is_past(audit: Audit) -> bool:
            commits = audit.traffic.history[coming[audit] :]
            return audit.target == but or (bool(commits) and audit.position > commits[0].before)

        self._await("is past the fault", is_past)

    def finish(self) -> None:
        """Stops the traffic for good, and has PyIceberg read the final tables."""
        for pipeline in self.pipelines:
            self._stack.enter_context(pipeline.traffic.paused())
        self._await("has caught up", Audit.is_current)
        for audit in self.audits:
            audit.scan()

    def _await(self, what: str, holds: Callable[[Audit], bool]) -> None:
        for audit in self.audits:
            await_that(
                f"{audit.target} {what}",
                lambda audit=audit: holds(audit) or self.require_health(),
                0.5,
            )

    def _audit(self) -> None:
        time.sleep(1)
        for audit in self.audits:
            audit.step()

    def _repeat(self, step: Callable[[], None]) -> None:
        def run() -> None:
            try:
                while not self._ending.is_set():
                    step()
            except Exception as failure:
                self._failures.append(failure)

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        self._stack.callback(thread.join, 30)
        self._stack.callback(self._ending.set)
