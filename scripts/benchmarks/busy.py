"""Do reads and commits stay fast while a table keeps changing?"""

import math
from dataclasses import dataclass

from benchmarks import lag, orders, postgres, readers, scans, traffic
from benchmarks.keys import MIXED
from benchmarks.lake import NAMESPACE, Lake, Snapshot
from benchmarks.pipeline import Commit, Pipeline, commits
from benchmarks.report import median_and_max, print_table, progress
from benchmarks.traffic import Period, Transaction, Writer

TABLES = {"plain": {}, "spread": {"partitionBy": ["bucket(64, customer)"]}}
WINDOW_SECONDS = 120


@dataclass(frozen=True)
class Options:
    rows: int
    minutes: float
    rate: int
    format_version: int
    delete_mode: str
    samples: int


@dataclass(frozen=True)
class Record:
    """What happened to one table."""

    fresh: Snapshot
    snapshots: list[Snapshot]
    transactions: list[Transaction]
    commits: list[Commit]


def run(lake: Lake, options: Options) -> bool:
    """Returns whether no engine read other rows than the source's."""
    with postgres.started() as source:
        progress(f"making {len(TABLES)} tables of {options.rows:,} rows")
        orders.create(source, list(TABLES), options.rows)
        pipeline = Pipeline(
            source,
            lake,
            TABLES,
            sink={
                "formatVersion": options.format_version,
                "deleteMode": options.delete_mode,
                "maintenance": {"compaction": {"interval": "1m"}},
            },
            settings={"commitInterval": "2s"},
        )
        progress("copying")
        pipeline.catch_up("copy")
        copied = {table: lake.history(table) for table in TABLES}

        progress(f"streaming for {options.minutes:g} minutes")
        writers = [Writer(table, options.rows, MIXED) for table in TABLES]
        with pipeline.streaming("stream") as stream:
            seconds = options.minutes * 60
            period = traffic.run(source, writers, options.rate, seconds, stream.require_alive)
        progress("catching up")
        pipeline.catch_up("catch-up")
        progress("summing the source's rows")
        readers.record_source(source, lake, list(TABLES))

    print(
        f"\nFormat {options.format_version}, {options.delete_mode} deletes. Streaming took "
        f"{stream.cpu_seconds:.0f} s of the JVM's CPU in {stream.seconds:.0f} s, "
        "its start included.\n"
    )
    for writer in writers:
        table = writer.table
        progress(f"scanning {NAMESPACE}.{table}")
        since_copy = lake.history(table)[len(copied[table]) :]
        record = Record(copied[table][-1], since_copy, writer.transactions, commits(stream, table))
        _report(lake, table, record, period, options)
    return readers.check(lake)


def _report(lake: Lake, table: str, record: Record, period: Period, options: Options) -> None:
    loaded = lake.load(table)
    fresh = scans.fresh_seconds(loaded, record.fresh)
    least = scans.seconds(loaded, record.snapshots[0]) if options.delete_mode == "positional" else 0
    scanned = {
        snapshot.id: scans.seconds(loaded, snapshot)
        for snapshot in scans.worst_moments(record.snapshots, options.samples)
        if not snapshot.count("total-equality-deletes")  # PyIceberg refuses those
    }
    rate = sum(each.changed_rows for each in record.transactions) / period.seconds
    print(
        f"{NAMESPACE}.{table}: {options.rows:,} rows, {rate:,.0f} changed a second. "
        f"The fresh copy has {record.fresh.files} files and is scanned in {fresh:.2f} s."
        + (f" After its first commit that takes {least:.2f} s.\n" if least else "\n")
    )
    rows = []
    windows = math.ceil(options.minutes * 60 / WINDOW_SECONDS)
    for index in range(windows):
        start, end = index * WINDOW_SECONDS, (index + 1) * WINDOW_SECONDS
        # The last window also holds the commits that follow the traffic.
        window = Period(
            period.start + start if index else 0,
            period.start + end if index < windows - 1 else math.inf,
        )
        times = [scanned[s.id] for s in record.snapshots if s.time in window and s.id in scanned]
        rows.append(
            {"minutes": f"{start // 60}-{min(end / 60, options.minutes):.3g}"}
            | _figures(record, window)
            | {
                "scan s": f"{max(times):.2f}" if times else "-",
                "to fresh": f"{max(times) / fresh:.2f}" if times else "-",
            }
        )
    print_table(rows)
    print("\nCounts and scans are each window's worst. Pairs are median / max.\n")


def _figures(record: Record, window: Period) -> dict[str, str]:
    snapshots = [each for each in record.snapshots if each.time in window]
    transactions = [each for each in record.transactions if each.committed in window]
    millis = [each.millis for each in record.commits if each.ended in window]
    shares = [lag.dead_share(each, record.transactions) for each in snapshots]
    dead = [share for share in shares if share is not None]
    return {
        "data files": _peak([each.count("total-data-files") for each in snapshots]),
        "delete files": _peak([each.count("total-delete-files") for each in snapshots]),
        "dead rows": f"{max(dead):.1%}" if dead else "-",
        "manifests": _peak([each.manifests() for each in snapshots]),
        "commit ms": median_and_max(millis),
        "lag s": median_and_max(lag.seconds(transactions, record.snapshots), 1),
        "compactions": str(sum(each.is_compaction for each in snapshots)),
    }


def _peak(counts: list[int]) -> str:
    return f"{max(counts):,}" if counts else "-"
