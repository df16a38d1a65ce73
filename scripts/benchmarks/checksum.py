"""A checksum of the orders table that every engine can compute.

A row becomes text in which all but the strings and the UUID are integers, since engines agree on
how to print those. The checksum is the sum of the first 32 bits of each row's MD5.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

# Postgres's random() has 52 bits, so a score times this is whole.
SCORE_SCALE = 2**52

POSTGRES = f"""
    sum(('x' || left(md5(concat_ws('|',
        id, customer, quantity, (total * 100)::bigint, (score * {SCORE_SCALE})::bigint, paid::int,
        status, replace(ref::text, '-', ''), due - date '1970-01-01',
        (extract(epoch FROM created) * 1000000)::bigint, email, note)), 8))::bit(32)::bigint)
"""

MYSQL = f"""
    sum(cast(conv(left(md5(concat_ws('|',
        id, customer, quantity, cast(total * 100 AS signed), cast(score * {SCORE_SCALE} AS signed),
        paid + 0, status, lower(hex(ref)), datediff(due, '1970-01-01'),
        cast(unix_timestamp(created) * 1000000 AS signed), email, note)), 8), 16, 10) AS unsigned))
"""

TRINO = f"""
    sum(bitwise_and(4294967295, from_big_endian_32(substr(md5(to_utf8(concat_ws('|',
        cast(id AS varchar), cast(customer AS varchar), cast(quantity AS varchar),
        cast(cast(total * 100 AS bigint) AS varchar),
        cast(cast(score * {SCORE_SCALE} AS bigint) AS varchar), if(paid, '1', '0'),
        status, replace(cast(ref AS varchar), '-'),
        cast(date_diff('day', DATE '1970-01-01', due) AS varchar),
        cast(date_diff('second', TIMESTAMP '1970-01-01 00:00:00 UTC', date_trunc('second', created))
            * 1000000 + cast(substr(to_iso8601(created), 21, 6) AS bigint) AS varchar),
        email, note))), 1, 4))))
"""

CLICKHOUSE = f"""
    sum(reinterpretAsUInt32(reverse(substring(MD5(concatWithSeparator('|',
        toString(id), toString(customer), toString(quantity), toString(toInt64(total * 100)),
        toString(toInt64(score * {SCORE_SCALE})), toString(toUInt8(paid)),
        status, lower(hex(ref)), toString(toInt32(due)),
        toString(toUnixTimestamp64Micro(created)), email, note)), 1, 4))))
"""


@dataclass(frozen=True)
class Reading:
    count: int
    checksum: int


def of_batches(batches: Iterable[pa.RecordBatch]) -> int:
    return sum(
        int.from_bytes(hashlib.md5(row, usedforsecurity=False).digest()[:4])
        for batch in batches
        for row in _texts(batch)
    )


def _texts(batch: pa.RecordBatch) -> list[bytes]:
    refs = batch["ref"]
    if isinstance(refs, pa.ExtensionArray):
        refs = refs.storage
    columns = [
        batch["id"],
        batch["customer"],
        batch["quantity"],
        pc.multiply(batch["total"], 100).cast(pa.int64()),
        pc.multiply(batch["score"], float(SCORE_SCALE)).cast(pa.int64(), safe=False),
        batch["paid"].cast(pa.int8()),
        batch["status"],
        pa.array([ref and ref.hex() for ref in refs.to_pylist()], pa.string()),
        batch["due"].cast(pa.int32()),
        batch["created"].cast(pa.int64()),
        batch["email"],
        batch["note"],
    ]
    strings = [column.cast(pa.string()) for column in columns]
    rows = pc.binary_join_element_wise(*strings, "|", null_handling="replace")
    return rows.cast(pa.binary()).to_pylist()
