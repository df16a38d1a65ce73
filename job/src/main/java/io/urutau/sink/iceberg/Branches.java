package io.urutau.sink.iceberg;

import io.urutau.lake.Draft;
import io.urutau.lake.StoredNames;
import io.urutau.lake.deletes.LiveFile;
import io.urutau.lake.deletes.LiveFiles;
import io.urutau.plan.TableName;
import io.urutau.sink.Commit;
import io.urutau.sink.Segment;
import io.urutau.sink.iceberg.files.Fields;
import io.urutau.sink.iceberg.files.KeyDecoder;
import io.urutau.sink.iceberg.files.Layout;
import io.urutau.sink.iceberg.files.RollingFiles;
import io.urutau.sink.iceberg.index.KeyIndex;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;

/**
 * Turns commits into snapshots, and keeps what it learns of the table's files for the next one.
 * After a failure it can only be closed.
 *
 * <p>During a copy the log is applied to its own branch, along with files of the keys that it
 * touched. Chunks are only collected; those keys are looked up in them once, at the publish.
 */
final class Branches implements AutoCloseable {
  private static final String KEY_FILE_PREFIX = "keys-";

  private final TableName name;
  private final Fields key;
  private final KeyIndex index;
  private final LiveFiles main;
  private LiveFiles stagedLog = new LiveFiles(UnaryOperator.identity());

  Branches(Fields fields, Path scratch) {
    name = fields.table();
    key = fields.key();
    index = new KeyIndex(key, scratch);
    main =
        new LiveFiles(
            file ->
                key.size() == 0
                    ? file.copyWithoutStats()
                    : file.copyWithStats(Set.of(key.fieldId(0))));
  }

  /** Applies segments to what readers see. */
  Step advance(Draft draft, Commit commit) {
    Delta delta = new Delta();
    applyLog(
        draft, commit, delta, () -> main.follow(draft.table(), SnapshotRef.MAIN_BRANCH).data());
    Snapshot snapshot =
        delta.apply(draft, SnapshotRef.MAIN_BRANCH, Standing.summary(commit.next()));
    return new Step(snapshot, delta.rowsGained(), () -> delta.landedOn(main));
  }

  /** Adds chunks and segments to the copy. */
  Step stage(Draft draft, Commit commit) {
    Map<String, String> summary = Standing.summary(commit.next());
    if (!commit.chunks().isEmpty()) {
      Delta chunks = new Delta();
      chunkFiles(draft, commit).forEach(chunks::add);
      Snapshot snapshot = chunks.apply(draft, StoredNames.CHUNK_BRANCH, summary);
      if (commit.segments().isEmpty()) {
        return new Step(snapshot, 0, () -> {});
      }
    }
    Delta log = new Delta();
    applyLog(
        draft,
        commit,
        log,
        () ->
            stagedLog.follow(draft.table(), StoredNames.LOG_BRANCH).data().stream()
                .filter(file -> !holdsKeys(file))
                .toList());
    if (key.size() > 0) {
      Table table = draft.table();
      try (RollingFiles keys =
          new RollingFiles(Layout.of(table, key, table.spec(), KEY_FILE_PREFIX, Long.MAX_VALUE))) {
        commit.segments().forEach(segment -> segment.keys().forEach(keys::write));
        keys.finish().forEach(file -> log.add(new LiveFile(file)));
      }
    }
    return new Step(
        log.apply(draft, StoredNames.LOG_BRANCH, summary), 0, () -> log.landedOn(stagedLog));
  }

  /**
   * Puts the copy in place of what readers see. The step gains every row that the table then has.
   */
  Step publish(Draft draft, Commit commit) {
    Table table = draft.table();
    List<LiveFile> chunks =
        new ArrayList<>(
            new LiveFiles(UnaryOperator.identity()).follow(table, StoredNames.CHUNK_BRANCH).data());
    chunks.addAll(chunkFiles(draft, commit));
    List<LiveFile> rows = new ArrayList<>(chunks);
    List<DataFile> keyFiles = new ArrayList<>();
    for (LiveFile file : stagedLog.follow(table, StoredNames.LOG_BRANCH).data()) {
      if (holdsKeys(file)) {
        keyFiles.add(file.file());
      } else {
        rows.add(file);
      }
    }
    Delta delta = new Delta();
    rows.forEach(delta::add);
    index.find(
        table.io(),
        keys -> keyFiles.forEach(file -> KeyDecoder.read(table.io(), file, key, keys)),
        chunks,
        delta.killed());
    applyLog(draft, commit, delta, () -> rows);
    delta.replace(main.follow(table, SnapshotRef.MAIN_BRANCH));
    Snapshot snapshot =
        delta.apply(draft, SnapshotRef.MAIN_BRANCH, Standing.summary(commit.next()));
    draft.edit(
        metadata -> metadata.removeRef(StoredNames.CHUNK_BRANCH).removeRef(StoredNames.LOG_BRANCH));
    return new Step(
        snapshot, delta.rowsGained(), () -> stagedLog = new LiveFiles(UnaryOperator.identity()));
  }

  @Override
  public void close() {
    index.close();
  }

  /** Each segment removes its keys from the files before it, then adds its own. */
  private void applyLog(
      Draft draft, Commit commit, Delta delta, Supplier<Collection<LiveFile>> earlier) {
    boolean searches = key.size() > 0 && !commit.segments().isEmpty();
    List<LiveFile> candidates = new ArrayList<>();
    if (searches) {
      candidates.addAll(earlier.get());
      index.retain(candidates);
    }
    for (Segment segment : commit.segments()) {
      if (searches && !candidates.isEmpty()) {
        index.find(draft.io(), keys -> segment.keys().forEach(keys), candidates, delta.killed());
      }
      for (DataFile file : Prepared.decode(segment.files(), name, draft.current())) {
        candidates.add(delta.add(new LiveFile(file)));
      }
    }
  }

  private List<LiveFile> chunkFiles(Draft draft, Commit commit) {
    return commit.chunks().stream()
        .flatMap(chunk -> Prepared.decode(chunk, name, draft.current()).stream())
        .map(LiveFile::new)
        .toList();
  }

  private static boolean holdsKeys(LiveFile file) {
    String location = file.file().location();
    return location.startsWith(KEY_FILE_PREFIX, location.lastIndexOf('/') + 1);
  }

  /**
   * What a commit did to a draft.
   *
   * @param latest the last snapshot that it made
   * @param rowsGained by main
   * @param landed to be run if that very draft lands
   */
  record Step(Snapshot latest, long rowsGained, Runnable landed) {}
}
