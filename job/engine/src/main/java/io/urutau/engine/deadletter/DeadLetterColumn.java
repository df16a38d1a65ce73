package io.urutau.engine.deadletter;

import io.urutau.row.Column;
import io.urutau.row.ColumnType;
import io.urutau.row.TableSchema;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** The columns of a table of dead letters. */
enum DeadLetterColumn {
  ID(0, ColumnType.Kind.STRING),
  AT(1, ColumnType.Kind.TIMESTAMPTZ),
  CODE(2, ColumnType.Kind.STRING),
  ERROR(3, ColumnType.Kind.STRING),
  POSITION(4, ColumnType.Kind.STRING),
  KEY(5, ColumnType.Kind.STRING),
  COLUMN(6, ColumnType.Kind.STRING),
  VALUE(7, ColumnType.Kind.STRING),
  BYTES(8, ColumnType.Kind.BINARY),
  HEADERS(9, ColumnType.Kind.STRING);

  static final TableSchema SCHEMA =
      new TableSchema(
          Stream.of(values()).map(DeadLetterColumn::toColumn).toList(), List.of(ID.field));

  final int field;
  private final ColumnType.Kind kind;

  DeadLetterColumn(int field, ColumnType.Kind kind) {
    this.field = field;
    this.kind = kind;
  }

  private Column toColumn() {
    return new Column(field + 1, name().toLowerCase(Locale.ROOT), ColumnType.of(kind));
  }
}
