"""Small transactions on uniformly chosen rows, paced by the clock."""

import random
import time
from array import array
from collections.abc import Callable
from dataclasses import dataclass

from psycopg2.extensions import cursor as Cursor

from benchmarks import orders
from benchmarks.postgres import Postgres

TRANSACTIONS_A_SECOND = 20


@dataclass(frozen=True)
class Mix:
    """Shares of the changes. The rest are updates."""

    inserts: float = 0
    deletes: float = 0


@dataclass(frozen=True)
class Transaction:
    committed: float
    # Taken before its commit record, so a greater position of the lake includes the transaction.
    position: int
    changed_rows: int
    live_rows: int


class Writer:
    """Changes one table. It knows the live keys, so that no change misses its row."""

    def __init__(self, table: str, rows: int, mix: Mix) -> None:
        self.table = table
        self.transactions: list[Transaction] = []
        self._mix = mix
        self._keys = array("q", range(1, rows + 1))
        self._last_key = rows
        self._random = random.Random(table)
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
        cursor.execute(f"PREPARE change_{self.table} AS {self._statement}")

    def commit(self, cursor: Cursor, changes: int) -> None:
        inserts = self._random.binomialvariate(changes, self._mix.inserts)
        deletes = self._random.binomialvariate(
            changes - inserts, self._mix.deletes / (1 - self._mix.inserts)
        )
        places = self._random.sample(
            range(len(self._keys)), min(changes - inserts, len(self._keys))
        )
        keys = [self._keys[place] for place in places]
        new_keys = range(self._last_key + 1, self._last_key + inserts + 1)
        cursor.execute(
            f"EXECUTE change_{self.table}(%s, %s, %s, %s)",
            [keys[deletes:], keys[:deletes], new_keys.start, new_keys.stop - 1],
        )
        changed, position = cursor.fetchone()
        for place in sorted(places[:deletes], reverse=True):
            self._keys[place] = self._keys[-1]
            self._keys.pop()
        self._keys.extend(new_keys)
        self._last_key += inserts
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
        cursor.execute("SET enable_seqscan = off")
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
