"""How long after its commit in Postgres is a transaction visible in the lake?"""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass

from benchmarks import minio, orders, postgres, rest_catalog, traffic, usage
from benchmarks.keys import MIXED
from benchmarks.lake import NAMESPACE, Snapshot
from benchmarks.options import Options
from benchmarks.orders import TABLE
from benchmarks.pipeline import Pipeline
from benchmarks.postgres import Postgres
from benchmarks.report import progress
from benchmarks.traffic import Writer
from benchmarks.visibility import Visibility

# The traffic before the measurement starts. Meanwhile the key index is built and the JIT compiler
# warms up.
WARM_UP_SECONDS = 15
EACH_SECOND = {"commitInterval": "1s"}
MEASURED_SECONDS = 120
MANY_TABLES = 500
BUSY_TABLES = 20
MANY_TABLES_INTERVAL_SECONDS = 10


@dataclass(frozen=True)
class Load:
    tables: list[str]
    rows: int
    rate: int
    seconds: int


@dataclass(frozen=True)
class Outcome:
    lags: list[float]
    worst_warm_up_lag: float
    rate: float
    cores: float
    peak_resident_bytes: int

    def percentile(self, percent: int) -> float:
        return sorted(self.lags)[math.ceil(len(self.lags) * percent / 100) - 1]

    def __str__(self) -> str:
        return (
            f"p50 {self.percentile(50):.2f} s, p99 {self.percentile(99):.2f} s,"
            f" max {max(self.lags):.2f} s ({self.worst_warm_up_lag:.2f} s while warming up);"
            f" {self.rate:,.0f} changes/s; JVM {self.cores:.2f} cores,"
            f" {self.peak_resident_bytes / 2**20:,.0f} MiB resident at most"
        )


def local(options: Options) -> None:
    load = Load([TABLE], options.rows or 5_000_000, options.rate or 5000, _seconds(options))
    lake = options.new_lake()
    table = options.store.table("postgres", load.rows)
    with table.copied_to(options.folder / "postgres") as source:
        source.forget_readers()
        source.warm()
        heap = f"-Xmx{options.heap or '1g'}"
        pipeline = Pipeline(
            source.server, lake, {TABLE: {}}, settings=EACH_SECOND, java_options=heap
        )
        print(f"{'latency':<17} {_measure(source.server, pipeline, lake.history, load)}")


def rest(options: Options) -> None:
    load = Load([TABLE], options.rows or 200_000, options.rate or 300, _seconds(options))
    with (
        postgres.started() as server,
        minio.started(options.folder) as storage,
        rest_catalog.started(options.folder, storage) as catalog,
    ):
        orders.create(server, load.tables, load.rows)
        pipeline = Pipeline(
            server,
            options.new_lake(),
            {TABLE: {"partitionBy": ["bucket(64, customer)"]}},
            sink=catalog.sink,
            settings=EACH_SECOND,
            java_options=f"-Xmx{options.heap or '1g'}",
        )
        print(f"{'latency-rest':<17} {_measure(server, pipeline, catalog.history, load)}")


def many_tables(options: Options) -> None:
    tables = [f"{TABLE}_{number}" for number in range(options.tables or MANY_TABLES)]
    load = Load(tables[:BUSY_TABLES], options.rows or 2000, options.rate or 50, _seconds(options))
    lake = options.new_lake()
    with postgres.started() as server:
        orders.create(server, tables, load.rows)
        pipeline = Pipeline(
            server,
            lake,
            {table: {} for table in tables},
            settings={"commitInterval": f"{MANY_TABLES_INTERVAL_SECONDS}s"},
            java_options=f"-Xmx{options.heap or '2g'}",
        )
        outcome = _measure(server, pipeline, lake.history, load)
    intervals = max(outcome.lags) / MANY_TABLES_INTERVAL_SECONDS
    print(f"{'tables':<17} lag within {intervals:.2f} commit intervals; {outcome}")


def _seconds(options: Options) -> int:
    return options.seconds or MEASURED_SECONDS


def _measure(
    server: Postgres, pipeline: Pipeline, history: Callable[[str], list[Snapshot]], load: Load
) -> Outcome:
    writers = [Writer(table, load.rows, MIXED) for table in load.tables]
    progress("copying")
    with pipeline.streaming("stream") as stream:
        visibility, pid = Visibility(stream, history), stream.process.pid
        visibility.await_copies()
        os.sync()
        progress(f"streaming for {WARM_UP_SECONDS} s and then {load.seconds} s")
        traffic.run(server, writers, load.rate, WARM_UP_SECONDS, stream.require_alive)
        cpu = usage.cpu_seconds(pid)
        period = traffic.run(server, writers, load.rate, load.seconds, stream.require_alive)
        cpu = usage.cpu_seconds(pid) - cpu
        timed = [
            pair
            for each in writers
            for pair in zip(
                each.transactions, visibility.lags(each.table, each.transactions), strict=True
            )
        ]
        peak = usage.peak_resident_bytes(pid)
    progress("comparing with the source")
    pipeline.require_equal(*(f"{NAMESPACE}.{table}" for table in load.tables))
    measured = [(each, lag) for each, lag in timed if each.committed >= period.start]
    return Outcome(
        lags=[lag for _, lag in measured],
        worst_warm_up_lag=max(lag for each, lag in timed if each.committed < period.start),
        rate=sum(each.changed_rows for each, _ in measured) / period.seconds,
        cores=cpu / period.seconds,
        peak_resident_bytes=peak,
    )
