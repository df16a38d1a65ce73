"""Does Trino see whole transactions when it joins two tables at one consistent tag?"""

import time

from benchmarks import postgres, trino
from benchmarks.lake import Lake
from benchmarks.pipeline import Pipeline
from benchmarks.report import progress

TABLES = ["checking", "savings"]
SECONDS = 15
TRANSFER = """
    WITH taken AS (UPDATE checking SET balance = balance - 1)
    UPDATE savings SET balance = balance + 1
"""
COMMON_TAGS = """
    SELECT name FROM iceberg.lake."checking$refs" JOIN iceberg.lake."savings$refs" USING (name)
    WHERE name LIKE 'at%' ORDER BY name
"""
JOIN = """
    SELECT c.balance, s.balance
    FROM iceberg.lake.checking FOR VERSION AS OF '{tag}' c
    JOIN iceberg.lake.savings FOR VERSION AS OF '{tag}' s USING (id)
"""


def run(lake: Lake) -> bool:
    """Returns whether there are several tags, and the balances add up to zero at each."""
    with postgres.started() as source, source.cursor() as sql:
        for table in TABLES:
            sql.execute(f"CREATE TABLE {table} (id int PRIMARY KEY, balance bigint)")
            sql.execute(f"INSERT INTO {table} VALUES (1, 0)")
        pipeline = Pipeline(
            source,
            lake,
            {table: {} for table in TABLES},
            sink={"consistentTags": {"every": "2s"}},
            settings={"commitInterval": "200ms"},
        )
        progress(f"moving money between two tables for {SECONDS} s")
        with pipeline.streaming("stream"):
            end = time.monotonic() + SECONDS
            while time.monotonic() < end:
                sql.execute(TRANSFER)
                time.sleep(0.01)

    with trino.started(lake.folder / "trino.log") as server:
        for table in TABLES:
            server.register(table, lake.metadata_file(table))
        totals = []
        for (tag,) in server.query(COMMON_TAGS):
            [(checking, savings)] = server.query(JOIN.format(tag=tag))
            print(f"{tag}: {checking} + {savings} = {checking + savings}")
            totals.append(checking + savings)
    return len(totals) > 1 and not any(totals)
