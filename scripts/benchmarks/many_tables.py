"""What do many small tables cost in a first copy, while they are idle, and at a restart?"""

import time
from pathlib import Path
from statistics import median

from benchmarks import distant, usage
from benchmarks.distant import DistantServers
from benchmarks.errors import BenchmarkError
from benchmarks.options import Options
from benchmarks.report import progress
from benchmarks.runs import Run

TABLES = 2000
ROWS = 100
IDLE_SECONDS = 30
# Two writes of the pipeline record, after which nothing of the copy is left to do.
SETTLING_SECONDS = 20
ALL_STREAMING = "all tables are streaming"


def run(options: Options) -> None:
    tables = [f"table_{number}" for number in range(options.tables or TABLES)]
    rows = options.rows or ROWS
    with distant.started(options, {}) as servers:
        progress(f"making {len(tables):,} tables of {rows:,} rows")
        servers.create(tables, rows)
        print(f"{'many-tables':<17} {len(tables):,} tables of {rows:,} rows in {options.source}")
        source = servers.source.pid()
        cpu = usage.family_cpu_seconds(source)
        with servers.pipeline.launched("copy", "run") as copy:
            seconds = _seconds_to_stream(copy)
            cpu = usage.family_cpu_seconds(source) - cpu
            print(f"  first copy      source CPU {cpu:.1f} s; {_cost(copy, seconds)}")
            _require_rows(servers, tables, rows)
            time.sleep(SETTLING_SECONDS)
            print(f"  idle            {_idle(servers, copy, options.seconds or IDLE_SECONDS)}")
        restarts = []
        for number in range(options.runs):
            with servers.pipeline.launched(f"restart-{number}", "run") as restart:
                restarts.append(_seconds_to_stream(restart))
                progress(f"restarted: {_cost(restart, restarts[-1])}")
                _require_following(servers, restart, tables[-1], rows + number + 1)
        print(f"  restart         {median(restarts):.1f} s to all streaming")


def _seconds_to_stream(run: Run) -> float:
    run.await_that("stream all tables", lambda: ALL_STREAMING in run.log.read_text())
    return time.time() - run.began


def _cost(run: Run, seconds: float) -> str:
    return (
        f"{seconds:.1f} s to all streaming; JVM CPU {usage.cpu_seconds(run.process.pid):.0f} s,"
        f" {usage.peak_resident_bytes(run.process.pid) / 2**20:,.0f} MiB resident at most"
    )


def _idle(servers: DistantServers, run: Run, seconds: int) -> str:
    source, jvm = servers.source.pid(), run.process.pid
    earlier, sizes = _file_sizes(servers.warehouse), {}
    source_cpu, jvm_cpu = usage.family_cpu_seconds(source), usage.cpu_seconds(jvm)
    requests, began = servers.catalog_relay.request_bytes, time.monotonic()
    # Look often, since a file may be deleted again before the end.
    while time.monotonic() < began + seconds:
        time.sleep(1)
        run.require_alive()
        sizes |= _file_sizes(servers.warehouse)
    elapsed = time.monotonic() - began
    written = sum(size for file, size in sizes.items() if file not in earlier)
    requests = servers.catalog_relay.request_bytes - requests
    return (
        f"source {(usage.family_cpu_seconds(source) - source_cpu) / elapsed:.3f} cores,"
        f" JVM {(usage.cpu_seconds(jvm) - jvm_cpu) / elapsed:.3f} cores;"
        f" in {elapsed:.0f} s, {written / 1000:,.1f} kB written to the warehouse"
        f" and {requests / 1000:,.1f} kB sent to the catalog"
    )


def _file_sizes(folder: Path) -> dict[Path, int]:
    sizes = {}
    for parent, _, names in folder.walk():
        for name in names:
            try:
                sizes[parent / name] = (parent / name).stat().st_size
            except FileNotFoundError:
                continue
    return sizes


def _row_count(servers: DistantServers, table: str) -> int:
    return servers.catalog.history(table)[-1].count("total-records")


def _require_rows(servers: DistantServers, tables: list[str], rows: int) -> None:
    for table in tables:
        if (found := _row_count(servers, table)) != rows:
            raise BenchmarkError(f"{table} has {found} rows, where its source has {rows}")


def _require_following(servers: DistantServers, run: Run, table: str, key: int) -> None:
    servers.execute(f"INSERT INTO {table} (id) VALUES ({key})")
    run.await_that(f"commit a new row of {table}", lambda: _row_count(servers, table) == key)
