"""The command-line options of the speed benchmarks."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from benchmarks.lake import Lake
from benchmarks.store import Store

type Side = Literal["urutau", "baseline", "floor"]
type SourceKind = Literal["postgres", "mysql"]


@dataclass(frozen=True)
class Options:
    """For an option that is None, each benchmark uses its own default."""

    folder: Path
    store: Store
    sides: list[Side]
    runs: int
    source: SourceKind
    seconds: int | None
    tables: int | None
    rows: int | None
    changes: int | None
    rate: int | None
    heap: str | None

    def new_lake(self) -> Lake:
        """Creates an empty lake, which replaces the benchmark's previous one."""
        return Lake.emptied(self.folder / "lake")
