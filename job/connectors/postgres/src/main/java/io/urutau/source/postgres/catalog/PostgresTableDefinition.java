package io.urutau.source.postgres.catalog;

import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.plan.TableSelection;
import io.urutau.row.Column;
import io.urutau.row.ColumnType;
import io.urutau.row.TableSchema;
import io.urutau.source.SourceTable;
import io.urutau.source.postgres.session.PostgresTableCodes;
import io.urutau.source.postgres.value.TextValueDecoder;
import io.urutau.storage.StateJson;
import io.urutau.storage.StoredAs;
import java.util.List;
import java.util.Optional;

/**
 * Everything that is needed to select and decode a table's rows, and to notice that the table has
 * changed. It is stored in the destination as {@link SourceTable#definition}.
 *
 * @param server the system identifier of the Postgres cluster
 * @param fields every column of the source table, in order, whether it is replicated or not
 * @param lastNumber the highest number that any column has had
 * @param key the numbers of the key's columns; empty for an append table
 * @param validFrom the log position before which the columns may have been different, or 0
 */
public record PostgresTableDefinition(
    @StoredAs("server") String server,
    @StoredAs("oid") long oid,
    @StoredAs("partitioned") boolean partitioned,
    @StoredAs("fields") List<PostgresColumnDefinition> fields,
    @StoredAs("lastNumber") int lastNumber,
    @StoredAs("key") List<Integer> key,
    @StoredAs("choice") PostgresTableSelection selection,
    @StoredAs("baseline") CatalogBaseline baseline,
    @StoredAs("validFrom") long validFrom) {

  public static PostgresTableDefinition of(SourceTable table) {
    PostgresTableDefinition definition =
        CatalogJsonReader.readStored(
            table.definition(), PostgresTableDefinition.class, "definition", table.name());
    if (definition.schema().key().contains(-1)) {
      throw PostgresTableCodes.BAD_DEFINITION.error("definition", table.name());
    }
    return definition;
  }

  /**
   * Creates the definition of a table as it is now. A key column that does not exist is skipped
   * here, and reported by {@link PostgresTableRules}.
   */
  public static PostgresTableDefinition of(String server, CatalogTable table, TableRoute route) {
    List<Integer> key =
        route.primaryKey().stream()
            .flatMap(name -> table.attribute(name).stream())
            .map(CatalogTable.Attribute::number)
            .toList();
    PostgresTableDefinition bare =
        new PostgresTableDefinition(
            server,
            table.oid(),
            table.partitioned(),
            List.of(),
            0,
            key,
            PostgresTableSelection.of(route.selection(), table),
            CatalogBaseline.of(table, List.of()),
            0);
    return new TableDefinitionEvolver(bare, table).toCurrent();
  }

  /** A definition that needs nothing of the log, for a published table that is not being read. */
  static PostgresTableDefinition withoutColumns(CatalogTable table) {
    return new PostgresTableDefinition(
        "",
        table.oid(),
        table.partitioned(),
        List.of(),
        0,
        List.of(),
        PostgresTableSelection.of(TableSelection.ALL, table),
        CatalogBaseline.of(table, List.of()),
        0);
  }

  /**
   * Fails if the spec names a column that the table does not have. No copy may start then, because
   * a misspelt or outdated name could let through a column or a row that should be left out.
   */
  public void checkNames(TableName table) {
    if (!selection.unknownColumns().isEmpty()) {
      throw PostgresTableCodes.UNKNOWN_COLUMN.error(
          selection.unknownColumns().get(0),
          table,
          fields.stream().map(PostgresColumnDefinition::name).toList());
    }
  }

  /**
   * Finds a column that this definition excludes but the route would replicate, as happens after a
   * rename. Columns are matched by number, or by name if another table has replaced this one.
   */
  public Optional<String> excludedColumnExposedBy(TableRoute route, CatalogTable live) {
    if (selection.excluded().isEmpty()) {
      return Optional.empty();
    }
    return fields.stream()
        .filter(field -> !field.replicated())
        .flatMap(
            field ->
                (live.oid() == oid ? live.attribute(field.number()) : live.attribute(field.name()))
                    .stream())
        .map(CatalogTable.Attribute::name)
        .filter(name -> route.selection().replicates(name, route.primaryKey()))
        .findFirst();
  }

  public SourceTable describe(TableName name) {
    return new SourceTable(name, schema(), StateJson.writePart(this));
  }

  public TableSchema schema() {
    List<PostgresColumnDefinition> replicated = replicated();
    return new TableSchema(
        replicated.stream()
            .map(field -> new Column(field.number(), field.name(), field.rowType()))
            .toList(),
        key.stream()
            .map(replicated.stream().map(PostgresColumnDefinition::number).toList()::indexOf)
            .toList());
  }

  public List<PostgresColumnDefinition> replicated() {
    return fields.stream().filter(PostgresColumnDefinition::replicated).toList();
  }

  /** The key's columns that are replicated as strings. */
  public List<PostgresColumnDefinition> textKey() {
    return fields.stream()
        .filter(field -> key.contains(field.number()))
        .filter(field -> field.rowType().kind() == ColumnType.Kind.STRING)
        .toList();
  }

  /** The columns that are replicated or that the row filter uses. */
  public List<PostgresColumnDefinition> usedFields() {
    return fields.stream()
        .filter(field -> field.replicated() || selection.filtersOn(field.number()))
        .toList();
  }

  public Optional<PostgresColumnDefinition> field(int number) {
    return fields.stream().filter(field -> field.number() == number).findFirst();
  }

  /** The index in {@link #fields} of the column with this number, or -1. */
  public int indexOf(int number) {
    return field(number).map(fields::indexOf).orElse(-1);
  }

  /** Creates one decoder for each replicated column. */
  public TextValueDecoder[] decoders() {
    return replicated().stream()
        .map(PostgresColumnDefinition::decoder)
        .toArray(TextValueDecoder[]::new);
  }

  public PostgresTableDefinition startingAt(long position) {
    return new PostgresTableDefinition(
        server, oid, partitioned, fields, lastNumber, key, selection, baseline, position);
  }

  PostgresTableDefinition with(List<PostgresColumnDefinition> others, int last) {
    return new PostgresTableDefinition(
        server, oid, partitioned, others, last, key, selection, baseline, validFrom);
  }

  PostgresTableDefinition with(CatalogBaseline other) {
    return new PostgresTableDefinition(
        server, oid, partitioned, fields, lastNumber, key, selection, other, validFrom);
  }
}
