package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.util.SnapshotUtil;

/**
 * Reads the tables of the namespace {@code lake} with Iceberg's own reader, and none of Urutau's
 * code.
 */
final class LakeReader {
  private static final Set<String> CHANGE_COLUMNS = Set.of("_op", "_seq");

  private final Function<String, Table> loader;

  LakeReader(Function<String, Table> loader) {
    this.loader = loader;
  }

  static LakeReader in(Catalog catalog) {
    return new LakeReader(name -> catalog.loadTable(TableIdentifier.of("lake", name)));
  }

  static LakeReader inSqlite(Path file) {
    HadoopFileIO files = new HadoopFileIO(new Configuration());
    return new LakeReader(
        name -> new BaseTable(new StaticTableOperations(metadataOf(file, name), files), name));
  }

  Table table(String name) {
    return loader.apply(name);
  }

  /** Without the columns {@code _op} and {@code _seq}, so that they compare with the source's. */
  List<List<Object>> rows(String name) {
    return read(IcebergGenerics.read(table(name)), CHANGE_COLUMNS);
  }

  static List<List<Object>> rows(Table table, long snapshot) {
    return read(IcebergGenerics.read(table).useSnapshot(snapshot), CHANGE_COLUMNS);
  }

  /** Each row by column name, without its nulls. */
  List<Map<String, Object>> namedRows(String name) {
    var columns = table(name).schema().columns();
    List<Map<String, Object>> named = new ArrayList<>();
    for (List<Object> row : read(IcebergGenerics.read(table(name)), Set.of())) {
      Map<String, Object> values = new HashMap<>();
      IntStream.range(0, columns.size())
          .forEach(i -> values.put(columns.get(i).name(), row.get(i)));
      values.values().removeIf(Objects::isNull);
      named.add(values);
    }
    return named;
  }

  /** Returns the rows of each published snapshot that has any. */
  List<List<List<Object>>> history(String name) {
    Table table = table(name);
    List<List<List<Object>>> history = new ArrayList<>();
    for (Snapshot snapshot : SnapshotUtil.currentAncestors(table)) {
      if (!"0".equals(snapshot.summary().get("total-records"))) {
        history.add(rows(table, snapshot.snapshotId()));
      }
    }
    assertThat(history.size()).as("snapshots of " + name).isPositive();
    return history;
  }

  /** How many rows each data file was written with. */
  Map<String, Long> files(String name) {
    return files(table(name).newScan());
  }

  static Map<String, Long> files(TableScan scan) {
    Map<String, Long> rows = new HashMap<>();
    scan.planFiles().forEach(task -> rows.put(task.file().location(), task.file().recordCount()));
    return rows;
  }

  long rowsWrittenSince(String name, Map<String, Long> earlierFiles) {
    Map<String, Long> files = files(name);
    files.keySet().removeAll(earlierFiles.keySet());
    return files.values().stream().mapToLong(rows -> rows).sum();
  }

  /** Checks that the table has exactly the rows of a query, each as often. */
  void assertHolds(String name, List<List<Object>> expected) {
    Map<String, Integer> surplus = new HashMap<>();
    rows(name).forEach(row -> surplus.merge(text(row), 1, Integer::sum));
    expected.forEach(row -> surplus.merge(text(row), -1, Integer::sum));
    assertThat(surplus.entrySet().stream().filter(row -> row.getValue() != 0).limit(5))
        .as("rows of %s that the lake has more often (+) or less often (-) than the source", name)
        .isEmpty();
  }

  private static String text(List<Object> row) {
    return row.stream()
        .map(value -> value instanceof Timestamp time ? time.toLocalDateTime() : value)
        .toList()
        .toString();
  }

  private static List<List<Object>> read(IcebergGenerics.ScanBuilder scan, Set<String> leftOut) {
    List<List<Object>> rows = new ArrayList<>();
    try (CloseableIterable<Record> records = scan.build()) {
      for (Record record : records) {
        int columns =
            (int)
                record.struct().fields().stream()
                    .filter(field -> field.fieldId() < 1_000_000)
                    .count();
        rows.add(
            IntStream.range(0, columns)
                .filter(at -> !leftOut.contains(record.struct().fields().get(at).name()))
                .mapToObj(record::get)
                .toList());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return rows;
  }

  private static String metadataOf(Path file, String name) {
    String url = "jdbc:sqlite:file:" + file + "?mode=ro&busy_timeout=10000";
    try (Connection catalog = DriverManager.getConnection(url);
        PreparedStatement query =
            catalog.prepareStatement(
                "SELECT metadata_location FROM iceberg_tables WHERE table_name = ?")) {
      query.setString(1, name);
      ResultSet row = query.executeQuery();
      if (!row.next()) {
        throw new IllegalStateException("the catalog has no table " + name);
      }
      return row.getString(1);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }
}
