"""Reads every snapshot of a target without Urutau's code, and compares it with the history."""

import io
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import pyarrow.parquet
from pyiceberg.io import load_file_io
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat, read_manifest_list
from pyiceberg.table import StaticTable
from pyiceberg.table.puffin import PuffinFile

from benchmarks.errors import BenchmarkError
from benchmarks.rest_catalog import RestCatalog
from faults.model import Digest, row_hash, target_of
from faults.traffic import Traffic

type Json = dict[str, Any]


class WrongSnapshotError(BenchmarkError):
    """Readers could have seen what the source never held."""


class Audit:
    def __init__(self, catalog: RestCatalog, traffic: Traffic, table: str) -> None:
        self.target = target_of(traffic.database.name, table)
        self.traffic = traffic
        self.checked = 0
        self.compactions = 0
        self.position = 0
        self._catalog = catalog
        self._table = table
        self._last: int | None = None
        self._io = load_file_io(catalog.storage.properties, catalog.storage.warehouse)
        # Files never change, so what was read for one snapshot serves the next.
        self._kept: dict[object, Any] = {}
        self._used: dict[object, Any] = {}

    def step(self) -> None:
        """Checks the snapshots of main that are new."""
        metadata = self._catalog.load(self.target).get("metadata", {})
        snapshots = {each["snapshot-id"]: each for each in metadata.get("snapshots", [])}
        schemas = {each["schema-id"]: each["fields"] for each in metadata.get("schemas", [])}
        new, at = [], metadata.get("refs", {}).get("main", {}).get("snapshot-id")
        while at != self._last:
            if at not in snapshots:
                raise WrongSnapshotError(f"{self.target} does not descend from {self._last}")
            new.append(snapshots[at])
            at = snapshots[at].get("parent-snapshot-id")
        for snapshot in reversed(new):
            self._check(snapshot, self._digest(snapshot, schemas[snapshot["schema-id"]]))
            self._last = snapshot["snapshot-id"]
            self.checked += 1
            self.compactions += snapshot["summary"]["operation"] == "replace"

    def is_current(self) -> bool:
        """Whether the last snapshot has the source's present rows."""
        history = self.traffic.history
        shown = history.at(self.position)
        return bool(shown) and shown[0].digest(self._table) == history[-1].digest(self._table)

    def scan(self) -> None:
        """Has PyIceberg itself read the present snapshot, from files that it has not seen."""
        loaded = self._catalog.load(self.target)
        table = StaticTable.from_metadata(loaded["metadata-location"], self._io.properties)
        present = {"summary": table.current_snapshot().summary, "snapshot-id": "scanned"}
        self._check(present, Digest().plus(table.scan().to_arrow().to_pylist()))

    def _check(self, snapshot: Json, found: Digest) -> None:
        label = snapshot["summary"].get("cdc.position")
        if label is None:
            # Only the empty snapshots of a first copy have no position.
            if self.position or found != Digest():
                raise WrongSnapshotError(f"{self.target} shows {found} at no position")
            return
        position = self.traffic.database.ordinal(label)
        what = f"the snapshot {snapshot['snapshot-id']} of {self.target} at {label}"
        if position < self.position:
            raise WrongSnapshotError(f"{what} is behind its parent")
        expected = [commit.digest(self._table) for commit in self.traffic.history.at(position)]
        if found not in expected:
            raise WrongSnapshotError(f"{what} has {found}, where the source had {expected}")
        self.position = position

    def _digest(self, snapshot: Json, fields: list[Json]) -> Digest:
        self._kept, self._used = self._used, {}
        files = [
            entry.data_file
            for manifest in read_manifest_list(self._io.new_input(snapshot["manifest-list"]))
            for entry in self._once(manifest.manifest_path, manifest.fetch_manifest_entry, self._io)
        ]
        dead = defaultdict[str, set[int]](set)
        for file in files:
            if file.content == DataFileContent.EQUALITY_DELETES:
                raise WrongSnapshotError(f"{self.target} has equality deletes")
            if file.content == DataFileContent.POSITION_DELETES:
                for path, positions in self._once(file.file_path, self._positions, file).items():
                    dead[path].update(positions)
        rows = total = deleted = 0
        for file in files:
            if file.content == DataFileContent.DATA:
                key = file.file_path, snapshot["schema-id"]
                hashes, gone = self._once(key, self._hashes, file, fields), dead[file.file_path]
                rows += len(hashes) - len(gone)
                deleted += len(gone)
                total += sum(hashes) - sum(hashes[position] for position in gone)
        # This keeps a deletion vector that is still in its file, but in no manifest, from counting
        # as listed.
        listed = sum(each.record_count for each in files if each.content != DataFileContent.DATA)
        if listed != deleted:
            raise WrongSnapshotError(f"{self.target} lists {listed} deletes of {deleted} rows")
        return Digest(rows, total)

    def _once[T](self, key: object, read: Callable[..., T], *arguments: object) -> T:
        if key not in self._used:
            self._used[key] = self._kept[key] if key in self._kept else read(*arguments)
        return self._used[key]

    def _positions(self, file: DataFile) -> dict[str, list[int]]:
        if file.file_format == FileFormat.PUFFIN:
            # A vector that has been replaced is part of its successor, and so does no harm.
            vectors = PuffinFile(self._bytes(file)).to_vector()
            return {path: vector.to_pylist() for path, vector in vectors.items()}
        positions = defaultdict(list)
        columns = self._parquet(file).to_pydict()
        for path, position in zip(columns["file_path"], columns["pos"], strict=True):
            positions[path].append(position)
        return positions

    def _hashes(self, file: DataFile, fields: list[Json]) -> list[int]:
        stored = self._parquet(file)
        names = {int(each.metadata[b"PARQUET:field_id"]): each.name for each in stored.schema}
        columns = [
            stored[names[field["id"]]].to_pylist()
            if field["id"] in names
            else [field.get("initial-default")] * len(stored)
            for field in fields
        ]
        header = [field["name"] for field in fields]
        return [row_hash(dict(zip(header, row, strict=True))) for row in zip(*columns, strict=True)]

    def _parquet(self, file: DataFile) -> pyarrow.Table:
        return pyarrow.parquet.ParquetFile(io.BytesIO(self._bytes(file))).read(use_threads=False)

    def _bytes(self, file: DataFile) -> bytes:
        with self._io.new_input(file.file_path).open(seekable=False) as stream:
            return stream.read()
