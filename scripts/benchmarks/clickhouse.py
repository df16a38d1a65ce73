"""ClickHouse's engine, as chdb embeds it in Node.js."""

import os
import subprocess
from pathlib import Path

from benchmarks.errors import CannotReadError

SCRIPT = """
try {
  console.log(require("chdb").query(process.argv[1], "TSV"));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
"""


def aggregate(expressions: list[str], metadata_file: Path) -> list[int]:
    """Evaluates integer aggregates over that version of a table."""
    table = metadata_file.parents[1]
    columns = ", ".join(f"ifNull({expression}, 0)" for expression in expressions)
    sql = (
        f"SELECT {columns} FROM icebergLocal('{table}',"
        f" SETTINGS iceberg_metadata_file_path = 'metadata/{metadata_file.name}')"
    )
    answer = subprocess.run(
        ["node", "--eval", SCRIPT, sql],
        cwd=table,
        env=os.environ | {"NODE_PATH": f"{os.environ['BENCH_CHDB']}/node_modules"},
        capture_output=True,
        text=True,
        check=False,
    )
    if answer.returncode != 0:
        raise CannotReadError(answer.stderr or f"node exited with {answer.returncode}")
    return [int(value) for value in answer.stdout.split()]
