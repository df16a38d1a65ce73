"""Does a busy table go on committing while other tables fail, pause, are added or are copied?"""

import itertools
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from benchmarks import distant
from benchmarks.api import RunApi
from benchmarks.distant import DistantServers
from benchmarks.lake import NAMESPACE
from benchmarks.options import Options
from benchmarks.pipeline import commits
from benchmarks.report import progress
from benchmarks.runs import Run
from benchmarks.traffic import TRANSACTIONS_A_SECOND, Period
from benchmarks.visibility import Visibility

INTERVAL_SECONDS = 1
IDLE_TABLES = 200
SMALL_ROWS = 1000
LARGE_ROWS = 2_000_000
PHASE_SECONDS = 20
WARM_UP_SECONDS = 10
WRITTEN = ["busy", "failing", "pausing", "large"]
# The paused table misses transactions of this many rows, ten of them at the default size.
BACKLOG_TRANSACTION_ROWS = 20_000
# Each source accepts a value that the lake's column cannot hold.
BAD_VALUES = {"postgres": "total = 'NaN'", "mysql": "due = '2026-02-30'"}


def run(options: Options) -> None:
    rows = options.rows or LARGE_ROWS
    idle = [f"idle_{number}" for number in range(options.tables or IDLE_TABLES)]
    api = RunApi()
    with distant.started(options, {"commitInterval": f"{INTERVAL_SECONDS}s"}) as servers:
        servers.create(["busy", "failing", *idle], SMALL_ROWS)
        servers.create(["pausing"], max(SMALL_ROWS, rows // 10))
        servers.create(["large"], max(SMALL_ROWS, rows))
        progress("copying")
        with servers.pipeline.launched("run", "run", "--log-level=debug", api.option) as stream:
            Visibility(stream, servers.catalog.history).await_copies()
            phases = Phases(servers, stream, api, options)
            with _writing(servers):
                time.sleep(WARM_UP_SECONDS)
                periods = phases.play()
                end = time.time()
                stream.await_that("commit", lambda: commits(stream, "busy")[-1].ended > end)
            ends = [commit.ended for commit in commits(stream, "busy")]
        _report(periods, ends, f"beside {len(idle):,} idle tables in {options.source}")
        progress("comparing with the source")
        servers.pipeline.catch_up("catch-up")
        servers.pipeline.require_equal(*(f"{NAMESPACE}.{name}" for name in WRITTEN + phases.added))


class Phases:
    """What happens to the other tables. Each phase goes on until the run has dealt with it."""

    def __init__(self, servers: DistantServers, run: Run, api: RunApi, options: Options) -> None:
        self.added: list[str] = []
        self._servers = servers
        self._run = run
        self._api = api
        self._options = options
        self._seconds = options.seconds or PHASE_SECONDS

    def play(self) -> dict[str, Period]:
        phases: dict[str, Callable[[], None]] = {
            "nothing happens": lambda: None,
            "a table fails": self._fail,
            "a table is paused": self._pause,
            "both catch up": self._catch_up,
            "tables are added": self._add,
            "a table is copied": self._copy,
        }
        periods = {}
        for name, phase in phases.items():
            progress(name)
            start = time.time()
            phase()
            time.sleep(max(0, start + self._seconds - time.time()))
            periods[name] = Period(start, time.time())
        return periods

    def _fail(self) -> None:
        mysql = self._options.source == "mysql"
        lenient = ["SET sql_mode = 'ALLOW_INVALID_DATES'"] if mysql else []
        bad = BAD_VALUES[self._options.source]
        self._servers.execute(*lenient, f"UPDATE failing SET {bad} WHERE id = {SMALL_ROWS}")
        self._await_state("failing", "failed")

    def _pause(self) -> None:
        self._ask("pause", "pausing")
        self._await_state("pausing", "paused")
        for first in range(0, (self._options.rows or LARGE_ROWS) // 10, BACKLOG_TRANSACTION_ROWS):
            self._servers.execute(
                "UPDATE pausing SET total = total + 1"
                f" WHERE id > {SMALL_ROWS + first} AND id <= {SMALL_ROWS + first}"
                f" + {BACKLOG_TRANSACTION_ROWS}"
            )

    def _catch_up(self) -> None:
        self._servers.execute(f"UPDATE failing SET total = 1, due = NULL WHERE id = {SMALL_ROWS}")
        self._ask("unpause", "pausing")
        self._await_state("pausing", "streaming")
        self._await_state("failing", "streaming")

    def _add(self) -> None:
        for number in range(self._seconds):
            self.added.append(f"added_{number}")
            self._servers.create(self.added[-1:], SMALL_ROWS)
            time.sleep(1)
        for table in self.added:
            self._await_state(table, "streaming")

    def _copy(self) -> None:
        self._ask("resync", "large")
        self._await_state("large", "copying")
        self._await_state("large", "streaming")

    def _ask(self, action: str, table: str) -> None:
        self._run.await_that(f"accept {action}", lambda: self._api.accepts(action, table))

    def _await_state(self, table: str, state: str) -> None:
        self._run.await_that(f"show {table} as {state}", lambda: self._api.state(table) == state)


@contextmanager
def _writing(servers: DistantServers) -> Iterator[None]:
    """Keeps updating the written tables, except for the row that gets the bad value."""
    ending = threading.Event()

    def write() -> None:
        with servers.source.cursor() as cursor:
            for key in itertools.cycle(range(1, SMALL_ROWS)):
                if ending.wait(1 / TRANSACTIONS_A_SECOND):
                    return
                for table in WRITTEN:
                    cursor.execute(f"UPDATE {table} SET version = version + 1 WHERE id = {key}")

    with ThreadPoolExecutor() as pool:
        writer = pool.submit(write)
        try:
            yield
        finally:
            ending.set()
        writer.result()


def _report(periods: dict[str, Period], ends: list[float], setting: str) -> None:
    """A gap counts for each phase that it overlaps."""
    gaps = {
        name: max(
            (later - earlier) / INTERVAL_SECONDS
            for earlier, later in itertools.pairwise(ends)
            if later > period.start and earlier < period.end
        )
        for name, period in periods.items()
    }
    print(f"{'isolation':<17} longest gap {max(gaps.values()):.2f} commit intervals, {setting}")
    for name, gap in gaps.items():
        print(f"  {name:<18} {gap:.2f} in {periods[name].seconds:.0f} s")
