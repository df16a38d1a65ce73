"""Makes random writes to a source, and records what its tables hold after each commit."""

import itertools
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from random import Random

from faults.database import ERRORS, Connection, Database
from faults.model import ADDED, KEYED, Commit, History, Row

OPEN_TRANSACTIONS = 3
STEPS_A_SECOND = 50
STEPS_BETWEEN_UPHEAVALS = 800
ITEMS = 2_000
BULK = 50_000
ADDED_ROWS = 20_000
# The row of `bulk` that gets a bad value. No other write chooses it.
SPOILED_KEY = BULK
MOST_EXTRA_COLUMNS = 4


@dataclass
class Transaction:
    connection: Connection
    # A deleted row is None.
    changes: dict[tuple[str, int], Row | None] = field(default_factory=dict)

    def execute(self, statement: str, *values: int | str | None) -> None:
        self.connection.cursor().execute(statement, values)


class Traffic:
    """One thread interleaves several transactions, so the order of their commits is known."""

    def __init__(self, database: Database, seed: int) -> None:
        self.database = database
        self.history = History([Commit({}, 0, 0)])
        self.counts = Counter[str]()
        self._random = Random(seed)
        self._rows: dict[str, dict[int, Row]] = {table: {} for table in KEYED}
        self._extras: list[str] = []
        self._added: list[str] = []
        self._numbers = itertools.count(1)
        self._open: list[Transaction] = []
        self._turn = threading.RLock()
        self._create_tables()

    def step(self) -> None:
        time.sleep(1 / STEPS_A_SECOND)
        with self._turn:
            try:
                if self._random.randrange(STEPS_BETWEEN_UPHEAVALS) == 0:
                    self._upheaval()
                else:
                    self._write()
            except ERRORS:
                # The server went away, or a lock took too long.
                self.counts["rollbacks"] += 1
                self._roll_back()

    @contextmanager
    def paused(self, keep_open: bool = False) -> Iterator[None]:
        """No statement is under way meanwhile, so no commit's outcome can be in doubt."""
        with self._turn:
            if not keep_open:
                self._roll_back()
            yield

    def commit_by(self, statement: str) -> Callable[[], None]:
        """While paused, changes some rows. The returned function commits with `statement`."""
        transaction = self._begin()
        for _ in range(20):
            self._change_item(transaction)
        return lambda: self._commit(transaction, statement)

    def add_table(self) -> str:
        """Creates and fills a table that the spec's wildcard matches, and returns its name."""
        table = f"{self.database.name}{ADDED}{len(self._added)}"
        with self.paused():
            transaction = self._begin()
            transaction.execute(f"CREATE TABLE {table} (id bigint PRIMARY KEY, n int)")
            self._fill(transaction, table, ADDED_ROWS)
            self._added.append(table)
        return table

    @contextmanager
    def bad_value(self) -> Iterator[None]:
        """Meanwhile a row of `bulk` has a value that the lake cannot hold."""
        self._set_odd(self.database.bad_value)
        yield
        self._set_odd(None)

    def _set_odd(self, value: str | None) -> None:
        with self.paused():
            transaction = self._begin()
            self._update(transaction, "bulk", SPOILED_KEY, odd=value)
            self._commit(transaction)

    def _create_tables(self) -> None:
        transaction = self._begin()
        large = self.database.large_text
        for definition in (
            f"items (id bigint PRIMARY KEY, n int, big {large})",
            f"bulk (id bigint PRIMARY KEY, n int, odd {self.database.odd_type})",
            "events (id bigint, n int)",
            "unmirrored (filler text)",
        ):
            transaction.execute(f"CREATE TABLE {definition}")
        for statement in self.database.preparation:
            transaction.execute(statement)
        self._fill(transaction, "bulk", SPOILED_KEY + 1)

    def _fill(self, transaction: Transaction, table: str, rows: int) -> None:
        self._rows[table] = {}
        values = ", ".join(f"({key}, 0)" for key in range(rows))
        transaction.execute("BEGIN")
        transaction.execute(f"INSERT INTO {table} (id, n) VALUES {values}")
        transaction.changes = {(table, key): {"id": key, "n": 0} for key in range(rows)}
        self._commit(transaction)

    def _begin(self) -> Transaction:
        if len(self._open) < OPEN_TRANSACTIONS:
            self._open.append(Transaction(self.database.connect()))
        transaction = self._random.choice(self._open)
        if not transaction.changes:
            transaction.execute("BEGIN")
        return transaction

    def _write(self) -> None:
        transaction = self._begin()
        if not transaction.changes:
            row: Row = {"id": next(self._numbers), "n": self._number()}
            transaction.execute("INSERT INTO events VALUES (%s, %s)", *row.values())
            transaction.changes["events", row["id"]] = row
            self._update(transaction, "bulk", self._free_key("bulk", BULK), n=self._number())
            added = self._random.choice(self._added)
            self._update(transaction, added, self._free_key(added, ADDED_ROWS), n=self._number())
        self._change_item(transaction)
        fate = self._random.randrange(40)
        if fate == 0:
            transaction.execute("ROLLBACK")
            transaction.changes = {}
        elif fate < 10:
            self._commit(transaction)

    def _change_item(self, transaction: Transaction) -> None:
        key, other = self._free_key("items", ITEMS), self._free_key("items", ITEMS)
        own = [key for table, key in transaction.changes if table == "items"]
        if own and self._random.randrange(5) == 0:
            key = self._random.choice(own)
        row = self._row(transaction, "items", key)
        kind = self._random.randrange(10)
        if row is None:
            row = {"id": key, "n": self._number(), "big": self._text()}
            row |= {name: self._number() for name in self._extras}
            marks = ", ".join(["%s"] * len(row))
            insert = f"INSERT INTO items ({', '.join(row)}) VALUES ({marks})"
            transaction.execute(insert, *row.values())
            transaction.changes["items", key] = row
        elif kind < 2:
            transaction.execute("DELETE FROM items WHERE id = %s", key)
            transaction.changes["items", key] = None
        elif kind < 5 and self._row(transaction, "items", other) is None:
            self._update(transaction, "items", key, id=other)
        elif kind < 6:
            self._update(transaction, "items", key, big=self._text())
        else:
            column = self._random.choice(["n", *self._extras])
            self._update(transaction, "items", key, **{column: self._number()})

    def _update(
        self, transaction: Transaction, table: str, key: int, **values: int | str | None
    ) -> None:
        row = self._row(transaction, table, key) | values
        [(column, value)] = values.items()
        transaction.execute(f"UPDATE {table} SET {column} = %s WHERE id = %s", value, key)
        transaction.changes[table, key] = None
        transaction.changes[table, row["id"]] = row

    def _upheaval(self) -> None:
        for transaction in self._open:
            self._commit(transaction)
        kind = self._random.randrange(12)
        if kind < 2:
            self._huge_transaction()
        elif kind < 3:
            self._redefine("TRUNCATE items", lambda _: None, self._extras)
        else:
            self._alter()

    def _huge_transaction(self) -> None:
        transaction = self._begin()
        transaction.execute("UPDATE bulk SET n = n + 1")
        transaction.changes = {
            ("bulk", key): row | {"n": row["n"] + 1} for key, row in self._rows["bulk"].items()
        }
        self._commit(transaction)
        self.counts["huge transactions"] += 1

    def _alter(self) -> None:
        new, alter = f"c{next(self._numbers)}", "ALTER TABLE items"
        if self._random.randrange(MOST_EXTRA_COLUMNS) >= len(self._extras):
            value = self._random.choice([None, self._number()])
            add = f"{alter} ADD {new} int DEFAULT {value or 'NULL'}"
            self._redefine(add, lambda row: row | {new: value}, [*self._extras, new])
            return
        old = self._random.choice(self._extras)
        others = [name for name in self._extras if name != old]
        match self._random.randrange(3):
            case 0:
                drop = f"{alter} DROP COLUMN {old}"
                self._redefine(drop, lambda row: _without(row, old), others)
            case 1:
                self._redefine(
                    f"{alter} RENAME COLUMN {old} TO {new}",
                    lambda row: _without(row, old) | {new: row[old]},
                    [*others, new],
                )
            case _:
                widen = f"{alter} {self.database.widen.format(old)}"
                self._redefine(widen, lambda row: row, self._extras)

    def _redefine(
        self, statement: str, change: Callable[[Row], Row | None], extras: list[str]
    ) -> None:
        transaction = self._begin()
        transaction.execute("ROLLBACK")
        items = self._rows["items"].items()
        transaction.changes = {("items", key): change(row) for key, row in items}
        self._commit(transaction, statement)
        self._extras = extras
        self.counts["DDL and TRUNCATE"] += 1

    def _commit(self, transaction: Transaction, statement: str = "COMMIT") -> None:
        """Records the commit in the history before the pipeline can see it."""
        tables = self.history[-1].tables.copy()
        for table in {name for name, _ in transaction.changes}:
            new = {key: row for (name, key), row in transaction.changes.items() if name == table}
            old = map(self._rows.get(table, {}).get, new)
            tables[table] = self.history[-1].digest(table).plus(old, -1).plus(new.values())
        commit = Commit(tables, self.database.head(transaction.connection))
        self.history.append(commit)
        try:
            transaction.execute(statement)
        except ERRORS:
            self.history.pop()
            raise
        commit.after = self.database.head(transaction.connection)
        for (table, key), row in transaction.changes.items():
            if table in self._rows and row:
                self._rows[table][key] = row
            elif table in self._rows:
                self._rows[table].pop(key, None)
        self.counts["row changes"] += len(transaction.changes)
        transaction.changes = {}

    def _roll_back(self) -> None:
        while self._open:
            with suppress(*ERRORS):
                self._open.pop().connection.close()

    def _row(self, transaction: Transaction, table: str, key: int) -> Row | None:
        return transaction.changes.get((table, key), self._rows[table].get(key))

    def _free_key(self, table: str, bound: int) -> int:
        """One that no open transaction has locked."""
        while True:
            key = self._random.randrange(bound)
            if all((table, key) not in each.changes for each in self._open):
                return key

    def _number(self) -> int:
        return self._random.randrange(1, 1_000_000)

    def _text(self) -> str:
        """Random digits do not compress, so Postgres keeps the longer ones out of line."""
        [size] = self._random.choices([8, 5_000, 1_000_000], [850, 149, 1])
        return self._random.randbytes(size).hex()


def _without(row: Row, column: str) -> Row:
    return {name: value for name, value in row.items() if name != column}
