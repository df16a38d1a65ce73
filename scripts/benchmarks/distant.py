"""A source and a REST catalog that are 20 ms away from Urutau, and the tables in that source."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchmarks import mysql, postgres, rest_catalog
from benchmarks.mysql import MySql
from benchmarks.options import Options
from benchmarks.pipeline import Pipeline
from benchmarks.postgres import Postgres
from benchmarks.relay import DelayingRelay
from benchmarks.rest_catalog import LocalStorage, RestCatalog

ROUND_TRIP_SECONDS = 0.020
COLUMNS = "id bigint PRIMARY KEY, version int, total numeric(12, 2), due date, note varchar(100)"
FIRST_ROW = "1, 0, 19.99, '2020-01-01', 'ordered by telephone'"


@dataclass(frozen=True)
class DistantServers:
    """The benchmark reaches `source` and `catalog` directly. Only `pipeline` is delayed."""

    source: Postgres | MySql
    catalog: RestCatalog
    catalog_relay: DelayingRelay
    warehouse: Path
    pipeline: Pipeline

    def execute(self, *statements: str) -> None:
        with self.source.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)

    def create(self, tables: list[str], rows: int) -> None:
        """Makes tables with equal rows, whose keys run from 1 to `rows`."""
        first, *others = tables
        self.execute(
            *(f"CREATE TABLE {table} ({COLUMNS})" for table in tables),
            f"INSERT INTO {first} VALUES ({FIRST_ROW})",
            *(
                f"INSERT INTO {first} SELECT id + {2**power}, version, total, due, md5(concat(id))"
                f" FROM {first} WHERE id <= {rows - 2**power}"
                for power in range((rows - 1).bit_length())
            ),
            *(f"INSERT INTO {table} SELECT * FROM {first}" for table in others),
        )
        analyze = "ANALYZE" if isinstance(self.source, Postgres) else "ANALYZE TABLE"
        self.execute(*(f"{analyze} {table}" for table in tables))


@contextmanager
def started(options: Options, settings: dict[str, Any]) -> Iterator[DistantServers]:
    """The pipeline mirrors every table of the source. `settings` are top-level keys of its spec."""
    lake = options.new_lake()
    storage = LocalStorage(lake.warehouse)
    is_postgres = options.source == "postgres"
    with (
        postgres.started() if is_postgres else mysql.started_in(options.folder) as source,
        rest_catalog.started(lake.folder, storage) as catalog,
    ):
        source_relay = DelayingRelay(source.port, ROUND_TRIP_SECONDS)
        catalog_relay = DelayingRelay(catalog.port, ROUND_TRIP_SECONDS)
        pipeline = Pipeline(
            replace(source, port=source_relay.port),
            lake,
            {"*": {}},
            sink=replace(catalog, port=catalog_relay.port).sink,
            settings=settings,
            java_options=f"-Xmx{options.heap or '2g'}",
        )
        yield DistantServers(source, catalog, catalog_relay, lake.warehouse, pipeline)
