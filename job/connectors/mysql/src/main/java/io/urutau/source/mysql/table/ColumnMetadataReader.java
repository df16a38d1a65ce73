package io.urutau.source.mysql.table;

import io.urutau.error.UrutauException;
import io.urutau.plan.TableName;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.source.mysql.server.MySqlSession;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads tables' columns from information_schema. */
final class ColumnMetadataReader {
  private static final String COLUMNS =
      """
      SELECT c.table_schema, c.table_name, c.ordinal_position, c.column_name, c.data_type,
        c.column_type, c.numeric_precision,
        COALESCE(c.numeric_scale, c.datetime_precision) AS scale, c.character_octet_length,
        c.character_set_name, c.collation_name, l.id, s.maxlen, c.is_nullable,
        c.generation_expression, c.extra
      FROM information_schema.columns c
        LEFT JOIN information_schema.collations l ON l.collation_name = c.collation_name
        LEFT JOIN information_schema.character_sets s ON s.character_set_name = c.character_set_name
      WHERE c.table_schema IN (%s) AND c.table_name IN (%s)
      """;

  /**
   * The character sets that can hold characters beyond U+FFFF. In a label, information_schema shows
   * each such character as a question mark.
   */
  private static final Set<String> SUPPLEMENTARY_CHARSETS =
      Set.of("utf8mb4", "utf16", "utf16le", "utf32", "gb18030", "binary");

  private static final Pattern BYTES_LABEL = Pattern.compile("[(,]x'\\p{XDigit}+'[,)]");
  private static final Pattern LABEL = Pattern.compile("'((?:[^']++|'')*+)'");
  private static final Pattern NAME_OR_STRING =
      Pattern.compile("(?s)`[^`]*+`|'(?:[^'\\\\]++|\\\\.)*+'|\\b0x\\p{XDigit}++");
  private static final Pattern ESCAPE = Pattern.compile("''|\\\\.");

  /** A column has either a definition, or the reason why it cannot be replicated. */
  private record ListedColumn(
      int position,
      String name,
      @Nullable MySqlColumnDefinition definition,
      @Nullable UrutauException refusal) {}

  private final DictionaryQuery<ListedColumn> query;

  ColumnMetadataReader(MySqlSession session, Collection<TableName> expected) {
    query = new DictionaryQuery<>(session, expected, COLUMNS, ColumnMetadataReader::listed);
  }

  /** Returns a table's columns in order, and fails if one of them cannot be replicated. */
  List<MySqlColumnDefinition> columns(TableName table) {
    List<MySqlColumnDefinition> columns = new ArrayList<>();
    for (ListedColumn column : query.of(table)) {
      if (column.definition() == null) {
        throw Objects.requireNonNull(column.refusal());
      }
      columns.add(column.definition());
    }
    return columns.stream().sorted(Comparator.comparingInt(MySqlColumnDefinition::id)).toList();
  }

  /** Returns the position of each column, from 0, by its name in lower case. */
  Map<String, Integer> positions(TableName table) {
    return query.of(table).stream()
        .collect(
            Collectors.toMap(
                column -> column.name().toLowerCase(Locale.ROOT), column -> column.position() - 1));
  }

  private static ListedColumn listed(ResultSet row) throws SQLException {
    int position = row.getInt("ordinal_position");
    String name = row.getString("column_name");
    try {
      return new ListedColumn(position, name, column(row), null);
    } catch (UrutauException e) {
      return new ListedColumn(position, name, null, e);
    }
  }

  private static MySqlColumnDefinition column(ResultSet row) throws SQLException {
    String name = row.getString("column_name");
    String expression = row.getString("generation_expression");
    return new MySqlColumnDefinition(
        row.getInt("ordinal_position"),
        name,
        type(name, row),
        row.getString("is_nullable").equals("YES"),
        !expression.isEmpty(),
        row.getString("extra").contains("auto_increment"),
        MySqlColumnDefinition.ColumnUse.VALUE,
        expression.isEmpty() ? null : withoutStrings(expression),
        expression.isEmpty() ? null : row.getString("extra").contains("VIRTUAL"));
  }

  /**
   * Returns a generated column's expression with its strings made empty. It first removes the extra
   * escaping with which information_schema shows an expression.
   */
  private static String withoutStrings(String expression) {
    return NAME_OR_STRING
        .matcher(expression.replaceAll("\\\\([\\\\'])", "$1"))
        .replaceAll(part -> part.group().startsWith("`") ? "$0" : "''");
  }

  private static MySqlColumnType type(String column, ResultSet row) throws SQLException {
    TableName table = DictionaryQuery.tableOf(row);
    String name = row.getString("data_type");
    String declared = row.getString("column_type");
    MySqlTypeFamily family =
        MySqlTypeFamily.of(name)
            .orElseThrow(
                () -> MySqlCodes.UNSUPPORTED_COLUMN.error(column, table, "its type is " + name));
    MySqlCollation collation =
        row.getString("collation_name") == null
            ? MySqlCollation.NONE
            : new MySqlCollation(
                row.getInt("id"),
                row.getString("collation_name"),
                row.getString("character_set_name"),
                row.getInt("maxlen"));
    if (family == MySqlTypeFamily.ENUM || family == MySqlTypeFamily.SET) {
      if (BYTES_LABEL.matcher(declared).find()) {
        throw MySqlCodes.UNSUPPORTED_COLUMN.error(column, table, "its labels are not text");
      }
      List<String> labels = labels(declared);
      if (SUPPLEMENTARY_CHARSETS.contains(collation.charset())) {
        labels = labels.stream().map(MySqlColumnType::maskAmbiguous).toList();
      }
      return new MySqlColumnType(family, name, false, 0, 0, 0, 0, collation, labels);
    }
    if (declared.contains("binary format")) {
      throw MySqlCodes.UNSUPPORTED_COLUMN.error(column, table, "it has the format of MySQL 5.5");
    }
    int precision =
        family == MySqlTypeFamily.DECIMAL || family == MySqlTypeFamily.BIT
            ? row.getInt("numeric_precision")
            : 0;
    int scale =
        family.floating() && row.getString("scale") == null
            ? MySqlColumnType.FLOATING
            : row.getInt("scale");
    int zeroFill = 0;
    if (declared.contains("zerofill") && family == MySqlTypeFamily.INTEGER) {
      zeroFill = Integer.parseInt(declared.replaceAll("\\D", ""));
    } else if (declared.contains("zerofill") && family == MySqlTypeFamily.DECIMAL) {
      zeroFill = precision + Integer.signum(scale);
    }
    long octets =
        family == MySqlTypeFamily.TEXT || family == MySqlTypeFamily.BYTES
            ? row.getLong("character_octet_length")
            : 0;
    boolean unsigned = declared.contains("unsigned");
    return new MySqlColumnType(
        family, name, unsigned, precision, scale, octets, zeroFill, collation, List.of());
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
