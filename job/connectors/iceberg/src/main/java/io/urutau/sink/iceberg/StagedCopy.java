package io.urutau.sink.iceberg;

import io.urutau.lake.ManifestLists;
import io.urutau.lake.ParallelFileTasks;
import io.urutau.lake.StagedTableOperations;
import io.urutau.lake.deletes.LiveDataFile;
import io.urutau.lake.deletes.LiveFileTracker;
import io.urutau.plan.TableName;
import io.urutau.sink.ColumnDefault;
import io.urutau.sink.SinkCodes;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.NotFoundException;

/**
 * The files of a copy in progress, which readers must not see yet.
 *
 * <p>They form three parts. Each part is a branch of a table that exists only in memory, because
 * some catalogs have no branches. The real table's anchor names each part's manifest list.
 */
final class StagedCopy {
  /** The chunks that have been read. */
  static final String CHUNKS = "urutau_copy";

  /** The rows that the source's log changed during the copy. */
  static final String LOG = "urutau_copy_log";

  /** The keys that the source's log changed during the copy. */
  static final String KEYS = "urutau_copy_keys";

  static final List<String> PARTS = List.of(CHUNKS, KEYS, LOG);

  private final TableName name;
  private final SnapshotAnchor.Staging stored;
  private final StagedTableOperations draft;

  /** Opens the copy of a table. The table's draft must not have been changed yet. */
  StagedCopy(TableName name, StagedTableOperations table, IcebergTargetState targetState) {
    this.name = name;
    stored = Objects.requireNonNull(targetState.anchor().staging());
    draft = table.withoutSnapshots();
    PartitionSpecAssigner.unpartitioned(draft);
    if (stored.specs() != null && !stored.specs().equals(specs())) {
      throw SinkCodes.STAGING_LOST.error(name, "its partitioning was changed");
    }
    parts(table.current()).entrySet().stream()
        .sorted(Comparator.comparingLong(part -> part.getValue().sequenceNumber()))
        .forEach(
            part -> {
              SnapshotAnchor.StagedPart head = part.getValue();
              Snapshot snapshot =
                  ManifestLists.asSnapshot(
                      draft.current(), head.snapshot(), head.sequenceNumber(), head.manifestList());
              draft.edit(metadata -> metadata.setBranchSnapshot(snapshot, part.getKey()));
            });
  }

  /**
   * Returns the table in memory. What is committed to its branches is stored by {@link #toAnchor}.
   */
  StagedTableOperations draft() {
    return draft;
  }

  /** Lists the files of a part, without marking deleted rows. */
  Collection<LiveDataFile> files(String part) {
    return LiveFileTracker.withoutReadingDeletes(draft.table(), part).dataFiles();
  }

  /** Returns what the anchor is to store, with the defaults of the columns that a commit added. */
  SnapshotAnchor.Staging toAnchor(List<ColumnDefault> added) {
    Map<String, SnapshotAnchor.StagedPart> parts = new TreeMap<>();
    draft
        .table()
        .refs()
        .forEach(
            (part, ref) -> parts.put(part, partOf(draft.current().snapshot(ref.snapshotId()))));
    Map<Integer, String> defaults = stored.defaultsWith(added);
    return new SnapshotAnchor.Staging(
        null,
        parts,
        specs(),
        stored.fields(),
        stored.replacesUnknownRows(),
        defaults.isEmpty() ? null : defaults);
  }

  /**
   * Fails if a staged file is gone. Other tools take these files for orphans once they are old
   * enough.
   */
  void requireFiles() {
    List<String> locations = new ArrayList<>();
    try {
      for (String part : PARTS) {
        LiveFileTracker files = LiveFileTracker.withoutReadingDeletes(draft.table(), part);
        files.dataFiles().forEach(file -> locations.add(file.file().location()));
        files.deleteFiles().forEach(file -> locations.add(file.location()));
      }
    } catch (NotFoundException e) {
      throw SinkCodes.STAGING_LOST.error(name, "one of its manifests was deleted").because(e);
    }
    if (ParallelFileTasks.map(locations, location -> draft.io().newInputFile(location).exists())
        .contains(false)) {
      throw SinkCodes.STAGING_LOST.error(name, "one of its files was deleted");
    }
  }

  private Map<String, SnapshotAnchor.StagedPart> parts(TableMetadata table) {
    Map<String, SnapshotAnchor.StagedPart> parts =
        new HashMap<>(Objects.requireNonNullElse(stored.parts(), Map.of()));
    Objects.requireNonNullElse(stored.branches(), Map.<String, Long>of())
        .forEach(
            (branch, id) -> {
              Snapshot head = table.snapshot(id);
              if (head == null) {
                throw SinkCodes.STAGING_LOST.error(name, "its branch " + branch + " was removed");
              }
              parts.put(branch, partOf(head));
            });
    return parts;
  }

  private List<Integer> specs() {
    return draft.current().specsById().keySet().stream().sorted().toList();
  }

  private static SnapshotAnchor.StagedPart partOf(Snapshot head) {
    return new SnapshotAnchor.StagedPart(
        head.snapshotId(), head.sequenceNumber(), head.manifestListLocation());
  }
}
