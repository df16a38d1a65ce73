"""The 12-column source table of docs/performance.md."""

from benchmarks import checksum
from benchmarks.checksum import Reading
from benchmarks.postgres import Postgres

TABLE = "orders"

# A row's columns, made from its key g.
COLUMNS = """
    g::bigint AS id, (random() * 1e6)::int AS customer, (g % 50)::smallint AS quantity,
    (random() * 1e4)::numeric(12, 2) AS total, random() AS score, g % 2 = 0 AS paid,
    (ARRAY['new', 'paid', 'sent'])[1 + g % 3] AS status, gen_random_uuid() AS ref,
    date '2020-01-01' + g % 2000 AS due, now() - g * interval '1 s' AS created,
    'user' || g || '@example.com' AS email,
    md5(g::text) || md5((-g)::text) || ' ordered by telephone' AS note
"""


def create(postgres: Postgres, tables: list[str], rows: int) -> None:
    """Makes tables with equal rows, whose keys run from 1 to `rows`."""
    contents = f"SELECT {COLUMNS} FROM generate_series(1, {rows}) g"
    with postgres.cursor() as cursor:
        for table in tables:
            cursor.execute(f"CREATE TABLE {table} AS {contents}")
            cursor.execute(f"ALTER TABLE {table} ADD PRIMARY KEY (id)")
            cursor.execute(f"VACUUM ANALYZE {table}")
            contents = f"TABLE {table}"


def reading(postgres: Postgres, table: str) -> Reading:
    with postgres.cursor() as cursor:
        cursor.execute(f"SELECT count(*), {checksum.POSTGRES} FROM {table}")
        count, total = cursor.fetchone()
    return Reading(count, int(total or 0))
