"""Postgres with a standby that synchronizes the pipeline's slot."""

import os
import shutil
import signal
from pathlib import Path

import psycopg2

from benchmarks import servers
from benchmarks.postgres import unprivileged
from benchmarks.servers import LOOPBACK
from faults.database import Connection, Database
from faults.link import Link
from faults.processes import Process, await_that

SLOT = "chaos"

# Only processes are killed, so nothing needs to reach the disk. No standby is called "absent":
# a commit that asks for one stays in the log, unseen, until it is cancelled.
SETTINGS = f"""
listen_addresses = '{LOOPBACK}'
unix_socket_directories = ''
wal_level = logical
fsync = off
max_wal_size = 256MB
jit = off
lock_timeout = 3s
synchronous_commit = local
synchronous_standby_names = absent
synchronized_standby_slots = standby
hot_standby_feedback = on
sync_replication_slots = on
wal_retrieve_retry_interval = 500ms
wal_receiver_status_interval = 1s
"""


class Postgres(Database):
    name = "postgres"
    schema = "public"
    format_version = 2
    large_text = "text"
    widen = "ALTER COLUMN {} TYPE bigint"
    odd_type = "numeric(9, 2)"
    bad_value = "NaN"
    head_query = "SELECT pg_current_wal_insert_lsn()::text"
    # Urutau would set this itself, but it gives up while our one thread keeps that table locked.
    preparation = ("ALTER TABLE events REPLICA IDENTITY FULL",)

    def __init__(self, folder: Path) -> None:
        self._home = folder / "postgres"
        self._home.mkdir()
        self._how = {"cwd": self._home, **unprivileged(self._home)}
        self._servers: dict[int, Process] = {}
        self.ports = [servers.unused_port(), servers.unused_port()]
        self.link = Link(self.ports[0])

    def start(self) -> None:
        flags = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "-N"]
        self._program("initdb", *flags, self._data(False)).await_success()
        (self._data(False) / "postgresql.auto.conf").write_text(SETTINGS)
        self._start(replica=False)
        self.ask(
            "CREATE ROLE shop LOGIN REPLICATION",
            "ALTER DATABASE postgres OWNER TO shop",
        )
        self._make_standby()

    @property
    def spec(self) -> dict[str, str]:
        uri = f"postgres://shop@{LOOPBACK}:{self.link.port}/postgres?sslmode=disable"
        return {"kind": "postgres", "uri": uri, "slotName": SLOT}

    def connect(self) -> Connection:
        connection = super().connect()
        connection.cursor().execute("SET ROLE shop")
        return connection

    def connect_to(self, port: int) -> Connection:
        connection = psycopg2.connect(host=LOOPBACK, port=port, user="postgres", sslmode="disable")
        connection.autocommit = True
        return connection

    def ordinal(self, position: str) -> int:
        high, low = position.split("/")
        return int(high, 16) << 32 | int(low, 16)

    def slot(self, value: str, replica: bool = False) -> object:
        query = f"SELECT {value} FROM pg_replication_slots WHERE slot_name = '{SLOT}'"
        return self.ask(query, replica=replica)

    def restart(self, crash: bool) -> None:
        self._servers[self.ports[0]].end(signal.SIGQUIT if crash else signal.SIGINT)
        self._start(replica=False)

    def has_synchronized_slot(self) -> bool:
        self.ask("SELECT pg_log_standby_snapshot()")
        return bool(self.slot("synced AND NOT temporary", replica=True))

    def fail_over(self) -> None:
        end = self.ask("SELECT pg_current_wal_flush_lsn()")
        received = f"SELECT pg_last_wal_receive_lsn() >= '{end}'"
        await_that("the standby has the log", lambda: self.ask(received, replica=True), 0.01)
        self._servers[self.ports[0]].end(signal.SIGQUIT)
        self.ask("SELECT pg_promote()", replica=True)
        self.ports.reverse()
        self.link.target = self.ports[0]
        shutil.rmtree(self._data(True))
        self._make_standby()

    def close(self) -> None:
        for server in self._servers.values():
            server.end(signal.SIGQUIT)

    def _make_standby(self) -> None:
        primary = f"host={LOOPBACK} port={self.ports[0]} user=postgres dbname=postgres"
        flags = ["--write-recovery-conf", "--create-slot", "--slot=standby", "--checkpoint=fast"]
        backup = ["--no-sync", f"--dbname={primary}", f"--pgdata={self._data(True)}"]
        self._program("pg_basebackup", *flags, *backup).await_success()
        self._start(replica=True)

    def _start(self, replica: bool) -> None:
        port = self.ports[replica]
        self._servers[port] = self._program("postgres", "-D", self._data(replica), f"--port={port}")
        self._servers[port].await_start(lambda: self.answers(replica))

    def _data(self, replica: bool) -> Path:
        return self._home / str(self.ports[replica])

    def _program(self, name: str, *arguments: str | Path) -> Process:
        program = Path(os.environ["BENCH_POSTGRES"], "bin", name)
        return Process([program, *arguments], self._home.with_suffix(".log"), **self._how)
