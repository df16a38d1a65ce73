package io.urutau.source.mysql.copy;

import io.urutau.error.UrutauException;
import io.urutau.plan.TableName;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkSizing;
import io.urutau.source.SourceCodes;
import io.urutau.source.SourceTable;
import io.urutau.source.mysql.server.MySqlConnectionFactory;
import io.urutau.source.mysql.server.MySqlSession;
import io.urutau.source.mysql.table.InformationSchemaReader;
import io.urutau.source.mysql.table.InformationSchemaReader.IndexPart;
import io.urutau.source.mysql.table.MySqlColumnDefinition;
import io.urutau.source.mysql.table.MySqlTableDefinition;
import io.urutau.source.mysql.table.MySqlTypeFamily;
import java.math.BigInteger;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Divides a table into chunks along a unique index. It prefers an index that starts with the spec's
 * chunkColumn, then the primary key, and then any other unique index.
 */
public final class KeyRangePlanner {
  /**
   * Limits a plan that lists its bounds, because the list is stored with every commit of the copy.
   */
  private static final int MAX_LISTED_CHUNKS = 500;

  /**
   * An integer key is divided into equal steps only if no chunk can then get more than this many
   * times its share of the rows.
   */
  private static final int MAX_SKEW = 3;

  private static final String SIZE =
      """
      SELECT table_rows, data_length FROM information_schema.tables
      WHERE table_schema = %s AND table_name = %s
      """;

  /**
   * The size that is assumed for each value at the least. After a bulk load, the server's estimate
   * of a table's bytes lags behind, while its estimate of the rows does not.
   */
  private static final int MIN_COLUMN_BYTES = 12;

  private record TableEstimate(long rows, long bytes) {}

  private final MySqlSession session;
  private final TableName table;

  private KeyRangePlanner(MySqlSession session, TableName table) {
    this.session = session;
    this.table = table;
  }

  /**
   * Plans the chunks. The rows that are not divided yet when the timeout ends go into the last one.
   */
  public static ChunkPlan plan(
      MySqlConnectionFactory server, SourceTable table, ChunkSizing sizing, Duration timeout) {
    try (MySqlSession session = server.borrow(KeyRangeReader.SCAN_TIMEOUT)) {
      return new KeyRangePlanner(session, table.name())
          .plan(MySqlTableDefinition.of(table), sizing, timeout);
    } catch (UrutauException e) {
      throw KeyRangeReader.asOutdated(e, table.name());
    }
  }

  private ChunkPlan plan(MySqlTableDefinition definition, ChunkSizing sizing, Duration timeout) {
    TableEstimate estimate =
        session
            .query(
                SIZE.formatted(
                    MySqlSession.literal(table.namespace()), MySqlSession.literal(table.name())),
                row -> new TableEstimate(row.getLong(1), row.getLong(2)))
            .stream()
            .findAny()
            .orElseThrow(() -> SourceCodes.COPY_OUTDATED.error(table, "the table is gone"));
    long rows = estimate.rows();
    int chunks =
        sizing.chunks(
            rows,
            Math.max(estimate.bytes(), rows * definition.columns().size() * MIN_COLUMN_BYTES));
    ChunkPlan undivided = KeyRanges.over(List.of(), List.of(), 0).toPlan(1, rows);
    if (chunks <= 1) {
      return undivided;
    }
    InformationSchemaReader dictionary = new InformationSchemaReader(session);
    List<MySqlColumnDefinition> columns = dictionary.columns(table);
    String chosen =
        definition
            .column(definition.selection().chunkColumn())
            .map(MySqlColumnDefinition::name)
            .orElse("");
    List<List<IndexPart>> indexes = new ArrayList<>(dictionary.uniqueIndexes(table));
    // Ranges of a column that leads no index would each scan the whole table.
    indexes.sort(Comparator.comparing(index -> !index.get(0).column().equals(chosen)));
    for (List<IndexPart> index : indexes) {
      List<MySqlColumnDefinition> key = leadingColumns(index, columns);
      if (!key.isEmpty()) {
        Optional<ChunkPlan> even =
            index.size() == 1 ? evenSteps(key, rows, chunks) : Optional.empty();
        return even.orElseGet(
            () -> walkIndex(key, rows, Math.min(chunks, MAX_LISTED_CHUNKS), timeout));
      }
    }
    return undivided;
  }

  private static List<MySqlColumnDefinition> leadingColumns(
      List<IndexPart> index, List<MySqlColumnDefinition> columns) {
    List<MySqlColumnDefinition> leading = new ArrayList<>();
    for (IndexPart part : index) {
      Optional<MySqlColumnDefinition> column =
          columns.stream().filter(candidate -> candidate.name().equals(part.column())).findAny();
      if (part.prefix() || column.filter(KeyRanges::canBound).isEmpty()) {
        break;
      }
      leading.add(column.orElseThrow());
    }
    return leading;
  }

  /**
   * Divides an integer key with few gaps into equal steps, reading only its lowest and highest
   * value. The result is empty for any other key.
   */
  private Optional<ChunkPlan> evenSteps(List<MySqlColumnDefinition> key, long rows, int chunks) {
    if (key.get(0).family() != MySqlTypeFamily.INTEGER) {
      return Optional.empty();
    }
    String sql =
        "SELECT COALESCE(MIN(%1$s), 0), COALESCE(MAX(%1$s), 0) FROM %2$s"
            .formatted(MySqlSession.quote(key.get(0).name()), MySqlSession.quote(table));
    List<BigInteger> ends =
        session
            .query(
                sql,
                row -> List.of(new BigInteger(row.getString(1)), new BigInteger(row.getString(2))))
            .get(0);
    BigInteger span = ends.get(1).subtract(ends.get(0));
    if (span.compareTo(BigInteger.valueOf(rows * MAX_SKEW)) > 0) {
      return Optional.empty();
    }
    long step = span.longValueExact() / chunks + 1;
    String first = ends.get(0).add(BigInteger.valueOf(step - 1)).toString();
    return Optional.of(KeyRanges.over(key, List.of(List.of(first)), step).toPlan(chunks, rows));
  }

  /**
   * Finds each bound by letting the server skip a chunk's worth of index entries. This works for
   * any key, however its values are spread.
   */
  private ChunkPlan walkIndex(
      List<MySqlColumnDefinition> key, long rows, int chunks, Duration timeout) {
    String values = key.stream().map(KeyRanges::boundExpression).collect(Collectors.joining(", "));
    String order =
        key.stream()
            .map(column -> MySqlSession.quote(column.name()))
            .collect(Collectors.joining(", "));
    long started = System.nanoTime();
    List<List<String>> bounds = new ArrayList<>();
    while (bounds.size() < chunks - 1
        && Duration.ofNanos(System.nanoTime() - started).compareTo(timeout) < 0) {
      String rest = bounds.isEmpty() ? "TRUE" : KeyRanges.above(key, bounds.get(bounds.size() - 1));
      String sql =
          "SELECT %s FROM %s WHERE %s ORDER BY %s LIMIT 1 OFFSET %s"
              .formatted(values, MySqlSession.quote(table), rest, order, (rows - 1) / chunks);
      if (!bounds.addAll(session.query(sql, row -> strings(row, key.size())))) {
        break;
      }
    }
    return KeyRanges.over(key, bounds, 0).toPlan(bounds.size() + 1, rows);
  }

  private static List<String> strings(ResultSet row, int count) throws SQLException {
    List<String> values = new ArrayList<>();
    for (int column = 1; column <= count; column++) {
      values.add(row.getString(column));
    }
    return values;
  }
}
