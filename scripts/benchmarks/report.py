"""The layout of printed figures."""

import sys
import time
from collections.abc import Sequence
from statistics import median


def progress(message: str) -> None:
    print(f"{time.strftime('%H:%M:%S')} {message}", file=sys.stderr)


def median_and_max(values: Sequence[float], digits: int = 0) -> str:
    return f"{median(values):.{digits}f} / {max(values):.{digits}f}" if values else "-"


def print_table(rows: list[dict[str, str]]) -> None:
    """Prints rows that share their keys as a Markdown table with aligned columns."""
    widths = {key: max(len(key), *(len(row[key]) for row in rows)) for key in rows[0]}
    heading = {key: key for key in widths}
    rule = {key: "-" * width for key, width in widths.items()}
    for row in [heading, rule, *rows]:
        print("| " + " | ".join(row[key].rjust(width) for key, width in widths.items()) + " |")
