"""The orders table in MySQL, as a `Source`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from benchmarks import checksum
from benchmarks.checksum import SCORE_SCALE, Reading
from benchmarks.keys import MIXED, Keys
from benchmarks.mysql import MySql
from benchmarks.orders import TABLE

DEFINITION = f"""
    CREATE TABLE {TABLE} (
        id bigint PRIMARY KEY, customer int, quantity smallint, total decimal(12, 2), score double,
        paid bit(1), status varchar(10), ref binary(16), due date, created timestamp(6) NULL,
        email varchar(60), note varchar(200))
"""

SCORE = f"floor(rand() * {SCORE_SCALE}) / {SCORE_SCALE}"

# The values of orders.COLUMNS, for the keys from one number through another.
INSERT = f"""
    INSERT INTO {TABLE}
    WITH RECURSIVE series (g) AS (
        SELECT cast(%s AS signed) UNION ALL SELECT g + 1 FROM series WHERE g < %s)
    SELECT g, floor(rand() * 1e6), g MOD 50, round(rand() * 1e4, 2), {SCORE}, g MOD 2 = 0,
        elt(1 + g MOD 3, 'new', 'paid', 'sent'), unhex(md5(concat('ref', g))),
        date '2020-01-01' + INTERVAL g MOD 2000 DAY, now(6) - INTERVAL g SECOND,
        concat('user', g, '@example.com'), concat(md5(g), md5(-g), ' ordered by telephone')
    FROM series
"""

UPDATE = f"UPDATE {TABLE} SET total = total + 1, score = {SCORE}, paid = NOT paid WHERE id IN %s"
DELETE = f"DELETE FROM {TABLE} WHERE id IN %s"

LOAD_ROWS = 20_000
# More than any client's start takes, and about 5,000 rows.
SENDING_BYTES = 1 << 20


@dataclass
class MySqlSource:
    server: MySql

    def load(self, rows: int) -> None:
        with self.server.cursor() as cursor:
            cursor.execute(DEFINITION)
            cursor.execute("SET sql_log_bin = 0")
            cursor.execute("ALTER INSTANCE DISABLE INNODB REDO_LOG")
            for first in range(1, rows + 1, LOAD_ROWS):
                cursor.execute(INSERT, [first, min(first + LOAD_ROWS - 1, rows)])
            cursor.execute("ALTER INSTANCE ENABLE INNODB REDO_LOG")
            cursor.execute(f"ANALYZE TABLE {TABLE}")

    def reading(self) -> Reading:
        with self.server.cursor() as cursor:
            cursor.execute(f"SELECT count(*), {checksum.MYSQL} FROM {TABLE}")
            count, total = cursor.fetchone()
        return Reading(count, int(total or 0))

    def warm(self) -> None:
        with self.server.cursor() as cursor:
            cursor.execute(f"SELECT sum(quantity) FROM {TABLE}")

    def mark(self) -> str:
        with self.server.cursor() as cursor:
            cursor.execute("FLUSH LOCAL BINARY LOGS")
            cursor.execute("SHOW BINARY LOG STATUS")
            return cursor.fetchone()[0]

    def change(self, rows: int, transactions: Iterable[int]) -> None:
        keys = Keys(TABLE, rows, MIXED)
        with self.server.cursor() as cursor:
            for changes in transactions:
                batch = keys.choose(changes)
                cursor.execute("BEGIN")
                if batch.updated:
                    cursor.execute(UPDATE, [batch.updated])
                if batch.deleted:
                    cursor.execute(DELETE, [batch.deleted])
                if batch.inserted:
                    cursor.execute(INSERT, [batch.inserted[0], batch.inserted[-1]])
                cursor.execute("COMMIT")

    def forget_readers(self) -> None:
        """MySQL keeps nothing for a reader."""

    @contextmanager
    def sending_table(self) -> Iterator[Callable[[], bool]]:
        with self.server.cursor() as cursor:

            def sent() -> int:
                cursor.execute("SHOW GLOBAL STATUS LIKE 'Bytes_sent'")
                return int(cursor.fetchone()[1])

            before = sent()
            yield lambda: sent() - before > SENDING_BYTES

    sending_log = sending_table

    def decoding_seconds(self) -> None:
        """MySQL sends its log as it is stored."""
