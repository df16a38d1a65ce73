"""A one-node Trino that reads local Iceberg tables."""

import http.client
import json
import os
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

from benchmarks import servers
from benchmarks.errors import CannotReadError
from benchmarks.servers import LOOPBACK

SERVER = """
coordinator=true
node.environment=bench
node.bind-ip={host}
node.internal-address={host}
http-server.http.port={port}
http-server.log.enabled=false
discovery.uri=http://{host}:{port}
plugin.dir={home}/plugin
tracing.enabled=false
web-ui.enabled=false
"""

CATALOG = """
connector.name=iceberg
iceberg.catalog.type=TESTING_FILE_METASTORE
hive.metastore.catalog.dir=file://{home}/metastore
iceberg.register-table-procedure.enabled=true
"""


@dataclass(frozen=True)
class Trino:
    port: int

    def register(self, table: str, metadata_file: Path) -> str:
        """Returns the name under which that version of the table can be queried."""
        self.query("CREATE SCHEMA IF NOT EXISTS iceberg.lake")
        self.query(
            f"CALL iceberg.system.register_table(schema_name => 'lake', table_name => '{table}',"
            f" table_location => '{metadata_file.parents[1]}',"
            f" metadata_file_name => '{metadata_file.name}')"
        )
        return f"iceberg.lake.{table}"

    def query(self, sql: str) -> list[list[Any]]:
        # For some seconds after its start, Trino has not yet found that its node has the catalog.
        for _ in range(60):
            rows, error = self._attempt(sql)
            if error is None:
                return rows
            if error["errorName"] != "NO_NODES_AVAILABLE":
                break
            time.sleep(0.5)
        raise CannotReadError(error["message"])

    def is_up(self) -> bool:
        try:
            return not self._request("GET", "/v1/info")["starting"]
        except (OSError, ValueError):
            return False

    def _attempt(self, sql: str) -> tuple[list[list[Any]], dict[str, Any] | None]:
        rows = []
        page = self._request("POST", "/v1/statement", sql)
        while True:
            rows += page.get("data", [])
            if "error" in page or "nextUri" not in page:
                return rows, page.get("error")
            page = self._request("GET", urlsplit(page["nextUri"]).path)

    def _request(self, method: str, path: str, body: str | None = None) -> dict[str, Any]:
        with closing(http.client.HTTPConnection(LOOPBACK, self.port, timeout=120)) as connection:
            connection.request(method, path, body, {"X-Trino-User": "bench"})
            return json.load(connection.getresponse())


@contextmanager
def started(log: Path) -> Iterator[Trino]:
    prefix = Path(os.environ["BENCH_TRINO"])
    installed = prefix / "opt/trino-server"
    trino = Trino(servers.unused_port())
    with TemporaryDirectory(prefix="urutau-bench-trino-") as folder:
        home = Path(folder)
        for name in ["etc/catalog", "metastore", "plugin"]:
            (home / name).mkdir(parents=True)
        # Loading the other plugins would take most of the start.
        (home / "plugin/iceberg").symlink_to(installed / "plugin/iceberg")
        server = SERVER.format(host=LOOPBACK, port=trino.port, home=home)
        (home / "etc/config.properties").write_text(server)
        (home / "etc/catalog/iceberg.properties").write_text(CATALOG.format(home=home))
        command = [
            prefix / "bin/java",
            "-Xmx6g",
            "-XX:+UseG1GC",
            "-XX:+ExitOnOutOfMemoryError",
            "-Duser.timezone=UTC",
            "-Dconfig=etc/config.properties",
            f"--class-path={installed}/lib/*",
            "io.trino.server.TrinoServer",
        ]
        with log.open("w") as output:
            process = subprocess.Popen(command, cwd=home, stdout=output, stderr=output)
        with servers.owned(process, signal.SIGKILL):
            servers.await_start("Trino", process, log, trino.is_up)
            yield trino
