"""Do other engines read the rows that the source had?"""

import json
import textwrap
import time
from collections.abc import Callable
from dataclasses import asdict
from functools import partial

from benchmarks import checksum, clickhouse, orders, trino
from benchmarks.checksum import Reading
from benchmarks.errors import CannotReadError
from benchmarks.lake import NAMESPACE, Lake
from benchmarks.postgres import Postgres

SOURCE_FILE = "source.json"


def record_source(postgres: Postgres, lake: Lake, tables: list[str]) -> None:
    """Leaves the source's readings beside the lake, so that `check` needs no Postgres."""
    readings = {table: asdict(orders.reading(postgres, table)) for table in tables}
    (lake.folder / SOURCE_FILE).write_text(json.dumps(readings))


def check(lake: Lake) -> bool:
    """Prints a line for each engine and table, and returns whether none differs.

    Each count is a query of its own, since an engine may answer a bare count from metadata.
    """
    recorded = json.loads((lake.folder / SOURCE_FILE).read_text())
    source = {table: Reading(**reading) for table, reading in recorded.items()}
    for table in source:
        last = lake.history(table)[-1]
        print(
            f"{NAMESPACE}.{table} ends with {last.count('total-data-files'):,} data files "
            f"and {last.count('total-delete-files'):,} delete files."
        )
    agreed = [
        _compare("PyIceberg", partial(_by_pyiceberg, lake), source),
        _compare("ClickHouse", partial(_by_clickhouse, lake), source),
    ]
    with trino.started(lake.folder / "trino.log") as server:
        agreed.append(_compare("Trino", partial(_by_trino, server, lake), source))
    return all(agreed)


def _compare(engine: str, read: Callable[[str], Reading], source: dict[str, Reading]) -> bool:
    agreed = True
    for table, expected in source.items():
        start = time.monotonic()
        try:
            found = read(table)
        except CannotReadError as refusal:
            verdict = f"cannot read: {textwrap.shorten(str(refusal), 300)}"
        else:
            if found == expected:
                verdict = f"same: {found.count:,} rows, in {time.monotonic() - start:.0f} s"
            else:
                verdict = f"differs: {found}, where the source has {expected}"
                agreed = False
        print(f"{engine:<10} {NAMESPACE}.{table:<6} {verdict}")
    return agreed


def _by_pyiceberg(lake: Lake, table: str) -> Reading:
    try:
        scan = lake.load(table).scan()
        count, rows = scan.count(), scan.to_arrow()
    except (ValueError, NotImplementedError, OSError) as refusal:
        raise CannotReadError(refusal) from refusal
    return Reading(count, checksum.of_batches(rows.to_batches(max_chunksize=100_000)))


def _by_clickhouse(lake: Lake, table: str) -> Reading:
    file = lake.metadata_file(table)
    [count] = clickhouse.aggregate(["count(*)"], file)
    [total] = clickhouse.aggregate([checksum.CLICKHOUSE], file)
    return Reading(count, total)


def _by_trino(server: trino.Trino, lake: Lake, table: str) -> Reading:
    name = server.register(table, lake.metadata_file(table))
    [[count]] = server.query(f"SELECT count(*) FROM {name}")
    [[total]] = server.query(f"SELECT {checksum.TRINO} FROM {name}")
    return Reading(count, total or 0)
