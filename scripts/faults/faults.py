"""The faults. Each returns once it has restored what it broke."""

import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, suppress
from random import Random

from faults.link import Link
from faults.model import TABLES, target_of
from faults.pipeline import Pipeline
from faults.processes import await_that
from faults.stage import Stage


class Faults:
    def __init__(self, stage: Stage, seed: int) -> None:
        self._stage = stage
        self._random = Random(seed)
        self._postgres, self._mysql = stage.pipelines

    def deal(self, only: list[str]) -> Iterator[str]:
        """Yields fault names forever, in shuffled rounds that each contain every fault."""
        while True:
            names = only or [name for name, (share, _) in KINDS.items() for _ in range(share)]
            yield from self._random.sample(names, len(names))

    def strike(self, name: str) -> None:
        if self._random.randrange(5) == 0:
            self._random.choice(self._stage.pipelines).ask("resync", self._random.choice(TABLES))
        time.sleep(self._random.random())
        KINDS[name][1](self)

    def kill_worker(self) -> None:
        self._random.choice(self._stage.cluster.workers).end()
        self._stage.cluster.start_missing()

    def freeze_worker(self) -> None:
        self._for_a_while(self._random.choice(self._stage.cluster.workers).frozen())

    def kill_manager(self) -> None:
        """Without high availability its jobs die with it, and are submitted again."""
        self._stage.cluster.manager.end()
        self._stage.submit_all()

    def freeze_manager(self) -> None:
        self._for_a_while(self._stage.cluster.manager.frozen())

    def restart_source(self) -> None:
        pipeline = self._random.choice(self._stage.pipelines)
        with pipeline.traffic.paused(keep_open=True):
            pipeline.database.restart(crash=self._random.random() < 0.6)

    def fail_over_postgres(self) -> None:
        await_that("the standby has the slot", self._stage.postgres.has_synchronized_slot, 0.5)
        with self._postgres.traffic.paused(keep_open=True):
            self._postgres.database.fail_over()

    def fail_over_mysql(self) -> None:
        with self._mysql.traffic.paused(keep_open=True):
            self._mysql.database.fail_over()

    def vacuum_during_copy(self) -> None:
        copying = "SELECT FROM pg_stat_activity WHERE query LIKE 'COPY%bulk%'"
        with closing(self._stage.postgres.connect()) as connection:
            cursor = connection.cursor()
            cursor.execute("SET lock_timeout = 0")
            self._postgres.ask("resync", "bulk")
            await_that("a chunk is read", lambda: cursor.execute(copying) or cursor.rowcount, 0.01)
            with self._postgres.traffic.paused():
                cursor.execute("VACUUM FULL bulk")

    def hide_commit_from_copy(self) -> None:
        """A commit that waits for a standby is in the log, but no query sees it."""
        traffic, postgres = self._postgres.traffic, self._stage.postgres
        waiting = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
        with traffic.paused(), ThreadPoolExecutor() as pool:
            commit = pool.submit(traffic.commit_by("SET LOCAL synchronous_commit = on; COMMIT"))
            await_that("the commit waits", lambda: postgres.ask(waiting))
            try:
                self._postgres.ask("resync", "items")
                time.sleep(8)
            finally:
                postgres.ask(f"SELECT pg_cancel_backend(({waiting}))")
            commit.result()

    def cut_connections(self) -> None:
        sources = [pipeline.database.link for pipeline in self._stage.pipelines]
        links = [self._stage.catalog, self._stage.store, *sources]
        for _ in range(self._random.randint(1, 6)):
            self._random.choice(links).cut()
            time.sleep(self._random.random())

    def lose_source(self) -> None:
        self._spoil(self._random.choice(self._stage.pipelines).database.link)

    def lose_catalog(self) -> None:
        self._spoil(self._stage.catalog)

    def lose_store(self) -> None:
        self._spoil(self._stage.store)

    def fill_index_disk(self) -> None:
        ballast = self._stage.index / "ballast"
        give_up = time.monotonic() + self._random.uniform(3, 8)
        with ballast.open("wb", buffering=0) as file:
            while time.monotonic() < give_up:
                try:
                    file.write(bytes(1 << 20))
                except OSError:
                    time.sleep(0.01)
        ballast.unlink()

    def corrupt_index(self) -> None:
        """Corrupts the index as a failing disk would, through /proc as its files are unlinked."""
        for worker in self._stage.cluster.workers:
            for descriptor, name in worker.open_files().items():
                if name.startswith(f"{self._stage.index}/"):
                    with suppress(OSError), descriptor.open("r+b", buffering=0) as file:
                        used = file.seek(0, os.SEEK_HOLE)
                        for at in range(0, used - 64, 256):
                            os.pwrite(file.fileno(), os.urandom(64), at)

    def restore_old_savepoint(self) -> None:
        pipeline = self._random.choice(self._stage.pipelines)
        pipeline.cancel()
        pipeline.submit("-s", pipeline.savepoint).await_success()

    def change_parallelism(self) -> None:
        pipeline = self._random.choice(self._stage.pipelines)
        pipeline.parallelism = self._random.choice(list({2, 3, 4} - {pipeline.parallelism}))
        pipeline.cancel()
        pipeline.submit().await_success()

    def start_second_copy(self) -> None:
        pipeline = self._random.choice(self._stage.pipelines)
        pipeline.submit().await_success()
        pipeline.await_takeover()

    def fail_table(self) -> None:
        """The table must heal with no command, once the source has corrected the value."""
        for pipeline in self._stage.pipelines:
            with pipeline.traffic.bad_value():
                self._stand_still(pipeline, "bulk", "failed")
            self._kill_soon()

    def pause_table(self) -> None:
        for pipeline in self._stage.pipelines:
            table = self._random.choice(TABLES)
            pipeline.ask("pause", table)
            self._stand_still(pipeline, table, "paused")
            pipeline.ask("unpause", table)
            self._kill_soon()

    def add_table(self) -> None:
        added = [(each, self._stage.add_table(each)) for each in self._stage.pipelines]
        pipeline, table = self._random.choice(added)
        pipeline.await_state(table, "copying", "streaming")
        self._kill_soon()

    def _stand_still(self, pipeline: Pipeline, table: str, state: str) -> None:
        """Across a kill, the table must keep its state, and all others must go on."""
        pipeline.await_state(table, state)
        self._kill_soon()
        self._stage.await_recovery(but=target_of(pipeline.database.name, table))
        pipeline.await_state(table, state)

    def _kill_soon(self) -> None:
        """The kill may come before or after the next commit."""
        time.sleep(self._random.uniform(0, 4))
        self._random.choice([self.kill_worker, self.kill_worker, self.kill_manager])()

    def _spoil(self, link: Link) -> None:
        self._for_a_while(self._random.choice([link.gone, link.stalled, link.losing_replies])())

    def _for_a_while(self, fault: AbstractContextManager[None]) -> None:
        """One time in four, this lasts longer than Flink's heartbeat and request timeouts."""
        with fault:
            time.sleep(15 if self._random.randrange(4) == 0 else self._random.uniform(1, 4))


# Each fault, with the number of times that it occurs in a round.
KINDS: dict[str, tuple[int, Callable[[Faults], None]]] = {
    fault.__name__.replace("_", "-"): (share, fault)
    for fault, share in {
        Faults.kill_worker: 3,
        Faults.freeze_worker: 3,
        Faults.kill_manager: 1,
        Faults.freeze_manager: 2,
        Faults.restart_source: 2,
        Faults.fail_over_postgres: 1,
        Faults.fail_over_mysql: 1,
        Faults.vacuum_during_copy: 2,
        Faults.hide_commit_from_copy: 1,
        Faults.cut_connections: 5,
        Faults.lose_source: 3,
        Faults.lose_catalog: 4,
        Faults.lose_store: 4,
        Faults.fill_index_disk: 2,
        Faults.corrupt_index: 3,
        Faults.restore_old_savepoint: 1,
        Faults.change_parallelism: 1,
        Faults.start_second_copy: 1,
        Faults.fail_table: 1,
        Faults.pause_table: 1,
        Faults.add_table: 1,
    }.items()
}
