"""Two MySQL servers, each of which can be the other's replica."""

import getpass
import os
import re
import signal
from pathlib import Path

import pymysql

from benchmarks import servers
from benchmarks.servers import LOOPBACK
from faults.database import Connection, Database
from faults.link import Link
from faults.processes import Process, await_that

# Only processes are killed, so a commit needs to reach the system and not the disk.
SETTINGS = [
    f"--bind-address={LOOPBACK}",
    "--mysqlx=OFF",
    "--socket=socket",
    "--log-bin=binlog",
    "--relay-log=relay",
    "--relay-log-recovery=ON",
    "--gtid-mode=ON",
    "--enforce-gtid-consistency=ON",
    "--sync-binlog=0",
    "--innodb-flush-log-at-trx-commit=2",
    "--innodb-doublewrite=OFF",
    "--innodb-flush-method=nosync",
    "--performance-schema=OFF",
    "--transaction-isolation=READ-COMMITTED",
    "--sql-mode=NO_ENGINE_SUBSTITUTION,ALLOW_INVALID_DATES",
    "--lock-wait-timeout=3",
]


class MySql(Database):
    name = "mysql"
    schema = "shop"
    format_version = 3
    large_text = "longtext"
    widen = "MODIFY {} bigint"
    odd_type = "date"
    bad_value = "2026-02-30"
    head_query = "SELECT @@gtid_executed"

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._servers: dict[int, Process] = {}
        self.ports = [servers.unused_port(), servers.unused_port()]
        self.link = Link(self.ports[0])

    def start(self) -> None:
        for replica in False, True:
            self._mysqld(self.ports[replica], "--initialize-insecure").await_success()
            self._start(replica)
        self.ask(
            "CREATE DATABASE shop",
            "CREATE USER shop IDENTIFIED BY 'chaos-password'",
            "GRANT SELECT, LOCK TABLES ON shop.* TO shop",
            "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO shop",
        )
        self._follow()

    @property
    def spec(self) -> dict[str, str]:
        uri = f"mysql://shop:chaos-password@{LOOPBACK}:{self.link.port}/shop"
        return {"kind": "mysql", "uri": uri}

    def connect(self) -> Connection:
        connection = super().connect()
        connection.select_db(self.schema)
        return connection

    def connect_to(self, port: int) -> Connection:
        return pymysql.connect(
            host=LOOPBACK, port=port, user="root", autocommit=True, ssl_disabled=True
        )

    def ordinal(self, position: str) -> int:
        """How many transactions a GTID set has."""
        ranges = re.findall(r":(\d+)(?:-(\d+))?", position)
        return sum(int(last or first) - int(first) + 1 for first, last in ranges)

    def restart(self, crash: bool) -> None:
        self._servers[self.ports[0]].end(signal.SIGKILL if crash else signal.SIGTERM)
        self._start(replica=False)

    def fail_over(self) -> None:
        applied = f"SELECT GTID_SUBSET('{self.ask(self.head_query)}', @@gtid_executed)"
        await_that("the replica has the log", lambda: self.ask(applied, replica=True), 0.01)
        self._servers[self.ports[0]].end()
        self.ask("STOP REPLICA", "RESET REPLICA ALL", replica=True)
        self.ports.reverse()
        self.link.target = self.ports[0]
        self._start(replica=True)
        self._follow()

    def close(self) -> None:
        for server in self._servers.values():
            server.end()

    def _follow(self) -> None:
        self.ask(
            f"""CHANGE REPLICATION SOURCE TO SOURCE_HOST = '{LOOPBACK}',
                SOURCE_PORT = {self.ports[0]}, SOURCE_USER = 'root', SOURCE_AUTO_POSITION = 1,
                SOURCE_CONNECT_RETRY = 1, SOURCE_RETRY_COUNT = 1000""",
            "START REPLICA",
            replica=True,
        )

    def _start(self, replica: bool) -> None:
        port = self.ports[replica]
        self._servers[port] = self._mysqld(port, *SETTINGS, f"--port={port}", f"--server-id={port}")
        self._servers[port].await_start(lambda: self.answers(replica))

    def _mysqld(self, port: int, *flags: str) -> Process:
        program = Path(os.environ["BENCH_MYSQL"], "bin/mysqld")
        where = [f"--user={getpass.getuser()}", f"--datadir={self._folder}/mysql-{port}"]
        return Process([program, "--no-defaults", *where, *flags], self._folder / "mysql.log")
