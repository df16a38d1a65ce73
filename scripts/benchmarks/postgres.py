"""A Postgres server with durability turned off, to leave the machine to what is measured."""

import os
import pwd
import signal
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psycopg2
from psycopg2.extensions import cursor as Cursor

from benchmarks import servers
from benchmarks.errors import BenchmarkError

SLOT = "bench"

SETTINGS = f"""
listen_addresses = '{servers.LOOPBACK}'
unix_socket_directories = ''
wal_level = logical
shared_buffers = 4GB
maintenance_work_mem = 512MB
fsync = off
full_page_writes = off
max_wal_size = 8GB
wal_recycle = off
checkpoint_timeout = 1d
autovacuum = off
jit = off
timezone = UTC
"""


@dataclass(frozen=True)
class Postgres:
    port: int

    @property
    def uri(self) -> str:
        return f"postgres://postgres@{servers.LOOPBACK}:{self.port}/postgres?sslmode=disable"

    @property
    def spec(self) -> dict[str, str]:
        return {"kind": "postgres", "uri": self.uri, "slotName": SLOT}

    @property
    def schema(self) -> str:
        return "public"

    @contextmanager
    def cursor(self) -> Iterator[Cursor]:
        """A new connection, on which each statement is a transaction."""
        with closing(psycopg2.connect(self.uri)) as connection:
            connection.autocommit = True
            yield connection.cursor()

    def pid(self) -> int:
        with self.cursor() as cursor:
            cursor.execute("SELECT pg_read_file('postmaster.pid')")
            return int(cursor.fetchone()[0].split()[0])

    def is_up(self) -> bool:
        try:
            with self.cursor():
                return True
        except psycopg2.OperationalError:
            return False


@contextmanager
def started() -> Iterator[Postgres]:
    """Starts a server whose data is deleted when it stops."""
    # SIGQUIT skips the last checkpoint, which nobody would read.
    with (
        TemporaryDirectory(prefix="urutau-bench-postgres-") as home,
        started_in(Path(home), signal.SIGQUIT) as postgres,
    ):
        yield postgres


@contextmanager
def started_in(home: Path, stop: signal.Signals = signal.SIGINT) -> Iterator[Postgres]:
    """A server on the data that an earlier one left in this folder, if any."""
    programs = Path(os.environ["BENCH_POSTGRES"], "bin")
    postgres = Postgres(servers.unused_port())
    data, log = home / "data", home / "postgres.log"
    with log.open("w") as output:
        how = {"cwd": home, "stdout": output, "stderr": output, **unprivileged(home)}
        flags = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale"]
        initdb = [programs / "initdb", *flags, "--no-sync", data]
        if not data.exists() and subprocess.call(initdb, **how):
            raise BenchmarkError("initdb failed", log)
        (data / "postgresql.auto.conf").write_text(f"{SETTINGS}port = {postgres.port}\n")
        process = subprocess.Popen([programs / "postgres", "-D", data], **how)
    with servers.owned(process, stop):
        servers.await_start("Postgres", process, log, postgres.is_up)
        yield postgres


def unprivileged(home: Path) -> dict[str, Any]:
    """Popen's arguments to run as a user that Postgres accepts, who becomes the folder's owner."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    os.chown(home, nobody.pw_uid, nobody.pw_gid)
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
