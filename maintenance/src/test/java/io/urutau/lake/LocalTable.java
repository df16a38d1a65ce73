package io.urutau.lake;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.lake.storage.SchemeFileIO;
import io.urutau.plan.Secret;
import io.urutau.plan.TableName;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.types.Types;

/**
 * A table of ids and texts in a SQLite catalog, written through Iceberg's own API. Like a pipeline,
 * it gives each snapshot a position. It also remembers which rows the table must have.
 */
public final class LocalTable implements AutoCloseable {
  public static final TableName NAME = new TableName("lake", "orders");
  public static final Schema SCHEMA =
      new Schema(
          Types.NestedField.required(1, "id", Types.LongType.get()),
          Types.NestedField.optional(2, "text", Types.StringType.get()));

  public final LakeClient lake;

  /** The rows that the table must have. A test that changes the table directly updates them. */
  public final Map<Long, String> expected = new TreeMap<>();

  private final LakeSettings settings;
  private final Random random = new Random(11);

  public LocalTable(Path folder, int formatVersion) {
    this(folder, formatVersion, PartitionSpec.unpartitioned());
  }

  public LocalTable(Path folder, int formatVersion, PartitionSpec spec) {
    settings =
        new LakeSettings(
            LakeSettings.JDBC,
            new Secret("jdbc:sqlite:" + folder.resolve("catalog.db")),
            NAME.namespace(),
            folder.resolve("ware house").toString(),
            null,
            null,
            null,
            Map.of("jdbc.synchronous", new Secret("OFF")),
            Map.of(),
            formatVersion,
            1 << 20);
    lake = new LakeClient(settings);
    lake.create(
        NAME,
        SCHEMA,
        spec,
        Map.of("format-version", Integer.toString(formatVersion), ReservedNames.POSITION, "0/1"));
  }

  public BaseTable load() {
    return lake.load(NAME).orElseThrow();
  }

  /** Opens the same catalog without Urutau's client. The caller closes it. */
  public JdbcCatalog openCatalog() {
    JdbcCatalog catalog = new JdbcCatalog();
    catalog.initialize(
        "urutau",
        Map.of(
            "uri",
            settings.uri().reveal(),
            "warehouse",
            settings.warehouse(),
            "io-impl",
            SchemeFileIO.class.getName()));
    return catalog;
  }

  /** Adds the ids from {@code from} up to {@code to}, and returns the new snapshot's id. */
  public long insert(long from, long to) {
    Map<Long, String> rows = new TreeMap<>();
    LongStream.range(from, to).forEach(id -> rows.put(id, "row " + id));
    return commit(rows, Set.of(), false);
  }

  public long update(long id, String text) {
    return commit(Map.of(id, text), Set.of(id), false);
  }

  public long delete(Long... ids) {
    return commit(Map.of(), Set.of(ids), false);
  }

  public long deleteByEquality(Long... ids) {
    return commit(Map.of(), Set.of(ids), true);
  }

  /** Picks some rows at random, updates three in four of them, and deletes the others. */
  public long churn(int count) {
    List<Long> ids = new ArrayList<>(expected.keySet());
    Collections.shuffle(ids, random);
    Map<Long, String> updated = new TreeMap<>();
    ids.subList(count / 4, count).forEach(id -> updated.put(id, "updated " + random.nextInt()));
    return commit(updated, Set.copyOf(ids.subList(0, count)), false);
  }

  /** Asserts that Iceberg's reader finds exactly the expected rows. */
  public void assertRows() {
    assertThat(GenericRowFiles.read(IcebergGenerics.read(load()), SCHEMA))
        .containsExactlyInAnyOrderElementsOf(
            expected.entrySet().stream()
                .map(row -> List.<Object>of(row.getKey(), row.getValue()))
                .toList());
  }

  public List<List<Object>> rowsAt(long snapshotId) {
    return GenericRowFiles.read(IcebergGenerics.read(load()).useSnapshot(snapshotId), SCHEMA);
  }

  /** Returns a total from the current snapshot's summary, such as that of "data-files". */
  public long total(String what) {
    return Long.parseLong(load().currentSnapshot().summary().get("total-" + what));
  }

  /** Returns the names of the files in one of the table's folders. */
  public Set<String> filesIn(String folder) {
    return Set.of(Path.of(load().location(), folder).toFile().list());
  }

  /** Asserts that the data folder holds exactly the files that the table's snapshots use. */
  public void assertNoDataFileIsMissingOrLeft() {
    Table table = load();
    Set<String> used = new HashSet<>();
    for (Snapshot snapshot : table.snapshots()) {
      for (FileScanTask task :
          GenericRowFiles.toList(table.newScan().useSnapshot(snapshot.snapshotId()).planFiles())) {
        used.add(new File(task.file().location()).getName());
        task.deletes().forEach(delete -> used.add(new File(delete.location()).getName()));
      }
    }
    assertThat(filesIn("data")).isEqualTo(used);
  }

  @Override
  public void close() {
    lake.close();
  }

  private long commit(Map<Long, String> added, Set<Long> deleted, boolean byEquality) {
    Table table = load();
    RowDelta delta = table.newRowDelta().set(ReservedNames.POSITION, "0/1");
    try {
      GenericRowFiles.addRows(table, added, delta);
      if (byEquality) {
        GenericRowFiles.deleteByEquality(table, deleted, delta);
      } else if (!deleted.isEmpty()) {
        GenericRowFiles.deleteByPosition(table, deleted, delta);
        delta.validateFromSnapshot(table.currentSnapshot().snapshotId());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    delta.commit();
    long snapshotId = table.currentSnapshot().snapshotId();

    expected.keySet().removeAll(deleted);
    expected.putAll(added);
    return snapshotId;
  }
}
