"""Gives a new table a long history, by cloning one of its snapshots."""

import random
import shutil
import time
import uuid
from typing import Any

from benchmarks.lake import Lake, ancestry, local_path

STEP_MILLIS = 10_000
# Ten minutes more than the default age at which snapshots expire. One run of expiry usually finds
# that much to remove.
REACH_MILLIS = (7 * 24 * 60 + 10) * 60_000
# File systems limit the hard links to one file.
LINKS_TO_A_FILE = 10_000


def reserve(lake: Lake, table: str, snapshots: int) -> None:
    """Makes the commits after a table's copy leave that many sequence numbers unused."""
    metadata = lake.metadata(table)
    metadata["last-sequence-number"] += snapshots
    lake.replace_metadata(table, metadata)


def lengthen(lake: Lake, table: str, snapshots: int) -> None:
    """Puts clones in place of the copy's snapshots, until the table has that many in all.

    They have the copy's files, a commit's summary and the reserved sequence numbers. If they are
    too few to fill the time, a gap lies between them and the real ones.
    """
    metadata = lake.metadata(table)
    entries = ancestry(metadata)
    copied = next(at for at, entry in enumerate(entries) if "urutau.publishes" in entry["summary"])
    copy, *real = entries[copied:]
    metadata["snapshots"] = real
    del metadata["snapshot-log"][: copied + 1]
    root = real[0]
    model = next(entry for entry in reversed(real) if entry["summary"]["operation"] != "replace")
    count = snapshots - len(metadata["snapshots"])
    if count <= 0:
        return
    first_real = min(entry["timestamp-ms"] for entry in metadata["snapshots"])
    oldest = min(int(time.time() * 1000) - REACH_MILLIS, first_real - count * STEP_MILLIS)
    ids = random.sample(range(1, 2**63 - 1), count)
    lists = _manifest_lists(copy["manifest-list"], ids)

    clones: list[dict[str, Any]] = []
    for index, snapshot_id in enumerate(ids):
        clone = model | {
            "snapshot-id": snapshot_id,
            "parent-snapshot-id": ids[index - 1],
            "sequence-number": root["sequence-number"] - count + index,
            "timestamp-ms": oldest + index * STEP_MILLIS,
            "manifest-list": lists[index],
            "summary": model["summary"] | {"cdc.position": f"0/{index + 1:X}"},
        }
        clones.append(clone)
    del clones[0]["parent-snapshot-id"]
    root["parent-snapshot-id"] = ids[-1]

    metadata["snapshots"][:0] = clones
    metadata["snapshot-log"][:0] = [
        {"timestamp-ms": clone["timestamp-ms"], "snapshot-id": clone["snapshot-id"]}
        for clone in clones
    ]
    lake.replace_metadata(table, metadata)


def _manifest_lists(model: str, ids: list[int]) -> list[str]:
    """Makes a list for each snapshot, since expiry deletes a snapshot's list."""
    folder = model.rpartition("/")[0]
    locations = [f"{folder}/snap-{snapshot_id}-1-{uuid.uuid4()}.avro" for snapshot_id in ids]
    for start in range(0, len(locations), LINKS_TO_A_FILE):
        original, *links = map(local_path, locations[start : start + LINKS_TO_A_FILE])
        shutil.copyfile(local_path(model), original)
        for link in links:
            link.hardlink_to(original)
    return locations
