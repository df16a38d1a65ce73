"""The interface of a source database for the fault campaign."""

from abc import ABC, abstractmethod
from contextlib import closing
from typing import Any

import psycopg2
import psycopg2.extensions
import pymysql

from faults.link import Link

type Connection = psycopg2.extensions.connection | pymysql.Connection
ERRORS = (psycopg2.Error, pymysql.Error)


class Database(ABC):
    """A primary and its replica. Only the pipeline goes through the link."""

    name: str
    schema: str
    format_version: int
    large_text: str
    widen: str
    # A type of column, and a value of it that the lake cannot hold.
    odd_type: str
    bad_value: str
    head_query: str
    preparation: tuple[str, ...] = ()
    link: Link
    ports: list[int]

    @property
    @abstractmethod
    def spec(self) -> dict[str, str]: ...

    @abstractmethod
    def connect_to(self, port: int) -> Connection:
        """Opens a connection in auto-commit mode."""

    @abstractmethod
    def ordinal(self, position: str) -> int:
        """Converts a position to a number that grows along the log."""

    @abstractmethod
    def restart(self, crash: bool) -> None: ...

    @abstractmethod
    def fail_over(self) -> None:
        """Kills the primary once the replica has all its commits, and gives that a new replica."""

    @abstractmethod
    def close(self) -> None: ...

    def connect(self) -> Connection:
        return self.connect_to(self.ports[0])

    def ask(self, *statements: str, replica: bool = False) -> Any:  # noqa: ANN401
        """The first value that the last statement gives, if any."""
        with closing(self.connect_to(self.ports[replica])) as connection:
            cursor = connection.cursor()
            for statement in statements:
                cursor.execute(statement)
            row = cursor.fetchone() if cursor.description else None
            return row[0] if row else None

    def answers(self, replica: bool) -> bool:
        try:
            return self.ask("SELECT 1", replica=replica) == 1
        except ERRORS:
            return False

    def head(self, connection: Connection) -> int:
        cursor = connection.cursor()
        cursor.execute(self.head_query)
        return self.ordinal(cursor.fetchone()[0])
