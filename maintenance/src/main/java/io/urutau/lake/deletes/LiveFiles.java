package io.urutau.lake.deletes;

import io.urutau.lake.LakeCodes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.ContentFileUtil;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * The files and dead rows of one branch, kept from snapshot to snapshot. Manifests and delete files
 * never change, so each is read once. The branch must not go back, since a dead row stays dead
 * here. After a failure the object is of no further use.
 */
public final class LiveFiles {
  private final UnaryOperator<DataFile> trim;
  private final Map<String, List<String>> dataManifests = new HashMap<>();
  private final Map<String, List<String>> deleteManifests = new HashMap<>();
  private final Map<String, LiveFile> data = new HashMap<>();
  private final Map<String, DeleteFile> deletes = new HashMap<>();
  private final Set<String> rememberedDeletes = new HashSet<>();
  private final Map<String, RoaringBitmap> rememberedPositions = new HashMap<>();
  private boolean readsDeletes = true;

  /** Holds each data file as {@code trim} gives it, which may drop statistics to save memory. */
  public LiveFiles(UnaryOperator<DataFile> trim) {
    this.trim = trim;
  }

  /** The files of a branch, with no delete file read, and so with no row dead. */
  public static LiveFiles listed(Table table, String branch) {
    LiveFiles files = new LiveFiles(UnaryOperator.identity());
    files.readsDeletes = false;
    return files.follow(table, branch);
  }

  public Collection<LiveFile> data() {
    return data.values();
  }

  public Collection<DeleteFile> deletes() {
    return deletes.values();
  }

  /** The rows that these delete are not among the dead ones here. */
  public List<DeleteFile> equalityDeletes() {
    return deletes.values().stream()
        .filter(delete -> delete.content() == FileContent.EQUALITY_DELETES)
        .toList();
  }

  /** Refuses files whose dead rows are not all known. */
  public LiveFiles withoutEqualityDeletes() {
    List<DeleteFile> unread = equalityDeletes();
    if (!unread.isEmpty()) {
      throw LakeCodes.UNSUPPORTED_FILE.error(
          unread.get(0).location(), "a file of equality deletes");
    }
    return this;
  }

  public long liveRows() {
    return data.values().stream().mapToLong(LiveFile::liveRows).sum();
  }

  /** Spares the next {@link #follow} from reading delete files that the caller has committed. */
  public void remember(List<DeleteFile> committed, Map<LiveFile, RoaringBitmap> positions) {
    committed.forEach(delete -> rememberedDeletes.add(id(delete)));
    positions.forEach(
        (file, dead) ->
            rememberedPositions.merge(
                file.file().location(), dead, (first, second) -> RoaringBitmap.or(first, second)));
  }

  /** Catches up with the head of the branch. */
  public LiveFiles follow(Table table, String branch) {
    return follow(table, table.snapshot(branch));
  }

  /** Catches up with a snapshot, or with none. */
  public LiveFiles follow(Table table, @Nullable Snapshot head) {
    try {
      followData(table, head == null ? List.of() : head.dataManifests(table.io()));
      rememberedPositions.forEach(
          (location, dead) -> {
            LiveFile file = data.get(location);
            if (file != null) {
              file.dead().or(dead);
            }
          });
      followDeletes(table, head == null ? List.of() : head.deleteManifests(table.io()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    rememberedPositions.clear();
    rememberedDeletes.clear();
    return this;
  }

  private void followData(Table table, List<ManifestFile> manifests) throws IOException {
    Set<String> gone = forgetOthers(dataManifests, manifests);
    for (ManifestFile manifest : manifests) {
      if (dataManifests.containsKey(manifest.path())) {
        continue;
      }
      List<String> listed = new ArrayList<>();
      try (var entries = ManifestFiles.read(manifest, table.io(), table.specs())) {
        for (DataFile entry : entries) {
          DataFile file = trim.apply(entry);
          data.computeIfAbsent(file.location(), location -> new LiveFile(file)).listedAs(file);
          listed.add(file.location());
          gone.remove(file.location());
        }
      }
      dataManifests.put(manifest.path(), listed);
    }
    gone.forEach(data::remove);
  }

  private void followDeletes(Table table, List<ManifestFile> manifests) throws IOException {
    Set<String> gone = forgetOthers(deleteManifests, manifests);
    for (ManifestFile manifest : manifests) {
      if (deleteManifests.containsKey(manifest.path())) {
        continue;
      }
      List<String> listed = new ArrayList<>();
      try (var entries = ManifestFiles.readDeleteManifest(manifest, table.io(), table.specs())) {
        for (DeleteFile delete : entries) {
          String id = id(delete);
          if (deletes.put(id, delete) == null
              && readsDeletes
              && delete.content() == FileContent.POSITION_DELETES
              && !rememberedDeletes.contains(id)) {
            PositionDeletes.read(table.io(), delete, this::markDead);
          }
          onlyTarget(delete).ifPresent(file -> file.link(id, delete));
          listed.add(id);
          gone.remove(id);
        }
      }
      deleteManifests.put(manifest.path(), listed);
    }
    for (String id : gone) {
      onlyTarget(Objects.requireNonNull(deletes.remove(id))).ifPresent(file -> file.unlink(id));
    }
  }

  private void markDead(String location, long position) {
    LiveFile file = data.get(location);
    if (file != null) {
      file.dead().add(Math.toIntExact(position));
    }
  }

  private Optional<LiveFile> onlyTarget(DeleteFile delete) {
    return Optional.ofNullable(ContentFileUtil.referencedDataFileLocation(delete)).map(data::get);
  }

  /** Drops the manifests that are not current, and gives what they listed. */
  private static Set<String> forgetOthers(
      Map<String, List<String>> known, List<ManifestFile> current) {
    Set<String> stale = new HashSet<>(known.keySet());
    current.forEach(manifest -> stale.remove(manifest.path()));
    Set<String> listed = new HashSet<>();
    stale.forEach(path -> listed.addAll(Objects.requireNonNull(known.remove(path))));
    return listed;
  }

  /** Deletion vectors share a file, so its location alone does not tell them apart. */
  private static String id(DeleteFile delete) {
    return delete.location() + "@" + delete.contentOffset();
  }
}
