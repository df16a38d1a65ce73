"""An S3 server with one bucket."""

import http.client
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from pyarrow.fs import S3FileSystem

from benchmarks import runs, servers
from benchmarks.servers import LOOPBACK

BUCKET = "lake"
# The access key and its secret.
KEY = "urutau-bench"
REGION = "us-east-1"

ENVIRONMENT = {
    "MINIO_ROOT_USER": KEY,
    "MINIO_ROOT_PASSWORD": KEY,
    "MINIO_UPDATE": "off",
    "MINIO_BROWSER": "off",
    "MINIO_CALLHOME_ENABLE": "off",
}


@dataclass(frozen=True)
class Minio:
    port: int

    @property
    def endpoint(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"

    @property
    def warehouse(self) -> str:
        return f"s3://{BUCKET}/warehouse"

    @property
    def properties(self) -> dict[str, str]:
        """What Iceberg needs to reach the bucket."""
        return {
            "client.region": REGION,
            "s3.endpoint": self.endpoint,
            "s3.path-style-access": "true",
            "s3.access-key-id": KEY,
            "s3.secret-access-key": KEY,
        }

    def is_up(self) -> bool:
        try:
            with closing(http.client.HTTPConnection(LOOPBACK, self.port, timeout=5)) as connection:
                connection.request("GET", "/minio/health/cluster")
                return connection.getresponse().status == http.HTTPStatus.OK
        except OSError:
            return False


@contextmanager
def started(folder: Path) -> Iterator[Minio]:
    minio = Minio(servers.unused_port())
    command = [
        Path(os.environ["BENCH_MINIO"], "bin/minio"),
        "server",
        f"--address={LOOPBACK}:{minio.port}",
        f"--certs-dir={folder / 'minio-certificates'}",
        folder / "minio",
    ]
    with runs.launched("MinIO", command, folder / "minio.log", ENVIRONMENT) as server:
        servers.await_start(server.name, server.process, server.log, minio.is_up)
        S3FileSystem(
            access_key=KEY,
            secret_key=KEY,
            region=REGION,
            endpoint_override=minio.endpoint,
            allow_bucket_creation=True,
        ).create_dir(BUCKET)
        yield minio
