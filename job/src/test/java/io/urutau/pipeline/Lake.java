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
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.io.CloseableIterable;

/** The namespace {@code lake}, read by Iceberg's own reader and none of our code. */
final class Lake {
  private final Function<String, Table> loader;

  private Lake(Function<String, Table> loader) {
    this.loader = loader;
  }

  static Lake in(Catalog catalog) {
    return new Lake(name -> catalog.loadTable(TableIdentifier.of("lake", name)));
  }

  static Lake inSqlite(Path file) {
    HadoopFileIO files = new HadoopFileIO(new Configuration());
    return new Lake(
        name -> new BaseTable(new StaticTableOperations(metadataOf(file, name), files), name));
  }

  Table table(String name) {
    return loader.apply(name);
  }

  List<List<Object>> rows(String name) {
    return read(IcebergGenerics.read(table(name)));
  }

  static List<List<Object>> rows(Table table, long snapshot) {
    return read(IcebergGenerics.read(table).useSnapshot(snapshot));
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

  private static List<List<Object>> read(IcebergGenerics.ScanBuilder scan) {
    List<List<Object>> rows = new ArrayList<>();
    try (CloseableIterable<Record> records = scan.build()) {
      for (Record record : records) {
        int columns =
            (int)
                record.struct().fields().stream()
                    .filter(field -> field.fieldId() < 1_000_000)
                    .count();
        rows.add(IntStream.range(0, columns).mapToObj(record::get).toList());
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
