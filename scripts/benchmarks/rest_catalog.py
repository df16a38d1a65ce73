"""The tests' REST catalog, which is Iceberg's own handlers over SQLite."""

import http.client
import json
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from benchmarks import java, runs, servers
from benchmarks.lake import NAMESPACE, Snapshot, history_of
from benchmarks.minio import Minio
from benchmarks.report import progress
from benchmarks.servers import LOOPBACK

MAIN = "io.urutau.testing.servers.RestCatalogMain"
# The only client that the catalog accepts.
CLIENT_ID = "urutau-tests"
CLIENT_SECRET = "s3cret-of-the-catalog"


@dataclass(frozen=True)
class LocalStorage:
    folder: Path

    @property
    def warehouse(self) -> str:
        return self.folder.as_uri()

    @property
    def properties(self) -> dict[str, str]:
        return {}


@dataclass(frozen=True)
class RestCatalog:
    port: int
    storage: Minio | LocalStorage

    @property
    def sink(self) -> dict[str, Any]:
        """The keys of a spec's sink."""
        return {
            "type": "iceberg+rest",
            "uri": f"http://{LOOPBACK}:{self.port}",
            "warehouse": self.storage.warehouse,
            "clientId": CLIENT_ID,
            "clientSecret": CLIENT_SECRET,
            "properties": self.storage.properties,
        }

    def history(self, table: str) -> list[Snapshot]:
        """The snapshots of main, oldest first."""
        return history_of(self.load(table)["metadata"])

    def load(self, table: str) -> dict[str, Any]:
        """The catalog's answer, which is an error for a table that is missing."""
        login = urlencode({"client_id": CLIENT_ID, "client_secret": CLIENT_SECRET})
        token = self._request("POST", "oauth/tokens", login, {})["access_token"]
        path = f"namespaces/{NAMESPACE}/tables/{table}"
        return self._request("GET", path, None, {"Authorization": f"Bearer {token}"})

    def _request(
        self, method: str, path: str, body: str | None, headers: dict[str, str]
    ) -> dict[str, Any]:
        with closing(http.client.HTTPConnection(LOOPBACK, self.port, timeout=60)) as connection:
            connection.request(method, f"/v1/{path}", body, headers)
            return json.load(connection.getresponse())


@contextmanager
def started(folder: Path, storage: Minio | LocalStorage) -> Iterator[RestCatalog]:
    catalog = RestCatalog(servers.unused_port(), storage)
    properties = storage.properties | {
        "uri": f"jdbc:sqlite:{folder / 'catalog.db'}?busy_timeout=30000&synchronous=OFF",
        "warehouse": storage.warehouse,
    }
    if isinstance(storage, Minio):
        properties["io-impl"] = "org.apache.iceberg.aws.s3.S3FileIO"
    command = [
        java.executable(),
        # Keep its JVM small, since it shares the cores with what is measured.
        "-Xmx512m",
        "-XX:+UseSerialGC",
        "-XX:TieredStopAtLevel=1",
        "-Dsun.net.httpserver.nodelay=true",
        f"--class-path={_class_path(folder)}",
        MAIN,
        str(catalog.port),
        *(f"{name}={value}" for name, value in properties.items()),
    ]
    with runs.launched("The REST catalog", command, folder / "catalog.log") as server:
        servers.await_start(
            server.name, server.process, server.log, lambda: "listening" in server.log.read_text()
        )
        yield catalog


def _class_path(folder: Path) -> str:
    """The class path of this checkout's tests, whichever build is measured."""
    if given := os.environ.get("BENCH_CATALOG_CLASS_PATH"):
        return given
    root = java.ROOT
    runs.complete("The build", [root / "scripts/urutau", "version"], folder / "build.log")
    target = root / "job/target"
    tests = root / "job/testing/target/test-classes"
    shared = root / "job/api/target/test-classes"
    if not (tests / f"{MAIN.replace('.', '/')}.class").exists():
        progress("compiling the tests, for their REST catalog")
        build = [*java.MAVEN, "--file", root / "pom.xml", "-pl", "job/testing", "-am"]
        build.append("test-compile")
        runs.complete("Maven", build, folder / "build.log")
    provided = (target / "provided.classpath").read_text()
    return f"{target / 'urutau-job.jar'}:{provided}:{target}/sdk/*:{tests}:{shared}"
