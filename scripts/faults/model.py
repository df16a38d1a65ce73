"""What each table of a source held after each of its transactions."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

type Row = dict[str, int | str | None]

KEYED = ("items", "bulk")
TABLES = (*KEYED, "events")
# A table that the wildcard matches has this between the name of its database and its number.
ADDED = "_added_"


def target_of(database: str, table: str) -> str:
    """The name in the lake, which the two databases share."""
    return table if ADDED in table else f"{database}_{table}"


def row_hash(row: Row) -> int:
    """Nulls and an append table's own columns are left out. The value holds within one process."""
    fields = (field for field in row.items() if field[0] not in ("_op", "_seq"))
    return hash(str(sorted(field for field in fields if field[1] is not None)))


class Digest(NamedTuple):
    """A digest of rows that ignores their order. A row that occurs twice counts twice."""

    rows: int = 0
    hashes: int = 0

    def plus(self, rows: Iterable[Row | None], sign: int = 1) -> "Digest":
        hashes = [row_hash(row) for row in rows if row]
        return Digest(self.rows + sign * len(hashes), self.hashes + sign * sum(hashes))


@dataclass
class Commit:
    """A commit, which ends in the log after `before` and no later than `after`."""

    tables: dict[str, Digest]
    before: int
    after: float = math.inf

    def digest(self, table: str) -> Digest:
        """A table that is yet to be created or filled has no rows."""
        return self.tables.get(table, Digest())


class History(list[Commit]):
    def at(self, position: int) -> list[Commit]:
        """The last commit that a position covers, or both candidates if that is ambiguous."""
        certain = bisect_right(self, position, key=lambda commit: commit.after)
        possible = bisect_left(self, position, key=lambda commit: commit.before)
        return self[max(0, min(certain, possible) - 1) : possible]
