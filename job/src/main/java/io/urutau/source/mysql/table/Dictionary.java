package io.urutau.source.mysql.table;

import io.urutau.event.UrutauException;
import io.urutau.plan.Route;
import io.urutau.plan.TableName;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.source.mysql.server.Session;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads the definitions of tables from information_schema, and refuses what cannot be mirrored. */
public final class Dictionary {
  private static final String TABLE =
      """
      SELECT table_type, engine, table_collation FROM information_schema.tables
      WHERE table_schema = ? AND table_name = ?
      """;

  private static final String COLUMNS =
      """
      SELECT c.ordinal_position, c.column_name, c.data_type, c.column_type, c.numeric_precision,
        COALESCE(c.numeric_scale, c.datetime_precision) AS scale, c.character_octet_length,
        COALESCE(c.character_set_name, '') AS charset, COALESCE(c.collation_name, '') AS collation,
        l.id, c.is_nullable, c.generation_expression, c.extra
      FROM information_schema.columns c
        LEFT JOIN information_schema.collations l ON l.collation_name = c.collation_name
      WHERE c.table_schema = ? AND c.table_name = ? ORDER BY c.ordinal_position
      """;

  private static final String UNIQUE_INDEXES =
      """
      SELECT index_name, COALESCE(column_name, ''), sub_part IS NOT NULL
      FROM information_schema.statistics
      WHERE table_schema = ? AND table_name = ? AND non_unique = 0
      ORDER BY index_name <> 'PRIMARY', index_name, seq_in_index
      """;

  private static final Pattern LABEL = Pattern.compile("'((?:[^']++|'')*+)'");
  private static final Pattern ESCAPE = Pattern.compile("''|\\\\.");
  private static final Set<String> BEYOND_THE_DICTIONARY =
      Set.of("utf8mb4", "utf16", "utf16le", "utf32", "gb18030");

  /**
   * One part of a unique index.
   *
   * @param column empty for an expression
   * @param prefix whether only the start of the column is indexed
   */
  public record IndexPart(String index, String column, boolean prefix) {}

  private record Storage(String type, @Nullable String engine, String collation) {}

  private final Session session;

  public Dictionary(Session session) {
    this.session = session;
  }

  /** The route's table as it is now. */
  public TableDefinition describe(Route route) {
    TableName table = route.source();
    Storage storage =
        session
            .query(
                TABLE,
                table,
                row -> new Storage(row.getString(1), row.getString(2), row.getString(3)))
            .stream()
            .findAny()
            .orElseThrow(() -> MySqlCodes.NO_TABLE.error(table));
    if (!"InnoDB".equals(storage.engine())) {
      throw MySqlCodes.UNSUPPORTED_TABLE.error(
          table,
          storage.engine() == null
              ? "a " + storage.type().toLowerCase(Locale.ROOT)
              : "kept by the engine " + storage.engine());
    }
    // The dictionary leaves out the columns that the account may not read; this fails instead.
    session.execute("SELECT * FROM " + Session.quote(table) + " LIMIT 0");
    List<ColumnDefinition> columns = columns(table);
    List<Integer> key =
        route.primaryKey().stream().map(name -> keyColumn(route, columns, name)).toList();
    return new TableDefinition(
        session.serverUuid(),
        storage.collation(),
        columns,
        columns.size(),
        key,
        key.isEmpty() ? "" : keyIndex(route, key.stream().map(i -> columns.get(i).name()).toList()),
        new Cascades(session).into(table));
  }

  /** A table's columns, numbered from 1; none if there is no such table. */
  public List<ColumnDefinition> columns(TableName table) {
    return session.query(COLUMNS, table, row -> column(table, row));
  }

  /** The parts of each unique index, the primary key first. */
  public Collection<List<IndexPart>> uniqueIndexes(TableName table) {
    return session
        .query(
            UNIQUE_INDEXES,
            table,
            row -> new IndexPart(row.getString(1), row.getString(2), row.getBoolean(3)))
        .stream()
        .collect(Collectors.groupingBy(IndexPart::index, LinkedHashMap::new, Collectors.toList()))
        .values();
  }

  private static int keyColumn(Route route, List<ColumnDefinition> columns, String name) {
    for (int position = 0; position < columns.size(); position++) {
      ColumnDefinition column = columns.get(position);
      if (!column.name().equalsIgnoreCase(name)) {
        continue;
      }
      if (column.nullable()) {
        throw badKey(route, name + " can be null");
      }
      if (column.family() == Family.FLOAT || column.family() == Family.DOUBLE) {
        throw badKey(route, name + " is a floating-point number");
      }
      return position;
    }
    throw badKey(route, "there is no column " + name);
  }

  /** Columns that differ in an indexed prefix differ as wholes too, so such an index will do. */
  private String keyIndex(Route route, List<String> key) {
    return uniqueIndexes(route.source()).stream()
        .filter(parts -> parts.stream().allMatch(part -> key.contains(part.column())))
        .map(parts -> parts.get(0).index())
        .findFirst()
        .orElseThrow(() -> badKey(route, "no primary key or unique index keeps it unique"));
  }

  private static UrutauException badKey(Route route, String reason) {
    return MySqlCodes.BAD_KEY.error(route.primaryKey(), route.source(), reason);
  }

  private static ColumnDefinition column(TableName table, ResultSet row) throws SQLException {
    String name = row.getString("column_name");
    String dataType = row.getString("data_type");
    String declared = row.getString("column_type");
    String charset = row.getString("charset");
    Family family =
        Family.of(dataType)
            .orElseThrow(
                () -> MySqlCodes.UNSUPPORTED_COLUMN.error(name, table, "its type is " + dataType));
    boolean labelled = family == Family.ENUM || family == Family.SET;
    if (declared.contains("binary format") && !labelled) {
      throw MySqlCodes.UNSUPPORTED_COLUMN.error(name, table, "it has the format of MySQL 5.5");
    }
    if (labelled && (charset.isEmpty() || charset.equals("binary"))) {
      throw MySqlCodes.UNSUPPORTED_COLUMN.error(name, table, "its labels are binary");
    }
    if (labelled && declared.contains("?") && BEYOND_THE_DICTIONARY.contains(charset)) {
      throw MySqlCodes.UNSUPPORTED_COLUMN.error(
          name, table, "the server shows a ? in its labels, which may stand for any emoji");
    }
    return new ColumnDefinition(
        row.getInt("ordinal_position"),
        name,
        family,
        dataType,
        declared,
        !labelled && declared.contains("unsigned"),
        row.getInt("numeric_precision"),
        row.getInt("scale"),
        row.getLong("character_octet_length"),
        charset,
        row.getString("collation"),
        row.getInt("id"),
        labelled ? labels(declared) : List.of(),
        row.getString("is_nullable").equals("YES"),
        !row.getString("generation_expression").isEmpty(),
        row.getString("extra").contains("auto_increment"));
  }

  private static List<String> labels(String declaredType) {
    return LABEL
        .matcher(declaredType)
        .results()
        .map(label -> ESCAPE.matcher(label.group(1)).replaceAll(escape -> unescape(escape.group())))
        .toList();
  }

  private static String unescape(String escape) {
    return switch (escape) {
      case "\\0" -> "\0";
      case "\\n" -> "\n";
      case "\\r" -> "\r";
      default -> Matcher.quoteReplacement(escape.substring(1));
    };
  }
}
