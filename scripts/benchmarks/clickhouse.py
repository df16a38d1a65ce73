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


def aggregate(expression: str, metadata_file: Path) -> int:
    """Evaluates an integer aggregate over that version of a table."""
    table = metadata_file.parents[1]
    sql = (
        f"SELECT ifNull({expression}, 0) FROM icebergLocal('{table}',"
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
    return int(answer.stdout)
