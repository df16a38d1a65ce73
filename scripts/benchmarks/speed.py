"""Measures how fast Urutau loads, how far behind it runs and what it costs.

The exit status is 1 if a step fails, or if a lake's rows are not the source's.
"""

import argparse
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import (
    from_kafka,
    into_clickhouse,
    isolation,
    latency,
    many_tables,
    race,
    runs,
    scale,
    start_up,
)
from benchmarks.command_line import exit_status, in_new_folder, positive
from benchmarks.options import Options, Side
from benchmarks.report import progress
from benchmarks.store import Store

RACES: dict[str, Callable[[Options], None]] = {
    "copy-postgres": partial(race.copy, "postgres"),
    "copy-mysql": partial(race.copy, "mysql"),
    "catch-up-postgres": partial(race.catch_up, "postgres"),
    "catch-up-mysql": partial(race.catch_up, "mysql"),
    "kafka": from_kafka.run,
}

BENCHMARKS = RACES | {
    "latency": latency.local,
    "latency-rest": latency.rest,
    "scale": scale.run,
    "tables": latency.many_tables,
    "isolation": isolation.run,
    "many-tables": many_tables.run,
    "start-up": start_up.run,
    "clickhouse": into_clickhouse.run,
}

SIDES: list[Side] = ["urutau", "baseline", "floor"]

EPILOG = """
benchmarks, with their default sizes:
  copy-postgres, copy-mysql
                5 M rows, against stock Flink CDC into IcebergSink, in a 2 GiB heap
  catch-up-postgres, catch-up-mysql
                3 M changes to those rows, 100 to a transaction, likewise
  kafka         2 M messages in 4 partitions, against Flink's KafkaSource: JSON objects appended,
                then Debezium's envelopes upserted, the last quarter of them changes. No floor
  latency       source commit to visible, at 5,000 changes a second on 5 M rows, in 1 GiB
  latency-rest  the same at 300 on 200,000 rows in 64 partitions, with a REST catalog and MinIO
  scale         50 M rows against a tenth, in 1 GiB: the commit of 10,000 changes, the index's
                size, and a restart
  tables        500 tables of 2,000 rows, 20 of them at 50 changes a second each, in 2 GiB
  isolation     a busy table's longest gap between commits, while other tables fail, pause, catch
                up, are added, or have 2 M rows copied: 20 s each, beside 200 idle tables, with
                20 ms to the source and to the catalog
  many-tables   2,000 tables of 100 rows at that distance, in 2 GiB: the source's CPU in their first
                copy, the cost of 30 idle seconds, and a restart until all are streaming
  start-up      run to the first row read, and validate
  clickhouse    Postgres into ClickHouse's engine: a copy of 5 M rows, then 1 M changes

The first five are timed from outside: from when the server is seen to send rows, to the time of
the last snapshot that changes any. CPU is the whole JVM's in that span. The floor is run once.
"""


def main() -> bool:
    arguments = _parser().parse_args()
    return in_new_folder(partial(_run, arguments), arguments.keep)


def _run(arguments: argparse.Namespace, folder: Path) -> bool:
    # Postgres may run under another account, which must get through to its own folder.
    folder.chmod(0o711)
    # Build now, so that no measured run includes a build.
    runs.complete("Urutau", [os.environ["URUTAU_LAUNCHER"], "version"], folder / "version.log")
    sides = arguments.only or (["urutau", "baseline"] if arguments.quick else SIDES)
    for name in dict.fromkeys(arguments.names or (RACES if arguments.quick else BENCHMARKS)):
        if name not in RACES and "urutau" not in sides:
            continue
        progress(name)
        (folder / name).mkdir()
        options = Options(
            folder=folder / name,
            store=Store((arguments.keep_source or folder / "sources").resolve()),
            sides=[side for side in SIDES if side in sides],
            runs=arguments.runs or (1 if arguments.quick else 3),
            source=arguments.source,
            seconds=arguments.seconds,
            tables=arguments.tables,
            rows=arguments.rows,
            changes=arguments.changes,
            rate=arguments.rate,
            heap=arguments.heap,
        )
        BENCHMARKS[name](options)
    return True


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bench",
        description=__doc__,
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    option, count = parser.add_argument, positive(int)
    option("names", nargs="*", choices=BENCHMARKS, metavar="BENCHMARK", help="default: all")
    option("--quick", action="store_true", help="one run of the first five, without the floor")
    option("--only", action="append", choices=SIDES, help="a side to run; may be repeated")
    option("--runs", type=count, help="for each median (default: 3)")
    option("--rows", type=count, help="in each table, or messages in each topic")
    option(
        "--changes",
        type=count,
        help="to catch up with, among those messages, or in a commit of scale",
    )
    option("--rate", type=count, help="changes a second in each busy table")
    option("--seconds", type=count, help="of measured traffic (default: 120), of a phase, or idle")
    option("--tables", type=count, help="in tables and many-tables, or idle in isolation")
    option(
        "--source",
        choices=["postgres", "mysql"],
        default="postgres",
        help="of isolation and many-tables (default: postgres)",
    )
    option("--heap", help="of each side, as for -Xmx")
    option("--keep", action="store_true", help="keep the last lakes and logs, as a failure does")
    option(
        "--keep-source",
        type=Path,
        metavar="DIR",
        help="prepare the source data there, or use what an earlier run left. A backlog-* folder"
        " holds a lake, so delete it when Urutau's way of writing one changes",
    )
    return parser


if __name__ == "__main__":
    sys.exit(exit_status("bench", main))
