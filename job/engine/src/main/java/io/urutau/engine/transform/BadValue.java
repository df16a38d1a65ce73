package io.urutau.engine.transform;

import io.urutau.error.CodedEvent;
import io.urutau.error.UrutauException;
import io.urutau.plan.TableName;
import io.urutau.row.Column;
import io.urutau.row.ColumnType;
import io.urutau.row.JavaValues;
import io.urutau.row.KeyProjection;
import io.urutau.row.Row;
import io.urutau.row.TableSchema;
import io.urutau.source.MessageInfo;
import java.util.Optional;

/**
 * A value of a source row that does not fit its column in the target. It is valid only as long as
 * the row and the origin's current change are.
 *
 * @param what the kind of value, which is safe to log
 * @param type the column's type in the target
 */
public record BadValue(
    TableName table,
    TableSchema source,
    Row row,
    int field,
    String what,
    ColumnType type,
    RowOrigin origin) {
  static final String UNKNOWN_KEY = "in a row whose key is not known";

  /** The error about a bad value, without the row. It takes less memory than an exception. */
  public record Refusal(String column, TableName table, String key, String what, ColumnType type) {
    public CodedEvent event() {
      return TransformCodes.VALUE_UNFIT.event(column, table, key, what, type);
    }

    public UrutauException error() {
      return TransformCodes.VALUE_UNFIT.error(column, table, key, what, type);
    }
  }

  /**
   * Whether this is the error of a bad value, in a row that the log reader can recognise when a
   * later change corrects it.
   */
  public static boolean isInKnownRow(UrutauException error) {
    return error.is(TransformCodes.VALUE_UNFIT)
        && !UNKNOWN_KEY.equals(error.event().fields().get("key"));
  }

  public Column column() {
    return source.columns().get(field);
  }

  public Refusal refusal() {
    return new Refusal(column().name(), table, describeKey(source, row, origin), what, type);
  }

  /** Says in which row an error is, as a phrase for its message. */
  static String describeKey(TableSchema source, Row row, RowOrigin origin) {
    Optional<MessageInfo> message = origin.message();
    if (message.isPresent()) {
      return "at offset " + message.get().sequence() + " of partition " + message.get().shard();
    }

    Row key = new KeyProjection(source).of(row);
    if (key.fields() == 0 || !key.isComplete()) {
      return UNKNOWN_KEY;
    }

    return "at key " + JavaValues.show(key, source.keyColumns());
  }
}
