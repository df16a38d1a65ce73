"""What the command line asks of the benchmarks of speed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from benchmarks.lake import Lake
from benchmarks.store import Store

type Side = Literal["urutau", "baseline", "floor"]


@dataclass(frozen=True)
class Options:
    """Where one is None, each benchmark has a default of its own."""

    folder: Path
    store: Store
    sides: list[Side]
    runs: int
    seconds: int
    tables: int
    rows: int | None
    changes: int | None
    rate: int | None
    heap: str | None

    def new_lake(self) -> Lake:
        """It takes the place of the benchmark's last one."""
        return Lake.emptied(self.folder / "lake")
