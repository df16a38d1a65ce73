package io.urutau.state;

import io.urutau.row.Column;
import io.urutau.row.TableSchema;
import io.urutau.source.SourceTable;
import io.urutau.storage.StoredAs;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Describes one set of rows in a target, published or staged: which source table they mirror, at
 * which position, and with which schema.
 *
 * @param source the source table as it was at {@code position}
 * @param schema the schema of the rows in the target: the source's columns after casts, and then
 *     the metadata columns
 * @param declaration the part of the spec that decides what the rows hold
 * @param whole whether the rows began with a copy, so that none of the source's is missing
 * @param repairReason why some rows may differ from the source until a repair has compared them;
 *     null if none may
 * @param append null unless the rows are those of an append table with the column {@code _seq}
 * @param spellings how the source spells the text keys that are cast; null if there are no such
 *     keys, or nothing was learned yet
 */
public record TableContents(
    @StoredAs("position") StoredPosition position,
    @StoredAs("source") SourceTable source,
    @StoredAs("schema") TableSchema schema,
    @StoredAs("declaration") String declaration,
    @StoredAs("whole") boolean whole,
    @StoredAs("doubt") @Nullable RepairReason repairReason,
    @StoredAs(value = "append", optional = true) @Nullable AppendState append,
    @StoredAs(value = "spellings", optional = true) @Nullable List<KeySpelling> spellings)
    implements Serializable {

  /** Why a table needs a repair, as a phrase for the user. */
  public record RepairReason(@StoredAs("reason") String reason) implements Serializable {}

  public TableContents {
    for (TableSchema each : List.of(source.schema(), schema)) {
      each.key().forEach(index -> Objects.checkIndex(index, each.columns().size()));
    }
  }

  /** Creates contents for which no key spellings are known yet. */
  public TableContents(
      StoredPosition position,
      SourceTable source,
      TableSchema schema,
      String declaration,
      boolean whole,
      @Nullable RepairReason repairReason,
      @Nullable AppendState append) {
    this(position, source, schema, declaration, whole, repairReason, append, null);
  }

  /** Creates contents without an {@link AppendState}. */
  public TableContents(
      StoredPosition position,
      SourceTable source,
      TableSchema schema,
      String declaration,
      boolean whole,
      @Nullable RepairReason repairReason) {
    this(position, source, schema, declaration, whole, repairReason, null);
  }

  /** Creates the contents of a complete copy that has the source's own schema. */
  public TableContents(StoredPosition position, SourceTable source, String declaration) {
    this(position, source, source.schema(), declaration, true, null);
  }

  /**
   * Returns the columns whose type in the target differs from the source's, as they may in an
   * adopted table.
   */
  public List<Column> retypedColumns() {
    return schema.columns().stream()
        .filter(column -> !source.schema().columns().contains(column))
        .toList();
  }

  public TableContents at(StoredPosition next) {
    return new TableContents(
        next, source, schema, declaration, whole, repairReason, append, spellings);
  }

  public TableContents evolved(SourceTable nextSource, TableSchema nextSchema) {
    return new TableContents(
        position, nextSource, nextSchema, declaration, whole, repairReason, append, spellings);
  }

  /** Returns these contents as those of a source table that was renamed. */
  public TableContents renamed(SourceTable nextSource, String nextDeclaration) {
    return new TableContents(
        position, nextSource, schema, nextDeclaration, whole, repairReason, append, spellings);
  }

  public TableContents withRepairReason(@Nullable RepairReason reason) {
    return new TableContents(
        position, source, schema, declaration, whole, reason, append, spellings);
  }

  public TableContents with(@Nullable AppendState next) {
    return new TableContents(
        position, source, schema, declaration, whole, repairReason, next, spellings);
  }

  public TableContents withSpellings(List<KeySpelling> next) {
    return new TableContents(
        position, source, schema, declaration, whole, repairReason, append, next);
  }
}
