package io.urutau.source.mysql.table;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.urutau.plan.TableName;
import io.urutau.row.Column;
import io.urutau.row.TableSchema;
import io.urutau.source.SourceTable;
import io.urutau.source.mysql.server.GtidSet;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.source.mysql.server.MySqlSession;
import io.urutau.storage.StateJson;
import io.urutau.storage.StoredAs;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Everything that is needed to select and decode a MySQL table's rows. It is stored with the
 * target, as {@link SourceTable#definition}.
 *
 * @param lineage the {@link MySqlSession#lineage} of the server that the definition was read from
 * @param collation the default for columns that name none
 * @param lastColumnId the highest id that a column has ever had
 * @param key the ids of the key's columns; empty for an append table
 * @param keyIndex the index that keeps the key unique; empty for an append table
 * @param cascades the changes of other tables that change this one without being logged
 * @param foreignKeys the table's own cascading foreign keys. After a statement that may have
 *     changed them, this is null until they have been read from information_schema
 * @param describedAt a GTID set whose DDL this definition already includes, so that it must not be
 *     applied again. It is empty unless the table's log is read from an earlier position
 * @param gone whether the table was dropped, or renamed to another name
 */
public record MySqlTableDefinition(
    @StoredAs("lineage") List<String> lineage,
    @StoredAs("collation") MySqlCollation collation,
    @StoredAs("columns") List<MySqlColumnDefinition> columns,
    @StoredAs("lastColumnId") int lastColumnId,
    @StoredAs("key") List<Integer> key,
    @StoredAs("keyIndex") String keyIndex,
    @StoredAs("choice") MySqlTableSelection selection,
    @StoredAs("cascades") List<CascadePath> cascades,
    @StoredAs(value = "foreignKeys", optional = true) @Nullable List<MySqlForeignKey> foreignKeys,
    @StoredAs("describedAt") String describedAt,
    @StoredAs("gone") boolean gone) {

  public static MySqlTableDefinition of(SourceTable table) {
    try {
      MySqlTableDefinition definition =
          StateJson.readPart(table.definition(), MySqlTableDefinition.class, table.name());
      GtidSet.parse(definition.describedAt());
      return definition;
    } catch (JsonProcessingException | IllegalArgumentException e) {
      throw MySqlCodes.BAD_DEFINITION.error(table.name()).because(e);
    }
  }

  public SourceTable toSourceTable(TableName name) {
    List<Column> fields =
        replicated().stream()
            .map(column -> new Column(column.id(), column.name(), column.targetType()))
            .toList();
    List<Integer> ids = fields.stream().map(Column::id).toList();
    TableSchema schema = new TableSchema(fields, key.stream().map(ids::indexOf).toList());
    return new SourceTable(name, schema, StateJson.writePart(this));
  }

  /** Returns the replicated columns, which are the fields of a decoded row. */
  public List<MySqlColumnDefinition> replicated() {
    return columns.stream().filter(MySqlColumnDefinition::replicated).toList();
  }

  public Optional<MySqlColumnDefinition> column(int id) {
    return columns.stream().filter(column -> column.id() == id).findFirst();
  }

  /**
   * Returns whether querying a table with the {@code live} columns gives rows that fit this
   * definition. The columns' order is compared too, which reveals two columns that have swapped
   * names.
   */
  public boolean readsLike(List<MySqlColumnDefinition> live) {
    int previous = -1;
    int found = 0;
    for (MySqlColumnDefinition other : live) {
      MySqlColumnDefinition own = MySqlColumnDefinition.find(columns, other.name()).orElse(null);
      if (own == null) {
        boolean mayBeRenamed =
            columns.stream()
                .anyMatch(old -> MySqlColumnDefinition.find(live, old.name()).isEmpty());
        if (!mayBeRenamed
            && selection.useOf(other.name(), false) != MySqlColumnDefinition.ColumnUse.NONE) {
          return false;
        }
        continue;
      }
      int position = columns.indexOf(own);
      if (position < previous || (selection.needs(own) && !own.type().readsLike(other.type()))) {
        return false;
      }
      previous = position;
      found += selection.needs(own) ? 1 : 0;
    }
    return found == columns.stream().filter(selection::needs).count();
  }

  /** Like {@link #readsLike}, but columns that this definition does not have do not count. */
  public boolean readsLikePartOf(List<MySqlColumnDefinition> live) {
    return readsLike(
        live.stream()
            .filter(other -> MySqlColumnDefinition.find(columns, other.name()).isPresent())
            .toList());
  }

  public MySqlTableDefinition withLayout(
      MySqlCollation newCollation,
      List<MySqlColumnDefinition> newColumns,
      int lastId,
      String newKeyIndex) {
    Builder next = new Builder(this);
    next.collation = newCollation;
    next.columns = newColumns;
    next.lastColumnId = lastId;
    next.keyIndex = newKeyIndex;
    return next.build();
  }

  /**
   * Returns this definition with any missing expressions of generated columns taken from {@code
   * live}. Version 0.1.0 did not store them.
   */
  public MySqlTableDefinition withExpressions(List<MySqlColumnDefinition> live) {
    List<MySqlColumnDefinition> completed =
        columns.stream()
            .map(
                own ->
                    MySqlColumnDefinition.find(live, own.name())
                        .filter(other -> own.generated() && own.expression() == null)
                        .map(own::generatedLike)
                        .orElse(own))
            .toList();
    return withLayout(collation, completed, lastColumnId, keyIndex);
  }

  public MySqlTableDefinition withCascades(
      List<CascadePath> others, @Nullable List<MySqlForeignKey> own) {
    Builder next = new Builder(this);
    next.cascades = others;
    next.foreignKeys = own;
    return next.build();
  }

  public MySqlTableDefinition backdated(String position) {
    Builder next = new Builder(this);
    next.describedAt = position;
    return next.build();
  }

  public MySqlTableDefinition dropped() {
    Builder next = new Builder(withCascades(List.of(), List.of()));
    next.gone = true;
    return next.build();
  }

  /** A mutable copy of a definition. The lineage, the key and the selection never change. */
  private static final class Builder {
    private final MySqlTableDefinition original;
    private MySqlCollation collation;
    private List<MySqlColumnDefinition> columns;
    private int lastColumnId;
    private String keyIndex;
    private List<CascadePath> cascades;
    private @Nullable List<MySqlForeignKey> foreignKeys;
    private String describedAt;
    private boolean gone;

    Builder(MySqlTableDefinition original) {
      this.original = original;
      collation = original.collation;
      columns = original.columns;
      lastColumnId = original.lastColumnId;
      keyIndex = original.keyIndex;
      cascades = original.cascades;
      foreignKeys = original.foreignKeys;
      describedAt = original.describedAt;
      gone = original.gone;
    }

    MySqlTableDefinition build() {
      return new MySqlTableDefinition(
          original.lineage,
          collation,
          columns,
          lastColumnId,
          original.key,
          keyIndex,
          original.selection,
          cascades,
          foreignKeys,
          describedAt,
          gone);
    }
  }
}
