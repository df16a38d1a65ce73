package io.urutau.source.mysql.table;

import io.urutau.error.UrutauException;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.source.mysql.server.MySqlSession;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Reads table definitions from information_schema, and refuses a table or a key that cannot be
 * replicated. It reads many tables with one query and remembers the answers, so a new look needs a
 * new reader.
 */
public final class InformationSchemaReader {
  private static final String TABLES =
      """
      SELECT table_schema, table_name, table_type, engine, table_collation
      FROM information_schema.tables WHERE table_schema IN (%s) AND table_name IN (%s)
      """;

  private static final String UNIQUE_INDEXES =
      """
      SELECT table_schema, table_name, index_name, COALESCE(column_name, ''), sub_part IS NOT NULL
      FROM information_schema.statistics
      WHERE table_schema IN (%s) AND table_name IN (%s) AND non_unique = 0
      ORDER BY index_name <> 'PRIMARY', index_name, seq_in_index
      """;

  /**
   * One part of a unique index.
   *
   * @param column the column's name; empty for an expression
   * @param prefix whether only the start of the column is indexed
   */
  public record IndexPart(String index, String column, boolean prefix) {}

  private record TableStorage(String type, @Nullable String engine, String collation) {}

  private final MySqlSession session;
  private final DictionaryQuery<TableStorage> storages;
  private final DictionaryQuery<IndexPart> indexParts;
  private final ColumnMetadataReader columnReader;
  private final ParentReferenceReader references;
  private final SelectGrantCheck grants;
  private @Nullable CollationCatalog collations;
  private @Nullable List<String> lineage;

  /** Creates a reader for one table, or for a few. */
  public InformationSchemaReader(MySqlSession session) {
    this(session, List.of());
  }

  /** Creates a reader that reads all of these tables as soon as it is asked about one. */
  public InformationSchemaReader(MySqlSession session, Collection<TableName> tables) {
    this.session = session;
    Set<TableName> withParents = new HashSet<>(tables);
    storages =
        new DictionaryQuery<>(
            session,
            tables,
            TABLES,
            row -> new TableStorage(row.getString(3), row.getString(4), row.getString(5)));
    indexParts =
        new DictionaryQuery<>(
            session,
            tables,
            UNIQUE_INDEXES,
            row -> new IndexPart(row.getString(3), row.getString(4), row.getBoolean(5)));
    columnReader = new ColumnMetadataReader(session, withParents);
    references = new ParentReferenceReader(session, withParents);
    grants = new SelectGrantCheck(session, tables);
  }

  public static InformationSchemaReader forRoutes(MySqlSession session, List<TableRoute> routes) {
    return new InformationSchemaReader(session, routes.stream().map(TableRoute::source).toList());
  }

  /**
   * Returns the definition of the route's source table. A table seems faulty if DDL runs between
   * two of the queries, so it is refused only if a second look finds the same fault.
   */
  public MySqlTableDefinition describe(TableRoute route) {
    try {
      return read(route);
    } catch (UrutauException first) {
      if (first.concernsPipeline() || first.retryable()) {
        throw first;
      }
      try {
        return new InformationSchemaReader(session).read(route);
      } catch (UrutauException second) {
        throw second.concernsPipeline() || second.event().equals(first.event())
            ? second
            : MySqlCodes.TABLE_CHANGING.error(route.source()).because(second);
      }
    }
  }

  /** Fails unless the account may read all of the table's columns. */
  public void checkGrant(TableName table) {
    grants.check(table);
  }

  private MySqlTableDefinition read(TableRoute route) {
    TableName table = route.source();
    TableStorage storage =
        storages.of(table).stream().findAny().orElseThrow(() -> MySqlCodes.NO_TABLE.error(table));
    if (!"InnoDB".equals(storage.engine())) {
      throw MySqlCodes.UNSUPPORTED_TABLE.error(
          table,
          storage.engine() == null
              ? "a " + storage.type().toLowerCase(Locale.ROOT)
              : "stored by the engine " + storage.engine());
    }
    checkGrant(table);
    List<MySqlColumnDefinition> columns = columns(table);
    if (columns.isEmpty()) {
      throw MySqlCodes.NO_TABLE.error(table);
    }
    List<MySqlColumnDefinition> key =
        route.primaryKey().stream().map(name -> keyColumn(route, columns, name)).toList();
    List<Integer> keyIds = key.stream().map(MySqlColumnDefinition::id).toList();
    MySqlTableSelection selection = MySqlTableSelection.of(route, columns, keyIds);
    IncomingCascades cascades = cascades(table);
    for (CascadePath cascade : cascades.paths()) {
      if (cascade.onAnyUpdate()) {
        throw MySqlCodes.PARENT_HIDDEN.error(cascade.parent(), table);
      }
    }
    if (collations == null || lineage == null) {
      lineage = session.lineage();
      collations = new CollationCatalog(session);
    }
    MySqlTableDefinition definition =
        new MySqlTableDefinition(
            lineage,
            collations.named(storage.collation()).orElseThrow(),
            columns.stream()
                .map(column -> column.with(selection.useOf(column.name(), key.contains(column))))
                .toList(),
            columns.size(),
            keyIds,
            key.isEmpty()
                ? ""
                : keyIndex(route, key.stream().map(MySqlColumnDefinition::name).toList()),
            selection,
            cascades.paths(),
            cascades.foreignKeys(),
            "",
            false);
    if (definition.replicated().isEmpty()) {
      throw MySqlCodes.NO_REPLICATED_COLUMN.error(table);
    }
    return definition;
  }

  /** Returns a table's columns, with ids from 1. The list is empty if there is no such table. */
  public List<MySqlColumnDefinition> columns(TableName table) {
    return columnReader.columns(table);
  }

  /**
   * Returns everything that cascades into a table. If the account cannot see a parent, every update
   * of that parent is taken to cascade.
   */
  public IncomingCascades cascades(TableName table) {
    return CascadePathFinder.into(references, columnReader, table);
  }

  /** Returns the parts of each unique index. The primary key comes first. */
  public Collection<List<IndexPart>> uniqueIndexes(TableName table) {
    return indexParts.of(table).stream()
        .collect(Collectors.groupingBy(IndexPart::index, LinkedHashMap::new, Collectors.toList()))
        .values();
  }

  private static MySqlColumnDefinition keyColumn(
      TableRoute route, List<MySqlColumnDefinition> columns, String name) {
    MySqlColumnDefinition column =
        MySqlColumnDefinition.find(columns, name)
            .orElseThrow(() -> badKey(route, "there is no column " + name));
    if (column.nullable()) {
      throw badKey(route, name + " can be null");
    }
    if (column.family().floating()) {
      throw badKey(route, name + " is a floating-point number");
    }
    List<String> labels =
        column.type().labels().stream()
            .filter(text -> text.indexOf(MySqlColumnType.UNKNOWN) < 0)
            .toList();
    if (Set.copyOf(labels).size() < labels.size()
        || (column.family() == MySqlTypeFamily.SET && labels.contains(""))) {
      throw badKey(route, "different values of " + name + " have the same text");
    }
    return column;
  }

  /**
   * Returns the name of a unique index that keeps the key unique. An index on a column's prefix is
   * enough, because values with different prefixes are different.
   */
  private String keyIndex(TableRoute route, List<String> key) {
    return uniqueIndexes(route.source()).stream()
        .filter(parts -> parts.stream().allMatch(part -> key.contains(part.column())))
        .map(parts -> parts.get(0).index())
        .findFirst()
        .orElseThrow(() -> badKey(route, "no primary key or unique index keeps it unique"));
  }

  private static UrutauException badKey(TableRoute route, String reason) {
    return MySqlCodes.BAD_KEY.error(route.primaryKey(), route.source(), reason);
  }
}
