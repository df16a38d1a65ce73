"""A MySQL server with durability turned off, so that it leaves the machine to what is measured."""

import getpass
import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pymysql
from pymysql.cursors import Cursor

from benchmarks import servers
from benchmarks.errors import BenchmarkError
from benchmarks.servers import LOOPBACK

DATABASE = "shop"
# The account's name and its password.
ACCOUNT = "bench"

SETTINGS = [
    f"--bind-address={LOOPBACK}",
    "--mysqlx=OFF",
    # Relative to the data folder, since a socket's path must be short.
    "--socket=socket",
    "--server-id=1",
    "--log-bin=binlog",
    "--gtid-mode=ON",
    "--enforce-gtid-consistency=ON",
    "--binlog-expire-logs-seconds=0",
    "--sync-binlog=0",
    "--character-set-server=utf8mb4",
    "--default-time-zone=+00:00",
    "--cte-max-recursion-depth=1000000",
    # Flink CDC's binlog client is older than the default way of logging in without TLS.
    "--mysql-native-password=ON",
    "--innodb-buffer-pool-size=4G",
    "--innodb-buffer-pool-load-at-startup=OFF",
    "--innodb-redo-log-capacity=1G",
    "--innodb-flush-log-at-trx-commit=0",
]

SETUP = f"""
    CREATE DATABASE {DATABASE};
    CREATE USER {ACCOUNT} IDENTIFIED WITH mysql_native_password BY '{ACCOUNT}';
    GRANT ALL ON *.* TO {ACCOUNT}
"""


@dataclass(frozen=True)
class MySql:
    port: int

    @property
    def spec(self) -> dict[str, str]:
        uri = f"mysql://{ACCOUNT}:{ACCOUNT}@{LOOPBACK}:{self.port}/{DATABASE}?tls=false"
        return {"kind": "mysql", "uri": uri}

    @property
    def schema(self) -> str:
        return DATABASE

    @contextmanager
    def cursor(self, database: str | None = DATABASE) -> Iterator[Cursor]:
        """A new connection, on which each statement is a transaction."""
        with pymysql.connect(
            host=LOOPBACK,
            port=self.port,
            user="root",
            database=database,
            autocommit=True,
            ssl_disabled=True,
        ) as connection:
            yield connection.cursor()

    def pid(self) -> int:
        with self.cursor() as cursor:
            cursor.execute("SELECT @@pid_file")
            return int(Path(cursor.fetchone()[0]).read_text())

    def is_up(self) -> bool:
        try:
            with self.cursor(None):
                return True
        except pymysql.OperationalError:
            return False


@contextmanager
def started_in(home: Path) -> Iterator[MySql]:
    """A server on the data that an earlier one left in this folder, if any."""
    mysql = MySql(servers.unused_port())
    data, log = home / "data", home / "mysql.log"
    mysqld = [
        Path(os.environ["BENCH_MYSQL"], "bin/mysqld"),
        "--no-defaults",
        f"--user={getpass.getuser()}",
        f"--datadir={data}",
        "--innodb-doublewrite=OFF",
        "--innodb-flush-method=nosync",
    ]
    is_new = not data.exists()
    with log.open("w") as output:
        how = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        if is_new and subprocess.call([*mysqld, "--initialize-insecure"], **how):
            raise BenchmarkError("MySQL could not make its data folder", log)
        process = subprocess.Popen([*mysqld, *SETTINGS, f"--port={mysql.port}"], **how)
    with servers.owned(process, signal.SIGTERM):
        servers.await_start("MySQL", process, log, mysql.is_up)
        if is_new:
            with mysql.cursor(None) as cursor:
                for statement in SETUP.split(";"):
                    cursor.execute(statement)
        yield mysql
