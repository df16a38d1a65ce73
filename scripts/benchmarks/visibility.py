"""Finds out when a running Urutau makes the source's transactions visible."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace

from benchmarks import lag
from benchmarks.errors import BenchmarkError
from benchmarks.lake import Snapshot
from benchmarks.pipeline import COMMIT_LINE, Commit, commits
from benchmarks.runs import Run
from benchmarks.traffic import Transaction


@dataclass(frozen=True)
class Visibility:
    """A snapshot counts as visible once the run logs that the catalog has taken its commit."""

    run: Run
    history: Callable[[str], list[Snapshot]]

    def await_copies(self) -> None:
        self.run.await_that("copy", lambda: "all tables are streaming" in self.run.log.read_text())
        if not COMMIT_LINE.search(self.run.log.read_text()):
            raise BenchmarkError("Urutau logs no commits at the debug level", self.run.log)

    def await_commit(self, table: str, transaction: Transaction) -> Commit:
        """Returns the commit that first shows the transaction."""

        def showing() -> Commit | None:
            for snapshot in self.history(table):
                if not snapshot.is_replace and (snapshot.position or 0) > transaction.position:
                    return _commit_of(snapshot, commits(self.run, table))
            return None

        return self.run.await_that("catch up", showing)

    def lags(self, table: str, transactions: list[Transaction]) -> list[float]:
        """The seconds from each transaction's commit until it was visible."""
        self.await_commit(table, transactions[-1])
        logged = commits(self.run, table)
        visible = [
            replace(snapshot, time=commit.ended)
            for snapshot in self.history(table)
            if (commit := _commit_of(snapshot, logged))
        ]
        return lag.seconds(transactions, visible)


def _commit_of(snapshot: Snapshot, logged: list[Commit]) -> Commit | None:
    place = bisect_left(logged, snapshot.time, key=lambda commit: commit.ended)
    return logged[place] if place < len(logged) else None
