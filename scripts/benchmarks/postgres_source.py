"""The orders table in Postgres, as a `Source`."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from benchmarks import orders
from benchmarks.checksum import Reading
from benchmarks.keys import MIXED
from benchmarks.orders import TABLE
from benchmarks.postgres import SLOT, Postgres
from benchmarks.source import Probe
from benchmarks.traffic import Writer

# Nobody reads this slot. Each run gets a copy of it.
MARK = "mark"
# Urutau makes a publication of its own.
BASELINE_PUBLICATION = "baseline"

# A query that takes whole rows, unlike those that plan chunks.
SENDING_TABLE = rf"""
    SELECT count(*) > 0 FROM pg_stat_activity
    WHERE pid <> pg_backend_pid() AND query ~ '(^COPY |note"? FROM |\* FROM ).*{TABLE}'
"""

SENDING_LOG = f"""
    SELECT count(*) > 0 FROM pg_stat_replication, pg_replication_slots
    WHERE slot_name = '{MARK}' AND sent_lsn > confirmed_flush_lsn
"""


@dataclass
class PostgresSource:
    server: Postgres

    def load(self, rows: int) -> None:
        orders.create(self.server, [TABLE], rows)
        self._execute(f"CREATE PUBLICATION {BASELINE_PUBLICATION} FOR TABLE {TABLE}")

    def reading(self) -> Reading:
        return orders.reading(self.server, TABLE)

    def warm(self) -> None:
        self._execute(
            "CREATE EXTENSION IF NOT EXISTS pg_prewarm",
            f"SELECT pg_prewarm('{TABLE}'), pg_prewarm('{TABLE}_pkey')",
        )

    def mark(self) -> str:
        self._execute(f"SELECT pg_copy_logical_replication_slot('{SLOT}', '{MARK}')")
        return SLOT

    def change(self, rows: int, transactions: Iterable[int]) -> None:
        writer = Writer(TABLE, rows, MIXED)
        with self.server.cursor() as cursor:
            writer.prepare(cursor)
            for changes in transactions:
                writer.commit(cursor, changes)

    def forget_readers(self) -> None:
        slots = f"FROM pg_replication_slots WHERE slot_name <> '{MARK}'"
        self._execute(
            "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity"
            " WHERE pid <> pg_backend_pid() AND client_addr IS NOT NULL",
            f"SELECT pg_drop_replication_slot(slot_name) {slots}",
            f"SELECT pg_copy_logical_replication_slot(slot_name, '{SLOT}')"
            " FROM pg_replication_slots",
        )

    def sending_table(self) -> Probe:
        return self._probe(SENDING_TABLE)

    def sending_log(self) -> Probe:
        return self._probe(SENDING_LOG)

    def decoding_seconds(self) -> float:
        start = time.monotonic()
        self._execute(
            # The function gathers its whole result, which would otherwise go to a file.
            "SET work_mem = '2GB'",
            f"SELECT count(*) FROM pg_logical_slot_peek_binary_changes('{MARK}', NULL, NULL,"
            f" 'proto_version', '1', 'publication_names', '{BASELINE_PUBLICATION}',"
            " 'binary', 'true')",
        )
        return time.monotonic() - start

    def _execute(self, *statements: str) -> None:
        with self.server.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)

    @contextmanager
    def _probe(self, query: str) -> Iterator[Callable[[], bool]]:
        with self.server.cursor() as cursor:
            cursor.execute(f"PREPARE probe AS {query}")

            def is_sending() -> bool:
                cursor.execute("EXECUTE probe")
                return cursor.fetchone()[0]

            yield is_sending
