"""Small transactions on uniformly chosen rows, paced by the clock."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from psycopg2.extensions import cursor as Cursor

from benchmarks import orders
from benchmarks.keys import Keys, Mix
from benchmarks.postgres import Postgres

TRANSACTIONS_A_SECOND = 20


@dataclass(frozen=True)
class Transaction:
    committed: float
    # Taken before its commit record, so a greater position of the lake includes the transaction.
    position: int
    changed_rows: int
    live_rows: int


class Writer:
    """Changes one table of Postgres."""

    def __init__(self, table: str, rows: int, mix: Mix) -> None:
        self.table = table
        self.transactions: list[Transaction] = []
        self._keys = Keys(table, rows, mix)
        self._statement = f"""
            WITH updated AS (
                UPDATE {table} SET total = total + 1, score = random(), paid = NOT paid
                WHERE id = ANY($1::bigint[]) RETURNING 1),
            deleted AS (DELETE FROM {table} WHERE id = ANY($2::bigint[]) RETURNING 1),
            inserted AS (
                INSERT INTO {table} SELECT {orders.COLUMNS}
                FROM generate_series($3::int, $4::int) g RETURNING 1)
            SELECT count(*), pg_current_wal_insert_lsn() - '0/0'
            FROM (TABLE updated UNION ALL TABLE deleted UNION ALL TABLE inserted) changed
        """

    def prepare(self, cursor: Cursor) -> None:
        cursor.execute("SET enable_seqscan = off")
        cursor.execute(f"PREPARE change_{self.table} AS {self._statement}")

    def commit(self, cursor: Cursor, changes: int) -> None:
        batch = self._keys.choose(changes)
        cursor.execute(
            f"EXECUTE change_{self.table}(%s, %s, %s, %s)",
            [batch.updated, batch.deleted, batch.inserted.start, batch.inserted.stop - 1],
        )
        changed, position = cursor.fetchone()
        self.transactions.append(Transaction(time.time(), int(position), changed, len(self._keys)))


@dataclass(frozen=True)
class Period:
    start: float
    end: float

    @property
    def seconds(self) -> float:
        return self.end - self.start

    def __contains__(self, instant: float) -> bool:
        return self.start <= instant < self.end


def run(
    postgres: Postgres, writers: list[Writer], rate: int, seconds: float, watch: Callable[[], None]
) -> Period:
    """Gives each table `rate` changes a second, or as many as the server takes.

    `watch` is called between transactions, and may raise to end the traffic.
    """
    with postgres.cursor() as cursor:
        for writer in writers:
            writer.prepare(cursor)
        start, clock = time.time(), time.monotonic()
        tick = sent = 0
        while (elapsed := time.monotonic() - clock) < seconds:
            watch()
            tick += 1
            if changes := rate * tick // TRANSACTIONS_A_SECOND - sent:
                for writer in writers:
                    writer.commit(cursor, changes)
                sent += changes
            elapsed = time.monotonic() - clock
            time.sleep(max(0, tick / TRANSACTIONS_A_SECOND - elapsed))
        return Period(start, start + elapsed)
