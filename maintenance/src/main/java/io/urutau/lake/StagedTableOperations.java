package io.urutau.lake;

import io.urutau.lake.storage.SchemeFileIO;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.LocationProvider;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.relocated.com.google.common.util.concurrent.MoreExecutors;
import org.jspecify.annotations.Nullable;

/**
 * A draft of a table's next metadata, built in memory from one version of the table.
 *
 * <p>Iceberg's operations commit into the draft and not into the catalog. Their built-in retries
 * can therefore never apply a change to a version that the caller has not checked. The draft also
 * records the files that are written for it, so that they can be deleted if it is not committed.
 */
public final class StagedTableOperations implements TableOperations {
  private final @Nullable TableOperations origin;
  private final List<String> writtenFiles;
  private TableMetadata current;
  private boolean discarded;

  private StagedTableOperations(
      @Nullable TableOperations origin, TableMetadata base, List<String> writtenFiles) {
    this.origin = origin;
    this.current = base;
    this.writtenFiles = writtenFiles;
  }

  public static StagedTableOperations of(TableOperations origin, TableMetadata base) {
    return new StagedTableOperations(origin, base, Collections.synchronizedList(new ArrayList<>()));
  }

  /**
   * Returns a draft without access to storage. It suits changes that write no files, such as a
   * change of schema or partitioning.
   */
  public static StagedTableOperations detached(TableMetadata base) {
    return new StagedTableOperations(null, base, new ArrayList<>());
  }

  /** Makes an update run on the caller's thread. Iceberg's shared pools would outlive the job. */
  public static <T extends SnapshotUpdate<T>> T onThisThread(T update) {
    ExecutorService direct = MoreExecutors.newDirectExecutorService();
    return update.scanManifestsWith(direct).writeManifestsWith(direct, 1);
  }

  /** Returns the service whose rules the draft must follow. A detached draft has none. */
  public CatalogService service() {
    return ServiceTableOperations.serviceOf(origin);
  }

  /** Returns a table whose updates change this draft. */
  public Table table() {
    return new BaseTable(this, current.location(), report -> {});
  }

  public void edit(UnaryOperator<TableMetadata.Builder> change) {
    current = change.apply(TableMetadata.buildFrom(current)).build();
  }

  /** Adds a snapshot to main that has the same files as the one before it. */
  public Snapshot appendEmpty(Map<String, String> summary) {
    AppendFiles append = onThisThread(table().newFastAppend());
    summary.forEach(append::set);
    append.commit();
    return current.currentSnapshot();
  }

  /**
   * Returns a draft with the same columns and partitioning and no snapshots. It is never sent to
   * the catalog, and the files that are written for it count as this draft's.
   */
  public StagedTableOperations withoutSnapshots() {
    TableMetadata empty =
        TableMetadata.buildFrom(current)
            .removeSnapshots(current.snapshots())
            .discardChanges()
            .build();
    return new StagedTableOperations(origin, empty, writtenFiles);
  }

  /**
   * Returns a separate draft for writing files, with its own list of written files. It leaves out
   * all snapshots but the heads of branches and tags, so it takes little memory.
   */
  public StagedTableOperations fork() {
    Set<Long> heads =
        current.refs().values().stream().map(SnapshotRef::snapshotId).collect(Collectors.toSet());
    List<Snapshot> history =
        current.snapshots().stream()
            .filter(snapshot -> !heads.contains(snapshot.snapshotId()))
            .toList();
    return of(
        origin(),
        TableMetadata.buildFrom(current).removeSnapshots(history).discardChanges().build());
  }

  /**
   * Deletes the files that were written for this draft. The caller must be sure that the draft was
   * not committed and never will be.
   */
  public void discard() {
    discarded = true;
    discardExcept(Set.of());
  }

  /** Returns whether {@link #discard} was called. */
  public boolean isDiscarded() {
    return discarded;
  }

  /** Deletes the files that were written for this draft, except those in {@code kept}. */
  public void discardExcept(Set<String> kept) {
    List<String> unused =
        writtenFiles.stream().filter(location -> !kept.contains(location)).toList();
    if (!unused.isEmpty()) {
      CatalogUtil.deleteFiles(origin().io(), unused, "uncommitted");
    }
  }

  /**
   * Asks the catalog to replace {@code base} with this draft. A JDBC catalog writes a metadata file
   * first, and leaves it behind if it loses a race. So that file is recorded among the draft's
   * files.
   */
  void send(TableMetadata base) {
    SchemeFileIO.recordOutputs(writtenFiles, () -> origin().commit(base, current));
  }

  /**
   * Returns whether {@code table} proves that this draft of {@code base} was not committed. A
   * result of false does not prove the opposite, because snapshot expiry may have removed the
   * evidence.
   */
  boolean isMissingFrom(TableMetadata table, TableMetadata base) {
    if (writtenFiles.contains(table.metadataFileLocation())
        || table.previousFiles().stream().anyMatch(entry -> writtenFiles.contains(entry.file()))) {
      return false;
    }
    long next = base.nextSequenceNumber();
    return current.lastSequenceNumber() < next
        || table.lastSequenceNumber() < next
        || table.snapshots().stream()
            .anyMatch(
                snapshot ->
                    snapshot.sequenceNumber() == next
                        && !writtenFiles.contains(snapshot.manifestListLocation()));
  }

  @Override
  public TableMetadata current() {
    return current;
  }

  @Override
  public TableMetadata refresh() {
    return current;
  }

  @Override
  public void commit(TableMetadata base, TableMetadata next) {
    current = next;
  }

  @Override
  public FileIO io() {
    return new RecordingFileIO(origin().io(), writtenFiles);
  }

  @Override
  public String metadataFileLocation(String fileName) {
    return origin().temp(current).metadataFileLocation(fileName);
  }

  @Override
  public LocationProvider locationProvider() {
    return origin().temp(current).locationProvider();
  }

  private TableOperations origin() {
    return Objects.requireNonNull(origin, "a detached draft has no files");
  }

  /** Adds the location of each file that is created through it to a list. */
  private record RecordingFileIO(FileIO storage, List<String> writtenFiles) implements FileIO {
    @Override
    public InputFile newInputFile(String location) {
      return storage.newInputFile(location);
    }

    @Override
    public InputFile newInputFile(String location, long length) {
      return storage.newInputFile(location, length);
    }

    @Override
    public OutputFile newOutputFile(String location) {
      writtenFiles.add(location);
      return storage.newOutputFile(location);
    }

    @Override
    public void deleteFile(String location) {
      storage.deleteFile(location);
    }

    @Override
    public Map<String, String> properties() {
      return Map.of();
    }
  }
}
